import type { InputOf } from '../../api/client.js';
import { change, listingOf, useCall } from '../../api/queries.js';
import { Action, Ask, Check, Field, Select, type Values } from '../../ui/forms.js';
import { Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Await, Empty } from '../../ui/states.js';
import type { AreaProps } from '../collection.js';
import { choicesOf } from '../tools/runs.js';

/** The virus scanner and the migrations that a collection applies to each new package. */
export function Rules({ collection: { name: collection, role } }: AreaProps) {
  const settings = useCall('getPackageSettings', { collection });
  const choices = choicesOf(useCall('listTools', {}).data?.entries ?? []);
  const save = (changes: Partial<InputOf<'setPackageSettings'>>) =>
    change('setPackageSettings', { ...changes, collection });
  const isOwner = role === 'owner';
  const offering = (outputs: number) =>
    Object.fromEntries([...choices].flatMap(([name, each]) => (each.outputs.length === outputs ? [[name, name]] : [])));
  function chosenIn(form: Values) {
    const chosen = choices.get(form.text('tool'));
    return chosen && { tool: chosen.tool, operation: chosen.name };
  }
  return (
    <Await answer={settings}>
      {({ scanner, migrations }) => (
        <>
          <Section
            title="Virus scanner"
            lead={
              scanner
                ? `Each new package is scanned with ${scanner.tool}: ${scanner.operation}.`
                : 'None is set. The history of each new package says that it was not scanned.'
            }
            actions={
              isOwner && (
                <Ask
                  button="Set the scanner"
                  title="Set the scanner"
                  run={(form) => save({ scanner: chosenIn(form) ?? null })}
                >
                  <Select
                    name="tool"
                    label="Tool"
                    initial={scanner ? `${scanner.tool}: ${scanner.operation}` : ''}
                    options={{ '': 'None', ...offering(0) }}
                    hint="It must exit with 0 for a clean file and 1 for an infected one, as clamav does."
                  />
                </Ask>
              )
            }
          />
          <Section
            title="Migrations"
            lead="Each adds a representation to new packages. The submitted files are always kept."
            actions={
              isOwner && (
                <Ask
                  button="Add a rule"
                  title="Add a migration rule"
                  run={(form) => {
                    const tool = chosenIn(form);
                    if (!tool) throw new Error('Choose a tool.');
                    const rule = {
                      name: form.text('name'),
                      from: form.words('from'),
                      required: form.checked('required'),
                    };
                    return save({ migrations: [...migrations, { ...rule, ...tool }] });
                  }}
                >
                  <Field name="name" label="Name of the representation" required placeholder="pdfa" />
                  <Field
                    name="from"
                    label="For files of these types"
                    required
                    hint="Such as: application/pdf, image/*, fmt/18"
                  />
                  <Select name="tool" label="Tool" options={offering(1)} />
                  <Check name="required" label="Stop the ingest if a file cannot be migrated" />
                </Ask>
              )
            }
          >
            <Table
              label="Migration rules"
              listing={listingOf(migrations)}
              empty={<Empty title="No migration rules">The owner can add one, such as PDF to PDF/A.</Empty>}
              columns={[
                { title: 'Makes', cell: ({ name }) => <strong>{name}</strong> },
                { title: 'From', cell: ({ from }) => from.join(', ') },
                { title: 'With', cell: ({ tool, operation }) => `${tool}: ${operation}` },
                { title: 'Required', cell: ({ required }) => (required ? 'Yes' : 'No') },
                isOwner && {
                  title: 'Actions',
                  kind: 'actions',
                  cell: (rule) => (
                    <Action
                      label={`Remove the rule ${rule.name}`}
                      run={() => save({ migrations: migrations.filter((each) => each !== rule) })}
                    >
                      Remove
                    </Action>
                  ),
                },
              ]}
            />
          </Section>
        </>
      )}
    </Await>
  );
}
