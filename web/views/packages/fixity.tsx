import type { EntryOf } from '../../api/client.js';
import { change, useCall, useListing } from '../../api/queries.js';
import { bytes, count, label, moment } from '../../format.js';
import { Action, Ask, Field } from '../../ui/forms.js';
import { Badge, Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Empty } from '../../ui/states.js';
import type { AreaProps } from '../collection.js';
import { useStartedJob } from '../jobs.js';
import type { PartProps } from './package.js';
import { packageAddress } from './packages.js';

function Verdict({ check }: { check?: EntryOf<'fixityHistory'> }) {
  if (!check) return <Badge>Not checked yet</Badge>;
  const { sound, restored, first, second, cause } = check;
  return (
    <>
      <Badge tone={sound ? (restored ? 'warn' : 'good') : 'bad'}>
        {sound ? (restored ? 'Restored' : 'Sound') : 'Fault'}
      </Badge>
      {(!sound || restored) && (
        <small>
          {label(first)}
          {second && `; second copy ${second}`}. {cause}
        </small>
      )}
    </>
  );
}

const ChecksOf = ({ collection, container, title }: { collection: string; container: string; title: string }) => (
  <div class="stack">
    <h3>
      {title} <small>SHA-256 {container}</small>
    </h3>
    <Table
      label={`Checks of ${title}`}
      listing={useListing('fixityHistory', { collection, container })}
      size={10}
      empty={<p class="quiet">It has not been checked since it was stored. Use “Check now”.</p>}
      columns={[
        { title: 'Checked', kind: 'short', cell: ({ time }) => moment(time) },
        { title: 'Outcome', cell: (check) => <Verdict check={check} /> },
      ]}
    />
  </div>
);

export function FixityHistory({ collection: { name: collection }, details: { versions }, start }: PartProps) {
  const containers = versions.map(({ container }) => container);
  return (
    <Section
      title="Fixity"
      lead="Each check reads every stored byte against its checksum."
      actions={<Action run={() => start(change('auditFixity', { collection, containers }))}>Check now</Action>}
    >
      {versions.map(({ container, number }) => (
        <ChecksOf key={container} collection={collection} container={container} title={`Version ${number}`} />
      ))}
    </Section>
  );
}

/** The last check of each container of a collection, web archives included. */
export function Fixity({ collection: { name: collection, role } }: AreaProps) {
  const checks = useListing('listFixity', { collection, limit: 500 });
  const schedule = useCall('getAuditSchedule', { collection }).data;
  const { start, state } = useStartedJob();
  const often = schedule?.everyDays
    ? `Each container is checked every ${count(schedule.everyDays, 'day')}.`
    : 'No checks are scheduled.';
  const copy = schedule?.secondCopy
    ? 'A damaged one is repaired from its second copy.'
    : 'No second copy is kept to repair from.';
  return (
    <Section
      title="Fixity"
      lead={schedule && `${often} ${copy}`}
      actions={
        <>
          {role === 'owner' && schedule && (
            <Ask
              button="Schedule"
              title="Schedule the checks"
              submit="Save"
              run={(form) => change('setAuditSchedule', { collection, everyDays: form.number('everyDays') ?? 0 })}
            >
              <Field
                name="everyDays"
                label="Days between checks"
                hint="0 for never."
                type="number"
                min={0}
                required
                defaultValue={schedule.everyDays}
              />
            </Ask>
          )}
          <Action run={() => start(change('auditFixity', { collection }))}>Check all now</Action>
        </>
      }
    >
      {state}
      <Table
        label="Containers"
        listing={checks}
        textOf={({ name, container, last }) => `${name} ${container} ${last?.sound === false ? 'fault' : ''}`}
        empty={<Empty title="Nothing is stored yet">Create a SIP or deposit a package first.</Empty>}
        columns={[
          {
            title: 'Container',
            cell: ({ name, package: id }) =>
              id ? <a href={packageAddress(collection, id)}>{name}</a> : <bdi>{name}</bdi>,
          },
          { title: 'Outcome', cell: ({ last }) => <Verdict check={last} /> },
          { title: 'Checked', kind: 'short', cell: ({ last }) => last && moment(last.time) },
          { title: 'Size', kind: 'number', cell: ({ size }) => bytes(size) },
        ]}
      />
    </Section>
  );
}
