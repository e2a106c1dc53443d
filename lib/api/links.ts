import * as z from 'zod';
import type { Download } from '../archive/download.js';
import { SIGNED_SECONDS, sign, unsign } from '../archive/signing.js';
import { ANONYMOUS, type Principal, principalOf } from '../archive/users.js';
import { FondsError } from '../errors.js';
import { type AnyOperation, input, operation, perform, type Service } from './operation.js';

/** A link names a download and who asked for it. Each use is decided afresh, so a link never outlasts a restriction. */
interface Link {
  operation: string;
  input: Record<string, unknown>;
  user?: string;
}

export const LINK_PATH = '/_/download';

export async function signLink(
  { archive, contentUrl }: Service,
  { user }: Principal,
  name: string,
  given: Record<string, unknown>,
  seconds?: number,
) {
  if (!contentUrl) throw new FondsError('conflict', 'Links are made by a server; none is in use.');
  const { signed, expires } = await sign(
    archive,
    'download',
    { operation: name, input: given, user } satisfies Link,
    seconds,
  );
  return { url: `${contentUrl}${LINK_PATH}/${signed}`, expires };
}

export async function followLink(
  service: Service,
  operations: Record<string, AnyOperation>,
  signed: string,
): Promise<Download> {
  const link = await unsign<Link>(service.archive, 'download', signed);
  const principal = link && (link.user === undefined ? ANONYMOUS : await principalOf(service.archive, link.user));
  const named = link && operations[link.operation];
  if (!link || !principal || !named)
    throw new FondsError('forbidden', 'This link is wrong or has expired. Ask for a new one.');
  return (await perform(service, principal, named, link.input)) as Download;
}

/** `operations` is a function because this operation is itself among them. */
export const linkOperations = (operations: () => Record<string, AnyOperation>) => ({
  createLink: operation({
    method: 'POST',
    path: '/links',
    summary: 'Make a link to any download that the caller may fetch, for use without a token. To renew it, ask again.',
    rule: 'anyone',
    input: input({
      operation: z.string().max(64).describe('The id of a download operation, such as `datasetFile` or `itemContent`'),
      input: z.record(z.string(), z.unknown()).describe("That operation's parameters"),
      seconds: z.int().min(1).max(SIGNED_SECONDS).default(SIGNED_SECONDS),
    }),
    output: z.object({ url: z.string(), expires: z.string() }),
    async run(call, given) {
      const named = Object.hasOwn(operations(), given.operation) ? operations()[given.operation] : undefined;
      if (typeof named?.output !== 'string' || named.method !== 'GET')
        throw new FondsError('invalid', 'This is not a download operation.', 'operation');
      await perform(call, call.principal, named, given.input);
      return signLink(call, call.principal, given.operation, given.input, given.seconds);
    },
  }),
});
