import { inCollection } from '../../addresses.js';
import type { EntryOf } from '../../api/client.js';
import { useListing } from '../../api/queries.js';
import { bytes, day, label, number } from '../../format.js';
import { Badge, Tabs, type Tone } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Empty } from '../../ui/states.js';
import { type AreaProps, takesFiles } from '../collection.js';
import { Deposit } from './deposit.js';
import { Fixity } from './fixity.js';
import { PackagePage } from './package.js';
import { Rules } from './rules.js';
import { SipCreator } from './sip-creator.js';

type Package = EntryOf<'listPackages'>;

const STATES: Record<Package['state'], [string, Tone]> = {
  running: ['Being ingested', 'busy'],
  paused: ['Paused', 'plain'],
  failed: ['Failed', 'bad'],
  refused: ['Refused', 'bad'],
  held: ['Awaiting release', 'warn'],
  stored: ['Stored', 'good'],
};

export const PackageState = ({ state }: Pick<Package, 'state'>) => (
  <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge>
);

export const packageAddress = (collection: string, id: string): string => inCollection(collection, ['packages', id]);

function PackageList({ collection }: AreaProps) {
  const { name } = collection;
  const packages = useListing(
    'listPackages',
    { collection: name, limit: 200 },
    { pollWhile: (rows) => rows.some(({ state }) => state === 'running') },
  );
  return (
    <Table
      label="Packages"
      listing={packages}
      keyOf={({ id }) => id}
      textOf={({ id, title, state }) => `${id} ${title} ${STATES[state][0]}`}
      empty={
        <Empty title="No packages here">
          {takesFiles(collection) ? (
            <>
              <a href={packageAddress(name, 'new')}>Create a SIP from loose files</a>, or{' '}
              <a href={packageAddress(name, 'deposit')}>deposit a package</a> that you were given.
            </>
          ) : (
            <a href={inCollection(name, ['search'])}>Search what else the collection holds</a>
          )}
        </Empty>
      }
      columns={[
        {
          title: 'Package',
          cell: ({ id, title, urn }) => (
            <>
              <a class="row-title" dir="auto" href={packageAddress(name, id)}>
                {title}
              </a>
              <small>{urn}</small>
            </>
          ),
        },
        {
          title: 'State',
          kind: 'short',
          cell: ({ state, version, ingest }) => (
            <>
              <PackageState state={state} />
              {!version && ingest?.lastTask && <small>After: {label(ingest.lastTask)}</small>}
            </>
          ),
        },
        { title: 'Files', kind: 'number', cell: ({ files, version }) => version && number(files) },
        { title: 'Size', kind: 'number', cell: (each) => each.bytes !== undefined && bytes(each.bytes) },
        { title: 'Version', kind: 'number', cell: ({ version }) => version },
        { title: 'Received', kind: 'short', cell: ({ received }) => day(received) },
      ]}
    />
  );
}

const PARTS = [
  { segment: '', text: 'All', View: PackageList },
  { segment: 'new', text: 'Create a SIP', View: SipCreator },
  { segment: 'deposit', text: 'Deposit', View: Deposit },
  { segment: 'fixity', text: 'Fixity', View: Fixity },
  { segment: 'rules', text: 'Ingest rules', View: Rules },
];

export function Packages({ collection, subject = '' }: AreaProps) {
  const part = PARTS.find(({ segment }) => segment === subject);
  if (!part) return <PackagePage collection={collection} subject={subject} />;
  if (!takesFiles(collection)) return <PackageList collection={collection} />;
  const tabs = PARTS.map(({ segment, text }) => ({
    href: packageAddress(collection.name, segment),
    text,
    isCurrent: segment === subject,
  }));
  return (
    <>
      <Tabs label="Packages" kind="switch" tabs={tabs} />
      <part.View collection={collection} />
    </>
  );
}
