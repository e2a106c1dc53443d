import { useMemo } from 'preact/hooks';
import { useLocation } from 'preact-iso/router';

type Query = Record<string, string | string[] | undefined>;

/** An address in the app. Each segment and value is escaped. */
export function address(segments: string[], query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, values = []]) => [values].flat().map((value) => [name, value]));
  return `/${segments.map(encodeURIComponent).join('/')}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ''}`;
}

export const inCollection = (collection: string, segments: string[] = [], query?: Query): string =>
  address(['collections', collection, ...segments], query);

/** The page of a job or, for several, the list. */
export const jobAddress = (...jobs: string[]): string => address(['jobs', ...(jobs.length === 1 ? jobs : [])]);

/** The query of the current address, and the address that differs from it in some values. */
export function useAddress() {
  const { url, path, route } = useLocation();
  const query = useMemo(() => new URL(url, location.origin).searchParams, [url]);
  const changed = (changes: Query) => {
    const kept = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
    return path + address([], { ...kept, ...changes }).slice(1);
  };
  return { query, changed, go: route };
}
