import { call } from '../../api/client.js';
import { change, refresh, useListing } from '../../api/queries.js';
import { Ask, Field, type Values } from '../../ui/forms.js';
import { Badge, Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Empty } from '../../ui/states.js';

async function register(form: Values): Promise<void> {
  const file = form.file('file');
  const bytes = new Uint8Array(await file.arrayBuffer());
  await call('registerToolspec', { tool: form.optional('tool') ?? file.name.replace(/\.xml$/i, '') }, { bytes });
  await refresh();
}

export const Toolspecs = () => (
  <Section
    title="Tools"
    lead="A toolspec describes the commands of a program that is installed where jobs run."
    actions={
      <Ask button="Register a toolspec" title="Register a toolspec" submit="Register" run={register}>
        <p>Any user can then run its commands.</p>
        <Field name="file" label="SCAPE toolspec" type="file" accept=".xml" required />
        <Field name="tool" label="Name" hint="By default, that of the file." />
      </Ask>
    }
  >
    <Table
      label="Tools"
      listing={useListing('listTools', {})}
      keyOf={({ name }) => name}
      textOf={({ name }) => name}
      empty={<Empty title="No tools">Register a toolspec.</Empty>}
      columns={[
        { title: 'Tool', kind: 'short', cell: ({ name }) => <strong>{name}</strong> },
        {
          title: 'Operations',
          cell: ({ operations }) =>
            operations.map(({ name, description }) => (
              <div key={name}>
                {name} <small>{description}</small>
              </div>
            )),
        },
        {
          title: 'Actions',
          kind: 'actions',
          cell: ({ name, builtIn }) =>
            builtIn ? (
              <Badge>Built in</Badge>
            ) : (
              <Ask
                button="Withdraw"
                label={`Withdraw ${name}`}
                title={`Withdraw ${name}?`}
                isDestructive
                run={() => change('removeToolspec', { tool: name })}
              />
            ),
        },
      ]}
    />
  </Section>
);
