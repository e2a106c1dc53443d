import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Listing } from '../api/queries.js';
import { number } from '../format.js';
import { Await, Empty, Loading } from './states.js';

// However long a list is, the document holds one page of it, and the server is asked only for the rows that are needed.

interface PagedProps<Row> {
  label: string;
  listing: Listing<Row>;
  empty: ComponentChildren;
  size?: number;
  /** Offers a filter, which looks in this text of every row. */
  textOf?(row: Row): string;
  /** The page, from 0, and the way to another, if something else than the list keeps it. */
  paging?: [number, (page: number) => void];
  children(rows: Row[]): ComponentChildren;
}

export function Paged<Row>({ label, listing, empty, size = 50, textOf, paging, children }: PagedProps<Row>) {
  const ownPaging = useState(0);
  const [wanted, setPage] = paging ?? ownPaging;
  const [filter, setFilter] = useState('');
  const top = useRef<HTMLDivElement>(null);
  const { data = [], more } = listing;
  const rows = useMemo(() => {
    const folded = (text = '') => text.normalize().toLowerCase();
    const sought = folded(filter.trim());
    return sought ? data.filter((row) => folded(textOf?.(row)).includes(sought)) : data;
  }, [data, filter]);
  const isShort = more !== undefined && rows.length < (wanted + 1) * size;
  useEffect(() => void (isShort && more()), [isShort, data]);
  const page = more ? wanted : Math.max(0, Math.min(wanted, Math.ceil(rows.length / size) - 1));
  const shown = rows.slice(page * size, (page + 1) * size);
  const hasNext = more !== undefined || rows.length > (page + 1) * size;
  function turn(to: number) {
    setPage(to);
    top.current?.scrollIntoView({ block: 'start' });
  }
  return (
    <Await answer={listing}>
      {() =>
        data.length === 0 && !more ? (
          empty
        ) : (
          <div class="paged" ref={top}>
            {textOf && (data.length > 10 || filter) && (
              <input
                type="search"
                class="filter"
                aria-label={`Filter ${label.toLowerCase()}`}
                placeholder="Filter"
                value={filter}
                onInput={(event) => {
                  setFilter(event.currentTarget.value);
                  setPage(0);
                }}
              />
            )}
            {shown.length > 0 && children(shown)}
            {isShort && <Loading />}
            {shown.length === 0 && !isShort && <Empty title="Nothing matches the filter">Try fewer letters.</Empty>}
            {(page > 0 || hasNext) && (
              <nav class="pager" aria-label={`Pages of ${label.toLowerCase()}`}>
                <button type="button" aria-disabled={page === 0} onClick={() => page > 0 && turn(page - 1)}>
                  Previous
                </button>
                <span aria-live="polite">
                  {number(page * size + 1)} to {number(page * size + (shown.length || size))}
                  {!more && ` of ${number(rows.length)}`}
                </span>
                <button type="button" aria-disabled={!hasNext} onClick={() => hasNext && turn(page + 1)}>
                  Next
                </button>
              </nav>
            )}
          </div>
        )
      }
    </Await>
  );
}

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  /** A column of `actions` has no visible title. */
  kind?: 'number' | 'actions' | 'short';
}

interface TableProps<Row> extends Omit<PagedProps<Row>, 'children'> {
  columns: (Column<Row> | false)[];
  /** Needed where rows hold state and can move. */
  keyOf?(row: Row): string | number;
}

/** On a phone, each row becomes a card. */
export function Table<Row>({ columns: offered, keyOf, ...paged }: TableProps<Row>) {
  const columns = offered.filter((column) => column !== false);
  return (
    <Paged {...paged}>
      {(rows) => (
        <table class="table" aria-label={paged.label}>
          <thead>
            <tr>
              {columns.map(({ title, kind }) => (
                <th key={title} scope="col" class={kind && `${kind}-cell`}>
                  <span class={kind === 'actions' ? 'unseen' : undefined}>{title}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={keyOf?.(row) ?? index}>
                {columns.map(({ title, kind, cell }) => (
                  <td key={title} class={kind && `${kind}-cell`} data-title={title}>
                    {cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Paged>
  );
}
