import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { BUFFER_LIMIT, type ByteSource } from '../bytes.js';
import { algorithmOf, normaliseDigest } from '../digest.js';
import { CorruptData, collect } from '../streams.js';
import { type ZipEntry, zipEntries } from '../zip.js';

export interface Wacz {
  archives: ZipEntry[];
  /** What is wrong by the hashes in `datapackage.json`. */
  verify(): AsyncIterable<string>;
}

const ARCHIVE = /^archive\/(?!\._).+\.w?arc(\.gz|\.zst)?$/i;

/** Undefined if the ZIP file is no WACZ. */
export async function openWacz(source: ByteSource): Promise<Wacz | undefined> {
  const entries = new Map((await collect(zipEntries(source))).map((entry) => [entry.name, entry]));
  const archives = [...entries.values()].filter(({ name }) => ARCHIVE.test(name));
  if (archives.length === 0) return undefined;

  async function* verify(): AsyncGenerator<string> {
    const manifest = entries.get('datapackage.json');
    if (!manifest || manifest.size > BUFFER_LIMIT) return;
    let resources: { path: string; hash?: string; stats?: { hash?: string } }[];
    try {
      resources = [...JSON.parse((await buffer(manifest.stream())).toString()).resources];
    } catch (error) {
      if (!(error instanceof CorruptData || error instanceof SyntaxError || error instanceof TypeError)) throw error;
      return yield `datapackage.json cannot be read (${error.message})`;
    }
    for (const resource of resources) {
      const expected = normaliseDigest(String(resource?.hash ?? resource?.stats?.hash));
      if (!expected) continue;
      const entry = entries.get(resource.path);
      const fault = entry
        ? await checkEntry(entry, expected)
        : `${resource.path} is listed in datapackage.json but missing`;
      if (fault) yield fault;
    }
  }
  return { archives, verify };
}

async function checkEntry(entry: ZipEntry, expected: string): Promise<string | undefined> {
  const hash = createHash(algorithmOf(expected));
  try {
    for await (const chunk of entry.stream()) hash.update(chunk);
  } catch (error) {
    if (error instanceof CorruptData) return error.message;
    throw error;
  }
  return expected.endsWith(hash.digest('hex'))
    ? undefined
    : `${entry.name} does not match its hash in datapackage.json`;
}
