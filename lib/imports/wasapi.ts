import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { getDomain } from 'tldts';
import * as z from 'zod';
import { FondsError, messageOf } from '../errors.js';
import type { Source, SourceFile } from './source.js';

const ALGORITHMS = ['sha512', 'sha256', 'sha1', 'md5'];
const TRIES = 4;

const PageSchema = z.object({
  next: z.string().nullish(),
  files: z.array(
    z.object({
      filename: z.string(),
      size: z.coerce.number().min(0).catch(0),
      locations: z.array(z.string()),
      // Archive-It gives an object; the general specification has `algorithm:digest` strings.
      checksums: z.union([z.record(z.string(), z.string().nullable()), z.array(z.string()), z.string()]).nullish(),
    }),
  ),
});

type Listed = z.output<typeof PageSchema>['files'][number];

function checksumsOf({ checksums }: Listed): Record<string, string> {
  const isText = typeof checksums === 'string' || Array.isArray(checksums);
  const pairs = isText
    ? [...String(checksums).matchAll(/([\w-]+):\s*(\w+)/g)].map((match) => match.slice(1))
    : Object.entries(checksums ?? {});
  const plain = pairs.map(([name, digest]) => [name?.toLowerCase().replace('-', ''), digest?.toLowerCase()]);
  return Object.fromEntries(plain.filter(([name, digest]) => digest && ALGORITHMS.includes(name ?? '')));
}

/** A fault that another try may not meet. */
class Passing extends FondsError {}

async function retrying<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Passing) || tries === TRIES) throw error;
      await sleep(100 * 4 ** tries);
    }
  }
}

async function* checked(response: Response, { size, checksums = {} }: SourceFile): AsyncGenerator<Buffer> {
  const algorithm = ALGORITHMS.find((name) => checksums[name]);
  const hash = algorithm ? createHash(algorithm) : undefined;
  let length = 0;
  try {
    for await (const chunk of response.body ?? []) {
      hash?.update(chunk);
      length += chunk.length;
      yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    }
  } catch (error) {
    throw new Passing('unavailable', `its download broke off (${messageOf(error)})`);
  }
  const [actual, stated] = [hash?.digest('hex'), checksums[algorithm ?? '']];
  if (actual !== stated)
    throw new FondsError('invalid', `its ${algorithm} is ${actual}, not the ${stated} that the source states`);
  if (!hash && size > 0 && length !== size)
    throw new FondsError('invalid', `it has ${length} bytes, not the ${size} that the source states`);
}

/** The files that a WASAPI `webdata` query lists. */
export function wasapiSource(url: string, authorization?: string): Source {
  const endpoint = new URL(url);
  const siteOf = ({ hostname, host }: URL) => getDomain(hostname, { allowPrivateDomains: true }) ?? host;

  async function request(address: string): Promise<Response> {
    const target = URL.parse(address, url);
    if (target?.protocol !== 'https:' && target?.protocol !== endpoint.protocol)
      throw new FondsError('invalid', `${address} is not an https URL`);
    // Archive-It lists on one host and serves from another. No other site is sent the password.
    const isOwn = authorization && siteOf(target) === siteOf(endpoint);
    const headers = { 'accept-encoding': 'identity', ...(isOwn && { authorization }) };
    const response = await fetch(target, { headers }).catch((error: Error) => {
      throw new Passing('unavailable', `${target.origin} cannot be reached (${messageOf(error.cause ?? error)})`);
    });
    if (response.ok) return response;
    await response.body?.cancel();
    const { status } = response;
    const advice = status === 401 || status === 403 ? '; check the user and password' : '';
    const Fault = status === 429 || status >= 500 ? Passing : FondsError;
    throw new Fault('unavailable', `${target.origin} answered ${status}${advice}`);
  }

  return {
    async *list() {
      const seen = new Set<string>();
      for (let next: string | null | undefined = url; next; ) {
        const address: string = next;
        if (seen.has(address)) throw new FondsError('invalid', `The pages of ${url} go round in a circle.`);
        seen.add(address);
        const answer = await retrying(() => request(address));
        const page = PageSchema.safeParse(await answer.json().catch(() => undefined)).data;
        if (!page) throw new FondsError('invalid', `${address} did not answer with a WASAPI list of files.`);
        for (const file of page.files) {
          const { filename: name, size, locations } = file;
          const checksums = checksumsOf(file);
          yield { name, size, locations, checksums, identity: JSON.stringify([endpoint.host, name, size, checksums]) };
        }
        next = page.next;
      }
    },
    async copy(file, keep) {
      let fault = new FondsError('invalid', 'the source gives no location for it');
      for (const location of file.locations) {
        try {
          await retrying(async () => keep(checked(await request(location), file)));
          return Object.keys(file.checksums ?? {}).length > 0;
        } catch (error) {
          if (!(error instanceof FondsError)) throw error;
          fault = error;
        }
      }
      throw fault;
    },
  };
}
