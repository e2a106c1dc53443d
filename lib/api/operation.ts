import * as z from 'zod';
import type { Archive } from '../archive/archive.js';
import type { Download } from '../archive/download.js';
import type { Role } from '../archive/grants.js';
import { requireJob } from '../archive/job-access.js';
import type { OidcProvider } from '../archive/oidc.js';
import type { Principal } from '../archive/users.js';
import { openView, type View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import type { JobRecord } from '../jobs/job.js';

/** An archive, and how it is being served. */
export interface Service {
  archive: Archive;
  /** The origin that the request came to. Absent when there is no server. */
  apiUrl?: string;
  /** Where archived content and signed links are served. Absent when there is no server. */
  contentUrl?: string;
  /** Where private collections replay, with `*` for the name. Default: `*.localhost` if `contentUrl` is loopback, else off. */
  privateReplayUrl?: string;
  oidc?: OidcProvider;
  /** Jobs run in the caller's own process, at once, and not through the queues. */
  attached?: boolean;
  /** The store is thrown away afterwards. */
  temporary?: boolean;
}

/**
 * Who may call an operation. A role is one in the input's `collection`. `job` admits those who may see the input's
 * `job`: its submitter, its collection's curators, and administrators.
 */
export type Rule = 'anyone' | 'user' | 'admin' | Role | 'job';

export type Call<R extends Rule> = Service & {
  principal: Principal /** The user's id. */;
  actor: string;
  body?: Uint8Array;
} & (R extends Role ? { view: View } : R extends 'job' ? { job: JobRecord } : unknown);

/** `content` is archived, and so untrusted: it is served only from the content origin. `file` is made by Fonds. */
export type Output = z.ZodType | 'content' | 'file';

export type OutputOf<O extends Output> = O extends z.ZodType ? z.output<O> : Download;

/** One thing that Fonds can be asked to do. The route, the OpenAPI entry, the client and the library all come from it. */
export interface Operation<R extends Rule = Rule, I extends z.ZodObject = z.ZodObject, O extends Output = Output> {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Below `/api/v1`. `{name}` takes the input field of that name. Other fields are in the query for GET and DELETE, else in a JSON body. */
  path: string;
  summary: string;
  rule: R;
  input: I;
  /** The request's body is bytes, up to this many, and the other fields are in the query. */
  takesBytes?: number;
  output: O;
  run(call: Call<R>, input: z.output<I>): Promise<OutputOf<O>>;
}

// biome-ignore lint/suspicious/noExplicitAny: operations differ in every parameter
export type AnyOperation = Operation<any, any, any>;

export const operation = <R extends Rule, I extends z.ZodObject, O extends Output>(
  definition: Operation<R, I, O>,
): Operation<R, I, O> => definition;

export const usesQuery = ({ method, takesBytes }: AnyOperation): boolean =>
  method === 'GET' || method === 'DELETE' || takesBytes !== undefined;

function parseInput<I extends z.ZodObject>(schema: I, input: unknown): z.output<I> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = [...(issue?.path ?? []), ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])]
    .join('.')
    .slice(0, 200);
  throw new FondsError('invalid', `${field || 'The input'}: ${issue?.message.slice(0, 500)}`, field || undefined);
}

/** Applies an operation's rule, checks its input, and runs it. Every interface comes through here. */
export async function perform(
  service: Service,
  principal: Principal,
  operation: AnyOperation,
  given: Record<string, unknown>,
  body?: Uint8Array,
): Promise<unknown> {
  const { archive } = service;
  const rule: Rule = operation.rule;
  const call: Record<string, unknown> = { ...service, principal, actor: principal.user ?? '', body };
  if (rule === 'job') call.job = await requireJob(archive, principal, String(given.job));
  else if (rule === 'user' || rule === 'admin') {
    if (!principal.user) throw new FondsError('unauthenticated', 'Sign in to do this.');
    if (rule === 'admin' && !principal.admin) throw new FondsError('forbidden', 'Only an administrator may do this.');
  } else if (rule !== 'anyone') {
    call.view = await openView(archive, principal, String(given.collection).toLowerCase(), {
      role: rule,
      restricted: given.restricted === true,
    });
  }
  return operation.run(call as never, parseInput(operation.input, given));
}

// Fields that many operations share.

export const input = z.strictObject;
export const collection = z.string().toLowerCase().describe('The name of a collection or sub-collection');
export const user = z.string().trim().toLowerCase().max(200).describe('The id of a user');
export const restricted = z.boolean().optional().describe('Take in restricted items too. For curators.');
export const webhook = z
  .string()
  .max(2000)
  .optional()
  .describe('A URL to call when the job ends, on a host that an administrator has allowed');
export const cursor = z.string().max(4000).optional().describe('The `next` of the page before');
export const limit = (usual = 100, most = 1000) =>
  z.int().min(1).max(most).default(usual).describe('The most entries in a page');
export const done = z.object({});

export const page = <T extends z.ZodType>(entry: T) =>
  z.object({
    entries: z.array(entry),
    next: z.string().optional().describe('The cursor of the next page, if there is one'),
  });

/** Takes one page from a list. `cursorOf` gives what the list needs to go on after an entry. */
export async function pageOf<T>(
  list: AsyncIterable<T>,
  size: number,
  cursorOf: (entry: T) => string,
): Promise<{ entries: T[]; next?: string }> {
  const entries: T[] = [];
  for await (const entry of list) {
    if (entries.length === size) return { entries, next: cursorOf(entries.at(-1) as T) };
    entries.push(entry);
  }
  return { entries };
}

/** The range of rows after a cursor that is a sort key. */
export const after = (sort: string | undefined) => ({ from: sort && `${sort.slice(0, 1000)}\u0001` });
