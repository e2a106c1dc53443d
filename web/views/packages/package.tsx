import type { FunctionComponent } from 'preact';
import { useState } from 'preact/hooks';
import { inCollection, jobAddress, useAddress } from '../../addresses.js';
import { call, download, type ResultOf } from '../../api/client.js';
import { change, isSignedIn, listingOf, useCall, useListing } from '../../api/queries.js';
import { bytes, count, label, moment } from '../../format.js';
import { saveFile } from '../../ui/files.js';
import { Action, Ask, Field, Select } from '../../ui/forms.js';
import { Badge, Facts, Section, Tabs } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { usePicking } from '../../ui/picking.js';
import { Await, Empty } from '../../ui/states.js';
import type { AreaProps } from '../collection.js';
import { type Job, useStartedJob } from '../jobs.js';
import { DescriptionFields, descriptionOf } from './description.js';
import { MakeDip } from './dip.js';
import { FixityHistory } from './fixity.js';
import { PackageState, packageAddress } from './packages.js';
import { Tasks } from './tasks.js';
import { FileTree } from './tree.js';

export interface PartProps extends AreaProps {
  details: ResultOf<'getPackage'>;
  /** A job is at work on the package. */
  isBusy: boolean;
  /** Follows a job that was just submitted. */
  start(job: Promise<Job>): Promise<void>;
}

function Files({ collection: { name: collection }, details: { id, representations, state } }: PartProps) {
  const [representation, setRepresentation] = useState<string>();
  const picking = usePicking();
  // Only curators see a package that awaits release. They review it, but nothing of it is handed out.
  const isHeld = state === 'held';
  const makesDips = isSignedIn() && !isHeld;
  return (
    <Section
      title="Files"
      actions={
        <>
          {!isHeld && (
            <a class="button" href={inCollection(collection, ['search'], { filter: `package=${id}`, each: 'yes' })}>
              Search in it
            </a>
          )}
          <Action run={() => download('packageChecksums', { collection, package: id })}>Checksums</Action>
          {makesDips && (
            <MakeDip
              collection={collection}
              picked={picking.picked}
              otherwise={[{ packages: [id] }, 'the whole package']}
            />
          )}
        </>
      }
    >
      {representations.length > 1 && (
        <Select
          name="representation"
          label="Representation"
          options={Object.fromEntries(representations.map((name) => [name, label(name)]))}
          onPick={setRepresentation}
        />
      )}
      <div class="card">
        <FileTree
          key={representation}
          within={{ collection, package: id, representation, restricted: isHeld }}
          picking={makesDips ? picking : undefined}
        />
      </div>
    </Section>
  );
}

const History = ({ collection, details }: PartProps) => (
  <Section title="PREMIS events">
    <Table
      label="Events"
      listing={useListing('packageEvents', { collection: collection.name, package: details.id })}
      empty={<Empty title="No events yet">Each task that is run adds one.</Empty>}
      columns={[
        { title: 'Event', kind: 'short', cell: ({ type }) => <strong>{label(type)}</strong> },
        {
          title: 'Outcome',
          kind: 'short',
          cell: ({ outcome }) => <Badge tone={outcome === 'success' ? 'good' : 'warn'}>{label(outcome)}</Badge>,
        },
        {
          title: 'Detail',
          cell: ({ detail, agents }) => (
            <>
              {detail}
              <small>{agents.map(({ name, version = '' }) => `${name} ${version}`.trim()).join(', ')}</small>
            </>
          ),
        },
        { title: 'When', kind: 'short', cell: ({ time }) => moment(time) },
      ]}
    />
  </Section>
);

