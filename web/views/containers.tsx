import { useState } from 'preact/hooks';
import { jobAddress } from '../addresses.js';
import { download, type EntryOf } from '../api/client.js';
import { change, useListing } from '../api/queries.js';
import { bytes, count, day, number } from '../format.js';
import { DropZone, type Picked, PickedFiles, useUpload, withPicked } from '../ui/files.js';
import { Action, Ask, Form } from '../ui/forms.js';
import { Badge, Section } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { Empty } from '../ui/states.js';
import type { AreaProps } from './collection.js';

/** Keeps each request well under the server's limit on a body. */
const FILES_A_REQUEST = 5000;

function AddFiles({ collection }: { collection: string }) {
  const [picked, setPicked] = useState<Picked[]>([]);
  const { upload, bar, finish } = useUpload(collection);
  async function send() {
    const uploads = await upload(picked.map(({ file }) => file));
    // A folder may hold logs and notes beside its archives.
    const files = uploads.map((id, index) => ({ upload: id, optional: picked[index]?.path.includes('/') }));
    const jobs = [];
    while (files.length > 0)
      jobs.push(...(await change('ingest', { collection, files: files.splice(0, FILES_A_REQUEST) })).jobs);
    finish(jobAddress(...jobs.map(({ id }) => id)));
  }
  return (
    <Section
      title="Add files"
      lead="WARC, ARC and WACZ files, and packages as tar or zip. Originals are kept byte for byte."
    >
      <DropZone into="Files to add" onPick={(files) => setPicked((before) => withPicked(before, files))} />
      {picked.length > 0 && (
        <>
          <PickedFiles label="Files to add" files={picked} onChange={setPicked} />
          <Form submit={`Upload ${count(picked.length, 'file')}`} run={send}>
            {bar}
          </Form>
        </>
      )}
    </Section>
  );
}

function State({ state, damaged, indexed, inPlace, purgeAfter }: EntryOf<'listContainers'>) {
  if (purgeAfter) return <Badge tone="warn">Removed; cleared on {day(purgeAfter)}</Badge>;
  if (state === 'pending') return <Badge tone="busy">Being taken in</Badge>;
  return (
    <span class="badges">
      <Badge tone="good">{inPlace ? 'In place' : 'Stored'}</Badge>
      {Boolean(damaged) && <Badge tone="warn">{number(damaged ?? 0)} damaged</Badge>}
      {!indexed && <Badge tone="warn">Not searchable</Badge>}
    </span>
  );
}

export function Containers({ collection: { name: collection, role } }: AreaProps) {
  const containers = useListing('listContainers', { collection, limit: 1000 });
  function controls({ id: container, name, state }: EntryOf<'listContainers'>) {
    const input = { collection, container };
    return (
      <div class="actions">
        {state === 'ready' && (
          <Action label={`Download ${name}`} run={() => download('containerContent', { ...input, restricted: true })}>
            Download
          </Action>
        )}
        {role === 'owner' &&
          (state === 'removed' ? (
            <Action label={`Restore ${name}`} run={() => change('restoreContainer', input)}>
              Restore
            </Action>
          ) : (
            <Ask
              button="Remove"
              label={`Remove ${name}`}
              title={`Remove ${name}?`}
              isDestructive
              run={() => change('removeContainer', input)}
            >
              <p>Its items are hidden at once. It can be restored until the grace period ends.</p>
            </Ask>
          ))}
      </div>
    );
  }
  return (
    <>
      <AddFiles collection={collection} />
      <Section title="Containers">
        <Table
          label="Containers"
          listing={containers}
          keyOf={({ id }) => id}
          textOf={({ name, id }) => `${name} ${id}`}
          empty={<Empty title="Nothing is stored yet">Drop a crawl or a package above.</Empty>}
          columns={[
            {
              title: 'File',
              cell: ({ name, id }) => (
                <>
                  <bdi>{name}</bdi>
                  <small title={id}>SHA-256 {id.slice(0, 16)}…</small>
                </>
              ),
            },
            { title: 'State', cell: (container) => <State {...container} /> },
            { title: 'Items', kind: 'number', cell: ({ items }) => items !== undefined && number(items) },
            { title: 'Size', kind: 'number', cell: ({ size }) => bytes(size) },
            { title: 'Added', kind: 'short', cell: ({ added }) => day(added) },
            { title: 'Actions', kind: 'actions', cell: controls },
          ]}
        />
      </Section>
    </>
  );
}
