import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { extractDocument } from '../../lib/extraction/extractor.js';
import { bufferBody } from '../../lib/formats/bytes.js';
import { sniffType } from '../../lib/formats/sniff.js';
import { fonds, sharedData, tempFolder } from '../support/fonds.js';

const folder = tempFolder();
execFileSync('tar', ['-xf', sharedData('formats/samples.tar.xz'), '-C', folder]);
const samples = readdirSync(folder, { recursive: true }).map(String);
const loremIpsum = samples.filter((path) => /^lorem-ipsum.*\.(?!png|jpg)\w+$/.test(basename(path)));
const wordsOf = (text: string) => new Set(text.toLowerCase().match(/\p{L}+/gu));

async function extract(path: string) {
  const bytes = readFileSync(join(folder, path));
  return extractDocument(bufferBody(bytes), await sniffType(bytes));
}

describe('the sample documents', () => {
  const words = wordsOf(readFileSync(join(folder, 'variations/lorem-ipsum.txt'), 'utf8'));

  it.each(loremIpsum.filter((path) => !/\.(?:txt|htm)$/.test(path)))(
    '%s gives every word of the text',
    async (path) => {
      const found = wordsOf((await extract(path)).text);
      expect([...words].filter((word) => !found.has(word))).toEqual([]);
    },
  );

  it.each([
    ['NEWSSLID.DOC', 'Introduction to NEWS'],
    ['Reviews.xls', 'Composer'],
    ['ecdl paris.ppt', 'Joint Information Systems Committee'],
    ['ecdl+paris2001.ppt', 'Joint Information Systems Committee'],
    ['.ods', 'example spreadsheet'],
    ['.odp', 'example Impress file'],
    ['simple-password-nocopy.pdf', 'simple document'],
  ])('%s gives its text', async (name, text) => {
    expect((await extract(samples.find((path) => path.endsWith(name)))).text).toContain(text);
  });

  it('are found by their words once ingested as a package', async () => {
    const options = ['-c', 'samples', '--home', tempFolder()];
    const tar = join(tempFolder(), 'samples.tar');
    execFileSync('tar', ['-cf', tar, '-C', folder, '.']);
    const ingested = await fonds(['ingest', tar, ...options]);
    expect(ingested.stderr).toMatch(/simple-open-password\.pdf: it is encrypted/);
    const { hits } = (
      await fonds(['search', 'consectetur adipiscing neighboring', '--limit', '50', '--json', ...options])
    ).json();
    const found = hits.map(({ url }) => decodeURIComponent(url));
    expect(loremIpsum.length).toBe(16);
    for (const path of loremIpsum)
      expect(
        found.some((url) => url.endsWith(path)),
        path,
      ).toBe(true);
  });
});
