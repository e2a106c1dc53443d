import { jobAddress, useAddress } from '../../addresses.js';
import { call, type InputOf } from '../../api/client.js';
import { change, listingOf, useCall } from '../../api/queries.js';
import { label, moment } from '../../format.js';
import { Action, Ask } from '../../ui/forms.js';
import { Badge, Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Await } from '../../ui/states.js';
import { Findings } from './findings.js';
import type { PartProps } from './package.js';

const OUTCOMES = {
  success: <Badge tone="good">Done</Badge>,
  warning: <Badge tone="warn">Warning</Badge>,
  skipped: <Badge>Skipped</Badge>,
};

/** From SIP to AIP: the tasks that are done, with their log and findings, and those to come. */
export function Tasks({ collection: { name: collection }, details, isBusy, start }: PartProps) {
  const { id, tasks, nextTasks, state, version, ingest } = details;
  const known = useCall('listPackageTasks', {});
  const { go } = useAddress();
  const input = { collection, package: id };
  const canAct = !isBusy && !version && state !== 'refused';
  const proceed = (span: Partial<InputOf<'continuePackage'>>) =>
    start(change('continuePackage', { ...span, ...input }));
  const findings = [...(ingest?.failure?.findings ?? []), ...tasks.flatMap((run) => run.findings ?? [])];

  function controls(name: string) {
    const place = tasks.findIndex(({ task }) => task === name);
    if (nextTasks.includes(name))
      return (
        <Action label={`Run the task ${label(name)}`} run={() => proceed({ from: name, until: name })}>
          Run
        </Action>
      );
    if (place < 1) return null;
    return (
      <Ask
        button="Undo"
        label={`Undo the task ${label(name)}`}
        title={`Undo “${label(name)}” and all after it?`}
        run={() => start(change('rollBackPackage', { ...input, to: tasks[place - 1]?.task }))}
      />
    );
  }

  return (
    <>
      {findings.length > 0 && (
        <Section title="Findings">
          <Findings findings={findings} />
        </Section>
      )}
      <Section
        title="From SIP to AIP"
        lead={ingest && `${ingest.delivery}, deposited by ${ingest.depositor}`}
        actions={
          !version &&
          !isBusy && (
            <>
              {canAct && (
                <Action kind="primary" run={() => proceed({})}>
                  Run all remaining tasks
                </Action>
              )}
              <Ask
                button="Give it up"
                title="Give this package up?"
                isDestructive
                run={async () => go(jobAddress((await call('rollBackPackage', input)).id))}
              >
                <p>Nothing of it is kept. Make sure that you still have the delivery.</p>
              </Ask>
            </>
          )
        }
      >
        <Await answer={known}>
          {({ entries }) => (
            <Table
              label="Tasks"
              listing={listingOf(
                entries.map((each) => ({ ...each, run: tasks.find(({ task }) => task === each.name) })),
              )}
              keyOf={({ name }) => name}
              empty={null}
              columns={[
                { title: 'Task', kind: 'short', cell: ({ name }) => <strong>{label(name)}</strong> },
                {
                  title: 'Outcome',
                  kind: 'short',
                  cell: ({ name, run }) =>
                    run ? OUTCOMES[run.outcome] : ingest?.failure?.task === name && <Badge tone="bad">Failed</Badge>,
                },
                { title: 'Log', cell: ({ run, summary }) => run?.detail ?? <span class="quiet">{summary}</span> },
                { title: 'When', kind: 'short', cell: ({ run }) => run && moment(run.time) },
                !version && { title: 'Actions', kind: 'actions', cell: ({ name }) => canAct && controls(name) },
              ]}
            />
          )}
        </Await>
      </Section>
    </>
  );
}
