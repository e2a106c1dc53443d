import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { fileSource } from '../lib/archive/sources.js';
import { readArchive } from '../lib/formats/records/reader.js';
import { CACHE, SHARED } from './measure.js';

/** A folder in the cache, which `make` fills the first time. */
export async function cached(name: string, make: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(CACHE, name);
  if (!existsSync(folder)) {
    const partial = `${folder}.partial`;
    rmSync(partial, { recursive: true, force: true });
    mkdirSync(partial);
    await make(partial);
    renameSync(partial, folder);
  }
  return folder;
}

export const filesIn = (folder: string): string[] =>
  readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));

const unexpected = () => {
  throw new Error('The pages are expected to be sound and seekable.');
};

/** The real pages, repeated under other hosts, dates and record ids: about 15 MB gzipped for each copy. */
export function pagesCorpus(copies: number): Promise<string> {
  return cached(`pages-${copies}`, async (folder) => {
    for (const [number, path] of filesIn(join(SHARED, 'data/web/pages')).entries()) {
      const records: { head: string; block: Buffer }[] = [];
      for await (const { head, block } of readArchive(fileSource(path), {
        report: unexpected,
        scratch: unexpected,
        keepCopy: unexpected,
      })) {
        records.push({ head: head.bytes.toString('latin1'), block: Buffer.from(block.bytes) });
      }
      for (let copy = 0; copy < copies; copy++) {
        const members = records.map(({ head, block }) => {
          const changed = head
            .replace(/(Target-URI: https?:\/\/)/, `$1copy${copy}.`)
            .replace(/(WARC-Date: )\d{4}/, `$1${1940 + copy}`)
            .replace(/(urn:uuid:)\w{4}/, `$1${String(copy).padStart(4, '0')}`);
          return gzipSync(Buffer.concat([Buffer.from(changed, 'latin1'), block, Buffer.from('\r\n\r\n')]));
        });
        writeFileSync(join(folder, `pages-${copy}-${number}.warc.gz`), Buffer.concat(members));
      }
    }
  });
}
