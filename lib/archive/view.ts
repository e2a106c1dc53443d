import { FondsError } from '../errors.js';
import { inBatches } from '../formats/streams.js';
import { and, EVERYTHING, facetIs, isEverything, matches, NOTHING, not, or, type Query } from '../ports/query.js';
import type { Archive } from './archive.js';
import { type Collection, findCollection, noSuchCollection } from './collections.js';
import { servingGeneration } from './generations.js';
import { hasRole, type Role, roleOf } from './grants.js';
import { findHolding, hiddenContainers, isReady, type ReadyHolding, removalKey } from './holdings.js';
import { BUILT_IN_FACETS, filterableOf, type Item, mark } from './item.js';
import { itemRow } from './item-rows.js';
import { pinnedQuery } from './pinned.js';
import { type Rule, rulesInForce } from './restrictions.js';
import { findOriginal } from './revisits.js';
import { type Principal, principalOf } from './users.js';

/** A collection that holds containers, and the part of it that a view shows. */
export interface Source {
  collection: Collection;
  /** What a sub-collection picks. */
  selected: Query;
  /** The restrictions that hold for this view. */
  rules: Rule[];
}

export interface ViewOptions {
  /** Default `reader`. */
  role?: Role;
  /** Also shows restricted items: a collection's own to its curators, and those closed everywhere to administrators. */
  restricted?: boolean;
}

/** The items of some containers, and the revisits elsewhere that have their words. */
export const contentOf = (containers: string[]): Query =>
  containers.length === 0
    ? NOTHING
    : or([
        { op: 'facet', field: 'container', values: containers },
        { op: 'mark', values: containers.map(mark.originContainer) },
      ]);

/** Words and added fields are known only to the search index. */
function needsIndex(query: Query): boolean {
  if (query.op === 'and' || query.op === 'or') return query.of.some(needsIndex);
  if (query.op === 'not') return needsIndex(query.of);
  return query.op === 'words' || (query.op === 'facet' && !BUILT_IN_FACETS.includes(query.field));
}

/**
 * The one gate: a collection or sub-collection as one principal may see it. Rows, hits, counts, bodies, containers
 * and the input of jobs all pass through it. It lasts for one request or one step.
 */
export class View {
  private readonly holdings = new Map<string, Promise<ReadyHolding | undefined>>();

  constructor(
    readonly archive: Archive,
    readonly principal: Principal,
    readonly collection: Collection,
    readonly role: Role,
    readonly sources: Source[],
  ) {}

  get name(): string {
    return this.collection.name;
  }

  /** Whether it shows every item of its containers. */
  get isWhole(): boolean {
    return this.sources.every(({ selected, rules }) => isEverything(selected) && rules.length === 0);
  }

  /** The query that confines a search to this view. */
  async scope(): Promise<Query> {
    const scopes = this.sources.map(async ({ collection: { name }, selected, rules }) => {
      const hidden = contentOf(await hiddenContainers(this.archive, name));
      return and([facetIs('collection', name), selected, not(or([hidden, ...rules.map(({ query }) => query)]))]);
    });
    return or(await Promise.all(scopes));
  }

  /** The container, if it is ready and not removed. This alone does not make its bytes or its items open. */
  holding(collection: string, id: string): Promise<ReadyHolding | undefined> {
    const name = `${collection} ${id}`;
    let found = this.holdings.get(name);
    if (!found) {
      found = Promise.all([findHolding(this.archive, collection, id), this.isRemoved(collection, id)]).then(
        ([holding, isRemoved]) => (isReady(holding) && !isRemoved && this.sourceOf(collection) ? holding : undefined),
      );
      if (this.holdings.size >= 10_000) this.holdings.clear();
      this.holdings.set(name, found);
    }
    return found;
  }

  isRestricted(item: Item): boolean {
    const rules = this.sourceOf(item.collection)?.rules;
    if (!rules) return true;
    if (rules.length === 0) return false;
    const subject = filterableOf(item);
    return rules.some(({ query }) => matches(query, subject));
  }

  /** Those of the items, all of one source, that the view shows. */
  async filter(items: readonly Item[]): Promise<Item[]> {
    const source = items[0] && this.sourceOf(items[0].collection);
    if (!source) return [];
    const open: Item[] = [];
    for (const item of items)
      if (item.kind !== 'segment' && !this.isRestricted(item) && (await this.isPresent(item))) open.push(item);
    const { selected, collection } = source;
    if (isEverything(selected)) return open;
    if (!needsIndex(selected)) return open.filter((item) => matches(selected, filterableOf(item)));
    const ids = new Set<string>();
    for await (const batch of inBatches(open, 1000)) {
      const query = and([
        facetIs('collection', collection.name),
        { op: 'mark', values: batch.map(({ id }) => mark.id(id)) },
        selected,
      ]);
      const { hits } = await this.archive.host.search.search(await servingGeneration(this.archive), {
        query,
        order: 'oldest',
        limit: batch.length,
      });
      for (const { document } of hits) ids.add(document.id);
    }
    return open.filter(({ id }) => ids.has(id));
  }

  async shows(item: Item): Promise<boolean> {
    return (await this.filter([item])).length > 0;
  }

  /** An item that is missing and one that is closed give the same error. */
  async item(id: string): Promise<Item> {
    for (const { collection } of /^[\w-]{2,128}$/.test(id) ? this.sources : []) {
      const item = await itemRow(this.archive.rows, collection.name, id);
      if (item && (await this.shows(item))) return item;
    }
    throw new FondsError('not-found', 'There is no such item.', 'item');
  }

