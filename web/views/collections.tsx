import { inCollection, jobAddress, useAddress } from '../addresses.js';
import type { EntryOf } from '../api/client.js';
import { change, isSignedIn, useCall, useListing } from '../api/queries.js';
import { bytes, count, day, period } from '../format.js';
import { Action, Ask, Field, TextArea } from '../ui/forms.js';
import { Badge, Heading, Section } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { Empty, SignInLink } from '../ui/states.js';
import { jobTitle } from './job-results.js';
import { anyActive, JobBadge, useRefreshAfter } from './jobs.js';
import { NewSubCollection } from './sub-collections.js';

type Listed = EntryOf<'listCollections'>;

export const Visibility = ({ collection }: { collection: Listed }) => (
  <span class="badges">
    <Badge tone={collection.public ? 'good' : 'plain'}>{collection.public ? 'Public' : 'Private'}</Badge>
    {collection.isSubCollection && <Badge>Sub-collection</Badge>}
  </span>
);

function Size({ name }: { name: string }) {
  const { data, error } = useCall('getCollection', { collection: name });
  if (!data) return <span class="quiet">{error ? 'Not known' : '…'}</span>;
  return (
    <>
      {count(data.items, 'item')}
      {data.bytes ? `, ${bytes(data.bytes)}` : ''}
      <small>{period(data.first, data.last)}</small>
    </>
  );
}

function LatestJob({ name }: { name: string }) {
  const { data, error } = useCall(
    'listJobs',
    { collection: name, limit: 1 },
    { pollWhile: ({ entries }) => anyActive(entries) },
  );
  useRefreshAfter(data?.entries);
  const [job] = data?.entries ?? [];
  if (!job) return <span class="quiet">{error ? 'Not known' : data ? 'None' : '…'}</span>;
  return (
    <>
      <a href={jobAddress(job.id)}>{jobTitle(job)}</a> <JobBadge job={job} />
      <small>{day(job.submitted)}</small>
    </>
  );
}

export const NameField = () => (
  <Field
    name="name"
    label="Short name"
    required
    maxLength={63}
    autocapitalize="none"
    hint="For addresses and commands: letters, digits and hyphens. It cannot be changed."
  />
);

function NewCollection() {
  const { go } = useAddress();
  return (
    <Ask
      button="New collection"
      kind="primary"
      title="New collection"
      submit="Create"
      run={async (form) => {
        const details = { title: form.optional('title'), description: form.optional('description') };
        go(inCollection((await change('createCollection', { name: form.text('name'), ...details })).name));
      }}
    >
      <Field name="title" label="Title" maxLength={300} />
      <NameField />
      <TextArea name="description" label="Description" hint="The collection is private until you publish it." />
    </Ask>
  );
}

function Removed() {
  const removed = useListing('listCollections', { removed: true });
  if (!removed.data?.length) return null;
  return (
    <Section title="Removed collections">
      <Table
        label="Removed collections"
        listing={removed}
        keyOf={({ name }) => name}
        empty={null}
        columns={[
          { title: 'Collection', cell: ({ name, title }) => title || name },
          { title: 'Cleared on', cell: ({ purgeAfter }) => purgeAfter && day(purgeAfter) },
          {
            title: 'Actions',
            kind: 'actions',
            cell: ({ name }) => (
              <Action label={`Restore ${name}`} run={() => change('restoreCollection', { collection: name })}>
                Restore
              </Action>
            ),
          },
        ]}
      />
    </Section>
  );
}

export function Collections() {
  const collections = useListing('listCollections', { limit: 500 });
  const signedIn = isSignedIn();
  return (
    <>
      <Heading title="Collections" lead="Web archives and archival packages, to search, replay and analyse.">
        {signedIn && Boolean(collections.data?.length) && <NewSubCollection sources={collections.data ?? []} />}
        {signedIn && <NewCollection />}
      </Heading>
      <Table
        label="Collections"
        listing={collections}
        size={20}
        keyOf={({ name }) => name}
        textOf={({ name, title = '', description = '' }) => `${name} ${title} ${description}`}
        empty={
          signedIn ? (
            <Empty title="No collections yet">Start one with “New collection”, or ask a colleague for access.</Empty>
          ) : (
            <Empty title="Nothing is public yet">
              <SignInLink /> to see the collections that are open to you.
            </Empty>
          )
        }
        columns={[
          {
            title: 'Collection',
            cell: ({ name, title, description }) => (
              <>
                <a class="row-title" dir="auto" href={inCollection(name)}>
                  {title || name}
                </a>
                <small class="clamped">{description}</small>
              </>
            ),
          },
          { title: 'Visibility', kind: 'short', cell: (collection) => <Visibility collection={collection} /> },
          { title: 'Size', kind: 'short', cell: ({ name }) => <Size name={name} /> },
          signedIn && { title: 'Latest job', kind: 'short', cell: ({ name }) => <LatestJob name={name} /> },
        ]}
      />
      {signedIn && <Removed />}
    </>
  );
}
