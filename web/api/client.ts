import type { InputOf, OperationName, ResultOf } from '../../lib/api/client.js';
import type { ProblemDocument } from '../../lib/api/http/problems.js';
import { type Route, requestOf } from '../../lib/api/route.js';
import { notify } from '../ui/notices.js';
import { session, setSession } from './session.js';

export type { InputOf, OperationName, ResultOf };

/** Filled in by the build, from the server's own operations. */
declare const ROUTES: Record<OperationName, Route>;

export type EntryOf<Name extends OperationName> =
  ResultOf<Name> extends { entries: (infer Entry)[] }
    ? Entry
    : ResultOf<Name> extends { hits: (infer Hit)[] }
      ? Hit
      : never;

export class ApiError extends Error {
  /** `status` is 0 if the server was not reached. */
  constructor(
    readonly status: number,
    message: string,
    readonly field?: string,
  ) {
    super(message);
  }
}

/** Whether the same request may well succeed in a moment. */
export const isPassing = (error: unknown): boolean =>
  error instanceof ApiError && [0, 429, 502, 504].includes(error.status);

let renewal: Promise<void> | undefined;

/** The session's token, renewed first if it is about to run out. */
async function currentToken(): Promise<string | undefined> {
  const { expires = Infinity, refreshToken } = session() ?? {};
  if (refreshToken && expires < Date.now() + 60_000) {
    const renew = async () => {
      const [{ oidc }, client] = await Promise.all([call('health', {}, { token: '' }), import('./oidc.js')]);
      const renewed = oidc && (await client.renew(oidc, refreshToken));
      if (session()?.refreshToken === refreshToken) setSession(renewed, { isRenewal: Boolean(renewed) });
    };
    // If it fails, the old token serves until the server refuses it.
    renewal ??= renew()
      .catch(() => {})
      .finally(() => {
        renewal = undefined;
      });
    await renewal;
  }
  return session()?.token;
}

interface CallOptions {
  bytes?: Uint8Array;
  signal?: AbortSignal;
  /** Instead of the session's. */
  token?: string;
}

export async function call<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  { bytes, signal, token: given }: CallOptions = {},
): Promise<ResultOf<Name>> {
  const { target, ...request } = requestOf(ROUTES[name], input, bytes);
  const token = given ?? (await currentToken());
  if (token) request.headers.authorization = `Bearer ${token}`;
  const response = await fetch(target, { ...request, signal, credentials: 'omit' }).catch((error) => {
    throw signal?.aborted ? error : new ApiError(0, 'The server cannot be reached. Check your connection.');
  });
  if (response.ok) return response.json();
  const problem: Partial<ProblemDocument> = await response.json().catch(() => ({}));
  if (response.status === 401 && token && token === session()?.token) {
    setSession(undefined);
    notify('Your session has ended. Sign in again.');
  }
  throw new ApiError(response.status, problem.detail ?? `The server answered ${response.status}.`, problem.field);
}

/** The address at which a program reaches an operation. */
export const urlOf = <Name extends OperationName>(name: Name, input: InputOf<Name>): string =>
  location.origin + requestOf(ROUTES[name], input).target;

/** Has the browser save a download. A signed link lets it stream and resume without the token. */
export async function download<Name extends OperationName>(operation: Name, input: InputOf<Name>): Promise<void> {
  location.assign((await call('createLink', { operation, input })).url);
}
