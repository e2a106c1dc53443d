import { FondsError } from '../errors.js';

// The web app bundles this file, so it uses nothing of Node's.

/** What a client must know of an operation to call it over HTTP. */
export interface Route {
  method: string;
  path: string;
  /** The input goes in the query, not in a JSON body. */
  inQuery: boolean;
}

/** The request that calls an operation. `target` is its path and query, from the root of the server. */
export function requestOf({ method, path, inQuery }: Route, input: Record<string, unknown>, bytes?: Uint8Array) {
  const rest = { ...input };
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = String(rest[name] ?? '');
    // No escaping keeps these from changing the path.
    if (/^\.{0,2}$/.test(value)) throw new FondsError('invalid', `${name}: ${JSON.stringify(value)} is no name.`, name);
    delete rest[name];
    return encodeURIComponent(value);
  });
  const pairs = Object.entries(inQuery ? rest : {}).flatMap(([name, values]) =>
    [values]
      .flat()
      .flatMap((value) => (value === undefined ? [] : [`${name}=${encodeURIComponent(String(value).toWellFormed())}`])),
  );
  const type = inQuery ? bytes && 'application/octet-stream' : 'application/json';
  const headers: Record<string, string> = type ? { 'content-type': type } : {};
  return {
    target: `/api/v1${filled}${pairs.length > 0 ? '?' : ''}${pairs.join('&')}`,
    method,
    headers,
    body: inQuery ? (bytes as Uint8Array<ArrayBuffer> | undefined) : JSON.stringify(rest),
  };
}
