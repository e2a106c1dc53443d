import { useEffect, useState } from 'preact/hooks';
import { isSignedIn, useListing } from '../../api/queries.js';
import { count } from '../../format.js';
import { SearchBar } from '../../ui/forms.js';
import { Heading, Tabs } from '../../ui/layout.js';
import { Paged } from '../../ui/lists.js';
import { usePicking } from '../../ui/picking.js';
import { Empty, lazy, SignInLink } from '../../ui/states.js';
import type { AreaProps, Collection } from '../collection.js';
import { MakeDip } from '../packages/dip.js';
import { ExportSearch, SaveSearch } from '../sub-collections.js';
import { Facets, Timeline } from './facets.js';
import { HitEntry } from './hits.js';
import { fieldName, fieldOf, searchIn, useQuestion, valueName } from './question.js';

const Places = lazy(async () => (await import('./places.js')).Places);

const ORDERS = { relevance: 'Best first', newest: 'Newest first', oldest: 'Oldest first' } as const;
const PAGE_SIZE = 20;
const WIDE = matchMedia('(min-width: 50rem)');

const Help = () => (
  <details class="help">
    <summary>Search tips</summary>
    <p>
      All words must occur. Try <code>"a phrase"</code>, <code>tide*</code>, <code>ferry OR bridge</code>,{' '}
      <code>-draft</code>, <code>title:minutes</code>, <code>domain:example.org</code> or <code>date:2004..2012</code>.
    </p>
  </details>
);

/** Whether the facets have room beside the results. */
function useIsWide(): boolean {
  const [isWide, setWide] = useState(WIDE.matches);
  useEffect(() => {
    const follow = () => setWide(WIDE.matches);
    WIDE.addEventListener('change', follow);
    return () => WIDE.removeEventListener('change', follow);
  }, []);
  return isWide;
}

function Chips() {
  const { question, toggling, asking } = useQuestion();
  if (question.filter.length === 0) return null;
  return (
    <nav class="chips" aria-label="Filters in use">
      {question.filter.map((filter) => {
        const field = fieldOf(filter);
        const text = `${fieldName(field)}: ${valueName(field, filter.slice(field.length + 1))}`;
        return (
          <a key={filter} class="chip" href={toggling(filter)} aria-label={`Remove the filter ${text}`}>
            {text} ×
          </a>
        );
      })}
      <a href={asking({ filter: undefined })}>Clear all</a>
    </nav>
  );
}

function Search({ collection }: { collection?: Collection }) {
  const { question, query, asking, changed, go } = useQuestion();
  const name = collection?.name;
  const order = (Object.keys(ORDERS) as (keyof typeof ORDERS)[]).find((each) => each === query.get('order'));
  const group = !query.has('each');
  const showsMap = query.get('view') === 'map';
  const hits = useListing(searchIn(name), {
    collection: name,
    ...question,
    order,
    group,
    facet: ['kind'],
    limit: PAGE_SIZE,
  });
  const total = hits.first?.total;
  const hasFiles = hits.first?.facets.kind?.some(({ value }) => value === 'file');
  const page = Math.max(0, Math.floor(Number(query.get('page')) || 1) - 1);
  const { picked, toggle } = usePicking();
  const isWide = useIsWide();
  return (
    <>
      <SearchBar
        label={collection ? 'Search this collection' : 'Search every collection'}
        submit="Search"
        value={question.q}
        onAsk={(q) => go(asking({ q }))}
      />
      <Help />
      <Chips />
      <div class="with-side">
        <details class="side" open={isWide}>
          <summary>Narrow down</summary>
          <Facets collection={name} />
        </details>
        <div>
          <header class="heading">
            <h2 aria-live="polite">{total === undefined ? 'Results' : count(total, 'matching item')}</h2>
            {collection && isSignedIn() && Boolean(total) && (
              <div class="actions">
                <SaveSearch collection={collection.name} question={question} />
                <ExportSearch collection={collection.name} question={question} />
                {(picked.length > 0 || hasFiles) && (
                  <MakeDip
                    collection={collection.name}
                    picked={picked}
                    otherwise={[
                      { ...question, q: question.q ?? '*' },
                      'every file of a package that this search finds',
                    ]}
                  />
                )}
              </div>
            )}
          </header>
          <Timeline collection={name} />
          <div class="toolbar">
            {collection && (
              <Tabs
                label="View"
                kind="switch"
                tabs={[
                  { href: changed({ view: undefined }), text: 'List', isCurrent: !showsMap },
                  { href: changed({ view: 'map' }), text: 'Map', isCurrent: showsMap },
                ]}
              />
            )}
            {!showsMap && (
              <>
                <label class="check">
                  <input
                    type="checkbox"
                    checked={group}
                    onChange={() => go(asking({ each: group ? 'yes' : undefined }))}
                  />
                  One for each page or package
                </label>
                <select
                  aria-label="Order"
                  value={order ?? 'relevance'}
                  onChange={(event) => go(asking({ order: event.currentTarget.value }))}
                >
                  {Object.entries(ORDERS).map(([value, text]) => (
                    <option key={value} value={value}>
                      {text}
                    </option>
                  ))}
                </select>
              </>
            )}
          </div>
          {showsMap && collection ? (
            <Places collection={collection} />
          ) : (
            <Paged
              label="Results"
              listing={hits}
              size={PAGE_SIZE}
              paging={[page, (to) => go(changed({ page: to > 0 ? String(to + 1) : undefined }))]}
              empty={<Empty title="Nothing was found">Try fewer words, or take a filter away.</Empty>}
            >
              {(rows) => (
                <ol class="hits" aria-label="Results">
                  {rows.map((hit) => (
                    <HitEntry key={`${hit.collection} ${hit.id}`} hit={hit} showsCollection={!collection}>
                      {collection && hit.package && isSignedIn() && (
                        <input
                          type="checkbox"
                          aria-label={`Pick ${hit.title || hit.url} for a DIP`}
                          checked={picked.includes(hit.id)}
                          onChange={() => toggle(hit.id)}
                        />
                      )}
                    </HitEntry>
                  ))}
                </ol>
              )}
            </Paged>
          )}
          {Boolean(total) && !isSignedIn() && (
            <p class="quiet">
              <SignInLink /> to save these results as a sub-collection, export them or make datasets.
            </p>
          )}
        </div>
      </div>
    </>
  );
}

export const SearchCollection = ({ collection }: AreaProps) => <Search collection={collection} />;

export const SearchEverything = () => (
  <>
    <Heading title="Search" />
    <Search />
  </>
);
