import { useState } from 'preact/hooks';
import { jobAddress, useAddress } from '../../addresses.js';
import { download, type EntryOf } from '../../api/client.js';
import { change, useCall, useListing } from '../../api/queries.js';
import { bytes, duration, number } from '../../format.js';
import { Action, Ask, Check, Field, Form, Select, TextArea, type Values } from '../../ui/forms.js';
import { Badge, Facts, Section, Tabs } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Await, Empty } from '../../ui/states.js';
import { type AreaProps, curates } from '../collection.js';
import { anyActive, JobTable } from '../jobs.js';

function Parameter({
  name,
  required,
  description,
  default: usual,
  allowed,
}: EntryOf<'listTools'>['operations'][0]['parameters'][0]) {
  const field = { name: `parameter.${name}`, label: name, hint: description };
  if (allowed.length === 0) return <Field {...field} defaultValue={usual} required={required} />;
  const values = required || usual ? allowed : ['', ...allowed];
  return <Select {...field} initial={usual} options={Object.fromEntries(values.map((value) => [value, value]))} />;
}

/** Each operation of each tool, by the name under which it is offered. */
export const choicesOf = (tools: EntryOf<'listTools'>[]) =>
  new Map(
    tools.flatMap((tool) =>
      tool.operations.map((each) => [`${tool.name}: ${each.name}`, { ...each, tool: tool.name }]),
    ),
  );

function NewRun({ collection, tools }: AreaProps & { tools: EntryOf<'listTools'>[] }) {
  const { go } = useAddress();
  const choices = choicesOf(tools);
  const [picked, setPicked] = useState(choices.has('file: identify') ? 'file: identify' : [...choices.keys()][0]);
  const chosen = choices.get(picked ?? '');
  if (!chosen) return <Empty title="There are no tools">An administrator can register a toolspec.</Empty>;
  const run = async (form: Values) => {
    const given = chosen.parameters.map(({ name }) => [name, form.optional(`parameter.${name}`)]);
    const field = form.optional('columns');
    const { id } = await change('runTool', {
      collection: collection.name,
      tool: chosen.tool,
      operation: chosen.name,
      parameters: Object.fromEntries(given),
      q: form.optional('q'),
      saveText: form.checked('saveText'),
      ...(field && { columns: { [field]: '' }, saveFields: true }),
    });
    go(jobAddress(id));
  };
  return (
    <Form submit="Run the tool" run={run}>
      <Select
        name="tool"
        label="Tool and operation"
        hint={chosen.description}
        initial={picked}
        options={Object.fromEntries([...choices.keys()].map((name) => [name, name]))}
        onPick={setPicked}
      />
      {chosen.parameters.map((parameter) => (
        <Parameter key={`${picked} ${parameter.name}`} {...parameter} />
      ))}
      <Field name="q" label="On the items that match" placeholder="mime:application/pdf" hint="Leave empty for all." />
      {curates(collection) && (
        <>
          <Field name="columns" label="Keep its output as the field" hint="Optional. The field becomes a facet." />
          <Check name="saveText" label="Make its output searchable as text" hint="For OCR, say." />
        </>
      )}
    </Form>
  );
}

export function ToolRuns({ collection }: AreaProps) {
  const { name } = collection;
  const tools = useCall('listTools', {});
  const runs = useListing('listJobs', { collection: name, type: 'tool' }, { pollWhile: anyActive });
  const { go } = useAddress();
  async function runControlFile(form: Values) {
    // Untrimmed, so that lines keep their numbers.
    go(jobAddress((await change('runControlFile', { collection: name, text: form.exact('text') })).id));
  }
  return (
    <>
      <Section
        title="Run a tool"
        lead="Runs a command-line tool on each item. What is stored is never changed."
        actions={
          <Ask button="Run a control file" title="Run a control file" submit="Run" run={runControlFile}>
            <TextArea
              name="text"
              label="Lines of a ToMaR control file"
              rows={8}
              required
              spellcheck={false}
              hint="Name an input as item:ID. Outputs stay with the job."
            />
          </Ask>
        }
      >
        <div class="card">
          <Await answer={tools}>{({ entries }) => <NewRun collection={collection} tools={entries} />}</Await>
        </div>
      </Section>
      <Section title="Runs">
        <JobTable
          label="Tool runs"
          listing={runs}
          size={10}
          empty={<Empty title="No tool has been run">Choose one above.</Empty>}
        />
      </Section>
    </>
  );
}