function Versions({
  collection: { name: collection },
  details: { id, versions, description, ingest },
  start,
}: PartProps) {
  const input = { collection, package: id };
  const saveReceipt = async () =>
    saveFile(`receipt-${id}.json`, new Blob([JSON.stringify(await call('packageReceipt', input), null, 2)]));
  return (
    <Section
      title="Versions"
      lead="A version never changes. A correction adds one, without copying the files."
      actions={
        ingest && (
          <>
            <Action run={saveReceipt}>Receipt</Action>
            <Ask
              button="Correct the description"
              title="Correct the description"
              submit="Save as a new version"
              run={(form) =>
                start(
                  change('correctPackage', { ...input, description: descriptionOf(form), note: form.optional('note') }),
                )
              }
            >
              <DescriptionFields initial={description} />
              <Field name="note" label="Why" hint="Readers see this." />
            </Ask>
          </>
        )
      }
    >
      <Table
        label="Versions"
        listing={listingOf(versions.toReversed())}
        empty={null}
        columns={[
          { title: 'Version', kind: 'short', cell: ({ number }) => <strong>Version {number}</strong> },
          {
            title: 'Change',
            cell: ({ changed, note }) => (
              <>
                {changed ? `Corrected: ${changed.join(', ')}` : 'As ingested'}
                <small>{note}</small>
              </>
            ),
          },
          { title: 'Made', kind: 'short', cell: ({ time, by }) => `${moment(time)}${by ? ` by ${by}` : ''}` },
          { title: 'Stored', kind: 'number', cell: ({ size }) => bytes(size) },
          {
            title: 'Actions',
            kind: 'actions',
            cell: ({ number: version }) => (
              <Action
                label={`Download the AIP, version ${version}`}
                run={() => download('packageContent', { ...input, version, restricted: ingest !== undefined })}
              >
                Download the AIP
              </Action>
            ),
          },
        ]}
      />
    </Section>
  );
}

function Summary({ collection, details }: Pick<PartProps, 'collection' | 'details'>) {
  const { description, fields, parent } = details;
  const own = Object.entries(fields).map(([name, values]) => [label(name), values.join('; ')]);
  const parentId = /^urn:uuid:([\da-f-]+)$/i.exec(parent ?? '')?.[1];
  return (
    <div class="card">
      <Facts
        of={{
          State: <PackageState state={details.state} />,
          Description: description?.description,
          Dates: description?.date,
          Creators: description?.creator?.join('; '),
          Subjects: description?.subject?.join('; '),
          Rights: description?.rights,
          'Catalogue identifiers': description?.identifier?.join('; '),
          'Submitted by': details.submitter,
          Agreement: details.agreement,
          'Part of': parentId ? <a href={packageAddress(collection.name, parentId)}>{parent}</a> : parent,
          Parts: details.children.join('; '),
          Holds: details.version && count(details.files, 'file') + (details.bytes ? `, ${bytes(details.bytes)}` : ''),
          Identifier: <code>{details.urn}</code>,
          ...Object.fromEntries(own),
        }}
      />
    </div>
  );
}

type Part = [text: string, View: FunctionComponent<PartProps>];

function partsOf({ version, ingest }: PartProps['details']): Part[] {
  const parts: (Part | undefined)[] = [
    version ? ['Files', Files] : undefined,
    ingest && ['Ingest', Tasks],
    ['History', History],
    version ? ['Versions', Versions] : undefined,
    version && ingest ? ['Fixity', FixityHistory] : undefined,
  ];
  return parts.filter((part) => part !== undefined);
}

export function PackagePage({ collection, subject = '' }: AreaProps) {
  const input = { collection: collection.name, package: subject };
  const answer = useCall('getPackage', input, { pollWhile: ({ state }) => state === 'running' });
  const { start, state, isBusy } = useStartedJob();
  const { query, changed } = useAddress();
  return (
    <Await answer={answer}>
      {(details) => {
        const parts = partsOf(details);
        const [current, View = History] =
          parts.find(([text]) => text.toLowerCase() === query.get('show')) ?? parts[0] ?? [];
        const { failure, job } = details.ingest ?? {};
        return (
          <Section
            title={details.title}
            actions={
              details.state === 'held' && (
                <Ask
                  button="Release"
                  kind="primary"
                  title="Release this package?"
                  run={() => change('releasePackage', input)}
                >
                  <p>All who can read the collection can then search and download its files.</p>
                </Ask>
              )
            }
          >
            <Summary collection={collection} details={details} />
            {failure && (
              <p class="callout bad" role="alert">
                <strong>{label(failure.task)}:</strong> {failure.cause}{' '}
                {failure.refused
                  ? 'Nothing of it was stored. Mend the delivery, and deposit it again.'
                  : 'Mend the cause, then go on.'}
              </p>
            )}
            {state ||
              (details.state === 'running' && job && (
                <a href={jobAddress(job)}>Follow the job that is at work on it</a>
              ))}
            <Tabs
              label="Package"
              kind="switch"
              tabs={parts.map(([text]) => ({
                href: changed({ show: text.toLowerCase() }),
                text,
                isCurrent: text === current,
              }))}
            />
            <View
              collection={collection}
              details={details}
              start={start}
              isBusy={isBusy || details.state === 'running'}
            />
          </Section>
        );
      }}
    </Await>
  );
}