  /** Whether the container's own bytes may be served: only if the view shows all that is in it. */
  async showsWhole(holding: ReadyHolding): Promise<boolean> {
    const source = this.sourceOf(holding.collection);
    if (!source || !isEverything(source.selected)) return false;
    // A later version of a package has no items of its own by which a restriction could close it.
    if (holding.package && holding.statistics.items === 0) return false;
    return this.closesNothingIn(holding, source, EVERYTHING);
  }

  /** Whether a file's bytes may be read. Those of a web archive may not while any capture in it is closed. */
  async showsBytesOf(file: Item): Promise<boolean> {
    if (!file.holdsCaptures) return true;
    const [source, holding] = [this.sourceOf(file.collection), await this.holding(file.collection, file.container)];
    if (!source || !holding) return false;
    const captures: Query = { op: 'mark', values: [mark.inherited(mark.id(file.id))] };
    return this.closesNothingIn(holding, source, or([captures, facetIs('kind', 'revisit')]));
  }

  private async closesNothingIn(holding: ReadyHolding, source: Source, among: Query): Promise<boolean> {
    if (source.rules.length === 0) return true;
    const generation = await servingGeneration(this.archive);
    if (!holding.indexedIn.includes(generation)) return false;
    const query = and([
      facetIs('collection', holding.collection),
      facetIs('container', holding.id),
      among,
      or(source.rules.map((rule) => rule.query)),
    ]);
    return (await this.archive.host.search.search(generation, { query, order: 'oldest', limit: 0 })).total === 0;
  }

  /** A revisit goes with its original's container, unless it has another original. */
  private async isPresent(item: Item): Promise<boolean> {
    const isHeld = ({ collection, container }: Pick<Item, 'collection' | 'container'>) =>
      this.holding(collection, container);
    const container = item.origin?.container;
    if (!(await isHeld(item))) return false;
    return Boolean(
      !container ||
        (await isHeld({ collection: item.collection, container })) ||
        (await findOriginal(this.archive.rows, item, isHeld)),
    );
  }

  protected async isRemoved(collection: string, id: string): Promise<boolean> {
    return (await this.archive.ledger.get(removalKey(collection, id))) !== undefined;
  }

  private sourceOf(collection: string): Source | undefined {
    return this.sources.find((source) => source.collection.name === collection);
  }
}

/**
 * The sources of a collection that `principal` may read. A sub-collection opens a source to its own readers only if
 * its owner owns that source too; otherwise each reader needs their own access to it.
 */
async function sourcesOf(
  archive: Archive,
  principal: Principal,
  collection: Collection,
  restricted: boolean,
): Promise<Source[]> {
  if (!collection.selection) {
    const isCurator = restricted && hasRole(await roleOf(archive, principal, collection), 'curator');
    const rules = (await rulesInForce(archive, collection.name)).filter(
      ({ everywhere }) => !(isCurator && (!everywhere || principal.admin)),
    );
    return [{ collection, selected: EVERYTHING, rules }];
  }
  const maker = await principalOf(archive, collection.owner);
  const own = await rulesInForce(archive, collection.name);
  const isCurator = restricted && hasRole(await roleOf(archive, principal, collection), 'curator');
  const ownRules = isCurator ? [] : own.filter(({ everywhere }) => !everywhere);
  const { query, pinned } = collection.selection;
  const picked = pinned ? await pinnedQuery(archive.objects, pinned.key) : query;
  const merged = new Map<string, Source>();
  for (const { name, sequence } of collection.selection.from) {
    const parent = await findCollection(archive, name);
    if (!parent || parent.removed || parent.sequence !== sequence) continue;
    if (!(await roleOf(archive, principal, parent)) && !(maker && (await roleOf(archive, maker, parent)) === 'owner'))
      continue;
    for (const source of await sourcesOf(archive, principal, parent, restricted)) {
      const selected = and([source.selected, picked]);
      const earlier = merged.get(source.collection.name);
      const rules = [...new Set([...source.rules, ...ownRules, ...(earlier?.rules ?? [])])];
      merged.set(source.collection.name, {
        ...source,
        rules,
        selected: earlier ? or([earlier.selected, selected]) : selected,
      });
    }
  }
  return [...merged.values()];
}

export async function viewOf(
  archive: Archive,
  principal: Principal,
  collection: Collection,
  { role: needed = 'reader', restricted = false }: ViewOptions = {},
): Promise<View> {
  const role = await roleOf(archive, principal, collection);
  if (!role) throw noSuchCollection();
  const least = restricted && needed === 'reader' ? 'curator' : needed;
  if (!hasRole(role, least)) {
    throw new FondsError(
      principal.user ? 'forbidden' : 'unauthenticated',
      `Only ${least === 'owner' ? 'the owner' : 'a curator'} of the collection may do this.`,
    );
  }
  return new View(archive, principal, collection, role, await sourcesOf(archive, principal, collection, restricted));
}

/** A collection that is missing and one that is private give the same error. */
export async function openView(
  archive: Archive,
  principal: Principal,
  name: string,
  options?: ViewOptions,
): Promise<View> {
  const collection = await findCollection(archive, name);
  if (!collection || collection.removed) throw noSuchCollection();
  return viewOf(archive, principal, collection, options);
}
