import { keepPreviousData, QueryClient, useInfiniteQuery, useQuery } from '@tanstack/preact-query';
import { useMemo } from 'preact/hooks';
import { call, type EntryOf, type InputOf, isPassing, type OperationName, type ResultOf } from './client.js';
import { session } from './session.js';

export const cache = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 2 && isPassing(error),
      // A laptop without a network still reaches its own archive.
      networkMode: 'always',
      staleTime: 2000,
    },
  },
});

const POLL = 1000;

/** Reads again all that is on the screen. */
export const refresh = (): Promise<void> => cache.invalidateQueries();

/** Calls an operation that changes something, then brings the screen up to date. */
export async function change<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  const result = await call(name, input);
  void refresh();
  return result;
}

/** What a view needs to know of an answer that may not be there yet. */
export interface Answer<T> {
  data: T | undefined;
  error: Error | null;
  refetch(): unknown;
}

interface Reading<Result> {
  /** It is read again each second for as long as this holds. */
  pollWhile?(result: Result): boolean;
  /** When the input changes, the last answer stays until the new one is there. */
  keepsLast?: boolean;
}

/** Reads an operation, unless `input` is false. */
export function useCall<Name extends OperationName>(
  name: Name,
  input: InputOf<Name> | false,
  { pollWhile, keepsLast }: Reading<ResultOf<Name>> = {},
): Answer<ResultOf<Name>> {
  return useQuery<ResultOf<Name>>({
    queryKey: [name, input],
    queryFn: ({ signal }) => call(name, input as InputOf<Name>, { signal }),
    enabled: input !== false,
    placeholderData: keepsLast ? (keepPreviousData as never) : undefined,
    refetchInterval: ({ state }) => (state.data && pollWhile?.(state.data) ? POLL : false),
  });
}

/** The rows of a list that have arrived, and the way to more. */
export interface Listing<Row> extends Answer<Row[]> {
  /** Undefined once all are there. */
  more?(): unknown;
}

/** Reads a paged operation, as far as its rows are needed. */
export function useListing<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  { pollWhile }: Pick<Reading<EntryOf<Name>[]>, 'pollWhile'> = {},
): Listing<EntryOf<Name>> & { first?: ResultOf<Name> } {
  type Page = { entries?: EntryOf<Name>[]; hits?: EntryOf<Name>[]; next?: string };
  const rowsOf = (pages: Page[]) => pages.flatMap((page) => page.entries ?? page.hits ?? []);
  const { data, error, refetch, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: [name, input, 'pages'],
    queryFn: ({ pageParam, signal }) => call(name, { ...input, cursor: pageParam }, { signal }) as Promise<Page>,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    refetchInterval: ({ state }) => (state.data && pollWhile?.(rowsOf(state.data.pages)) ? POLL : false),
  });
  return {
    data: useMemo(() => data && rowsOf(data.pages), [data]),
    first: data?.pages[0] as ResultOf<Name> | undefined,
    error,
    refetch,
    more: hasNextPage && !error ? () => fetchNextPage({ cancelRefetch: false }) : undefined,
  };
}

/** Rows that are all there already. */
export const listingOf = <Row>(data: Row[]): Listing<Row> => ({ data, error: null, refetch() {} });

export const isSignedIn = (): boolean => session() !== undefined;

/** The user, once known; undefined for a visitor. */
export const useMe = () => useCall('whoAmI', isSignedIn() && {}).data;
