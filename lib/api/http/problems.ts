import { STATUS_CODES } from 'node:http';
import { type ErrorKind, FondsError } from '../../errors.js';
import { isDiskFull } from '../../jobs/calls.js';

const STATUS_OF_KIND: Record<ErrorKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  'rate-limited': 429,
  unavailable: 503,
};

export const KIND_OF_STATUS = Object.fromEntries(
  Object.entries(STATUS_OF_KIND).map(([kind, status]) => [status, kind]),
) as Record<number, ErrorKind>;

/** RFC 9457. */
export interface ProblemDocument {
  type: string;
  title: string;
  status: number;
  detail: string;
  field?: string;
}

/** An error that is not the user's, or that names the server's own files, tells them nothing: the log has it. */
export function problemResponse(error: unknown): Response {
  const known = error instanceof FondsError ? error : undefined;
  const status = known ? STATUS_OF_KIND[known.kind] : isDiskFull(error) ? 507 : 500;
  const hidden = status === 507 ? "The server's disk is full." : 'The server failed. Its log has the cause.';
  const problem: ProblemDocument = {
    type: 'about:blank',
    title: STATUS_CODES[status] ?? '',
    status,
    detail: known?.publicMessage ?? known?.message ?? hidden,
    field: known?.field,
  };
  const headers = new Headers({
    'content-type': 'application/problem+json',
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  });
  if (status === 401) headers.set('www-authenticate', 'Bearer');
  if (status === 429) headers.set('retry-after', '1');
  return new Response(JSON.stringify(problem), { status, headers });
}