const SHORT = 160;

/** What a tool printed. A long text is folded away. */
const Printed = ({ stream, text }: { stream: string; text: string }) =>
  text.length > SHORT ? (
    <details>
      <summary>
        <span class="quiet">{stream}</span> <code>{text.slice(0, 60)}…</code>
      </summary>
      <pre>{text}</pre>
    </details>
  ) : (
    text.trim() && (
      <p class="lines">
        <span class="quiet">{stream}</span> <code>{text.trimEnd()}</code>
      </p>
    )
  );

function Results({ job, failed }: { job: string; failed: boolean }) {
  return (
    <Table
      label="Lines"
      listing={useListing('toolResults', { job, failed, limit: 500 })}
      size={20}
      textOf={({ label, error = '', stdout, stderr }) => `${label} ${error} ${stdout} ${stderr}`}
      empty={<Empty title="The tool had nothing to run on">Run it again with a wider query.</Empty>}
      columns={[
        { title: 'Input', cell: ({ label, input }) => <bdi>{input ? `${label}: ${input}` : label}</bdi> },
        {
          title: 'Outcome',
          kind: 'short',
          cell: ({ ok, exitCode }) => (
            <Badge tone={ok ? 'good' : 'bad'}>{ok ? 'Done' : exitCode ? `Exit code ${exitCode}` : 'Failed'}</Badge>
          ),
        },
        {
          title: 'Output',
          cell: ({ error, stdout, stderr, outputs, wholeStdout }) => (
            <div class="stack tight">
              {error && !stderr && <p>{error}</p>}
              <Printed stream="stderr" text={stderr} />
              <Printed stream="stdout" text={stdout} />
              {[...outputs, { id: wholeStdout, name: 'stdout', size: undefined }].map(
                ({ id, name, size }) =>
                  id && (
                    <Action key={id} run={() => download('toolOutput', { job, output: id, name })}>
                      Download {name} {size !== undefined && `(${bytes(size)})`}
                    </Action>
                  ),
              )}
            </div>
          ),
        },
        { title: 'Took', kind: 'number', cell: ({ milliseconds }) => `${number(Math.round(milliseconds))} ms` },
      ]}
    />
  );
}

export function ToolRunResult({ job }: { job: string }) {
  const { query, changed } = useAddress();
  return (
    <Await answer={useCall('toolRun', { job })}>
      {({ calls, succeeded, failed, seconds, largestBatch }) => {
        const onlyFailed = failed > 0 && !query.has('all');
        return (
          <Section
            title="Results"
            actions={<Action run={() => download('toolTable', { job })}>Download the table</Action>}
          >
            <Facts
              kind="figures"
              of={{
                Lines: number(calls),
                Done: number(succeeded),
                Failed: number(failed),
                'Time in the tool': duration(seconds * 1000),
                'Largest batch': largestBatch > 1 && number(largestBatch),
              }}
            />
            {failed > 0 && (
              <Tabs
                label="Lines"
                kind="switch"
                tabs={[
                  { href: changed({ all: undefined }), text: 'Failed lines', isCurrent: onlyFailed },
                  { href: changed({ all: 'yes' }), text: 'All lines', isCurrent: !onlyFailed },
                ]}
              />
            )}
            <Results key={onlyFailed} job={job} failed={onlyFailed} />
          </Section>
        );
      }}
    </Await>
  );
}
