import type { FunctionComponent } from 'preact';
import { inCollection } from '../addresses.js';
import type { ResultOf } from '../api/client.js';
import { isSignedIn, useCall } from '../api/queries.js';
import { Heading, Tabs, useTitle } from '../ui/layout.js';
import { Await, Empty } from '../ui/states.js';
import { Access } from './access.js';
import { Captures } from './captures.js';
import { CollectionSettings } from './collection-settings.js';
import { Visibility } from './collections.js';
import { Containers } from './containers.js';
import { Datasets } from './datasets/catalogue.js';
import { ItemPage } from './item.js';
import { Overview } from './overview.js';
import { Packages } from './packages/packages.js';
import { Replay } from './replay.js';
import { SearchCollection } from './search/search.js';
import { Tools } from './tools/tools.js';

export type Collection = ResultOf<'getCollection'>;

/** `subject` is the part of the address after the area's name. */
export interface AreaProps {
  collection: Collection;
  subject?: string;
}

export const curates = ({ role }: Collection): boolean => role !== 'reader';

/** A sub-collection holds pointers, so nothing is added to it. */
export const takesFiles = (collection: Collection): boolean => curates(collection) && !collection.isSubCollection;

interface Area {
  View: FunctionComponent<AreaProps>;
  /** Of its tab. */
  title?: string;
  isOpen?(collection: Collection): boolean;
}

const AREAS = new Map<string, Area>([
  ['', { title: 'Overview', View: Overview }],
  ['search', { title: 'Search', View: SearchCollection }],
  ['captures', { title: 'Captures', View: Captures }],
  ['items', { View: ItemPage }],
  ['replay', { View: Replay }],
  ['datasets', { title: 'Datasets', View: Datasets }],
  ['packages', { title: 'Packages', View: Packages }],
  ['tools', { title: 'Tools', View: Tools, isOpen: isSignedIn }],
  ['files', { title: 'Files', View: Containers, isOpen: takesFiles }],
  ['access', { title: 'Access', View: Access, isOpen: curates }],
  ['settings', { title: 'Settings', View: CollectionSettings, isOpen: ({ role }) => role === 'owner' }],
]);

function Frame({ collection, area, subject }: AreaProps & { area: string }) {
  const { name, title } = collection;
  const open = new Map([...AREAS].filter(([, { isOpen }]) => isOpen?.(collection) ?? true));
  const current = open.get(area);
  useTitle([area && current?.title, title || name].filter(Boolean).join(' · '));
  const tabs = [...open].flatMap(([segment, { title: text }]) =>
    text ? { href: inCollection(name, segment ? [segment] : []), text, isCurrent: segment === area } : [],
  );
  return (
    <>
      <header class="collection-heading">
        <h1 dir="auto">{title || name}</h1>
        <Visibility collection={collection} />
      </header>
      <Tabs label="Collection" tabs={tabs} />
      {current ? (
        <current.View key={`${name}/${subject}`} collection={collection} subject={subject} />
      ) : (
        <Empty title="This page is not open to you">Choose one of the tabs above.</Empty>
      )}
    </>
  );
}

export function CollectionFrame({ name, area = '', subject }: { name: string; area?: string; subject?: string }) {
  const answer = useCall('getCollection', { collection: name });
  return (
    <>
      {answer.error && !answer.data && <Heading title="Collection" />}
      <Await answer={answer}>{(collection) => <Frame collection={collection} area={area} subject={subject} />}</Await>
    </>
  );
}
