import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bufferSource } from '../../lib/formats/bytes.js';
import { collect } from '../../lib/formats/streams.js';
import { TAR_END, tarEntries, tarHeader } from '../../lib/formats/tar.js';
import { FileObjects } from '../../lib/hosts/local/file-objects.js';
import { archiveTree } from '../../lib/packages/tree/archive.js';
import { objectTree, pathTree } from '../../lib/packages/tree/open.js';
import { tarOf, under, writeFiles, zipOf } from '../support/containers.js';
import { tempFolder } from '../support/fonds.js';

const open = (bytes: Buffer, options?) => archiveTree(bufferSource(bytes), 'delivery', options);
const contentsOf = async (tree) =>
  Object.fromEntries(
    await Promise.all([...tree.files].map(async ([path, file]) => [path, String(await buffer(file.stream()))])),
  );

const FILES = {
  'Smörgåsbord.txt': 'composed',
  ['Smörgåsbord.txt'.normalize('NFD')]: 'decomposed',
  'a/100% #1+2 $@.txt': 'signs',
  'a/ends in a dot.': 'dot',
  'a/Icon\r': '',
  [`${'long/'.repeat(40)}name`]: 'deep',
};
const WITH_EMPTY = under('box', { ...FILES, 'empty/': '' });
const LATIN_1 = Buffer.from('box/Thérèse/é.txt', 'latin1');

describe('a package tree', () => {
  it.each([
    ['folder', () => pathTree(join(writeFiles(tempFolder(), WITH_EMPTY), 'box'))],
    ['zip', () => open(zipOf(WITH_EMPTY))],
    ['tar', () => open(tarOf(WITH_EMPTY))],
    ['tar.gz', () => open(gzipSync(tarOf(WITH_EMPTY)))],
  ])('keeps names and empty folders from a %s', async (form, make) => {
    const tree = await make();
    expect(tree).toMatchObject({ form, root: 'box' });
    expect(await contentsOf(tree)).toEqual(FILES);
    expect(tree.folders.has('empty')).toBe(true);
    tree.close();
  });

  it('reads a prefix of objects', async () => {
    const objects = new FileObjects(tempFolder(), false);
    for (const key of ['box/a/b.txt', 'boxes/other']) await objects.put(`staging/${key}`, Buffer.from(key));
    const tree = await objectTree(objects, 'staging/box/');
    expect([tree.root, await contentsOf(tree)]).toEqual(['box', { 'a/b.txt': 'box/a/b.txt' }]);
  });

  it('keeps the bytes of a name that is not UTF-8', async () => {
    const trees = [await open(tarOf([{ name: LATIN_1 }])), await open(zipOf([{ name: LATIN_1, mode: 0o100644 }]))];
    if (process.platform === 'linux') {
      const folder = tempFolder();
      const path = Buffer.concat([Buffer.from(`${folder}/`), LATIN_1]);
      mkdirSync(path.subarray(0, path.lastIndexOf('/')), { recursive: true });
      writeFileSync(path, '');
      trees.push(await pathTree(join(folder, 'box')));
    }
    for (const tree of trees) {
      expect(await contentsOf(tree)).toEqual({ 'Thérèse/é.txt': '' });
      expect(tree.files.get('Thérèse/é.txt').rawPath).toEqual(LATIN_1.subarray(4));
      expect(tree.folders.get('Thérèse').rawPath).toEqual(LATIN_1.subarray(4, 11));
    }
  });

  it("reads a Windows ZIP's code page and backslashes, but leaves a Unix name's backslash", async () => {
    const tree = await open(zipOf([{ name: Buffer.from('a\\caf\x82', 'latin1') }, { name: 'b\\c', mode: 0o100644 }]));
    expect([...tree.files.keys()]).toEqual(['a/café', 'b\\c']);
  });

  it("finds the root folder behind ./ and beside a desktop's litter", async () => {
    const tree = await open(tarOf({ './': '', './box/a': '1', './__MACOSX/box/._a': '2' }));
    expect(tree).toMatchObject({ root: 'box', litter: ['__MACOSX'], beside: [{ path: '__MACOSX/box/._a' }] });
    expect((await open(zipOf({ 'box/a': '', b: '' }))).root).toBeUndefined();
  });

  it.each(['../x', 'box/../../x', '/x', 'C:/x', 'box/..\\..\\x'])('refuses the path %s', async (name) => {
    for (const pack of [tarOf, zipOf]) await expect(open(pack({ [name]: '' }))).rejects.toThrow(`FONDS-PATH: ${name}`);
  });

  it('refuses links', async () => {
    const folder = writeFiles(tempFolder(), { a: '' });
    symlinkSync('a', join(folder, 'link'));
    await expect(pathTree(folder)).rejects.toThrow('FONDS-LINK: link');
    await expect(open(zipOf([{ name: 'link', content: 'a', mode: 0o120777 }]))).rejects.toThrow('FONDS-LINK: link');
    for (const flag of '12') {
      // The name and the type trade a byte, which leaves the checksum right.
      const tar = tarOf({ [`link${flag}`]: '' });
      [tar[4], tar[156]] = [tar[156], tar[4]];
      await expect(open(tar)).rejects.toThrow('FONDS-LINK: link0');
    }
  });

  it('refuses entries that would hide one another', async () => {
    await expect(open(tarOf({ a: '1', './a': '2' }))).rejects.toThrow('FONDS-DUPLICATE: a');
    await expect(open(zipOf({ a: '1', 'a/b': '2' }))).rejects.toThrow('FONDS-DUPLICATE: a');
  });

  it('refuses what expands too far, and stops an entry that lies about its size', async () => {
    await expect(open(zipOf([{ name: 'a', size: 2 ** 31 }]))).rejects.toThrow('FONDS-LIMIT: delivery');
    const tree = await open(zipOf([{ name: 'a', content: Buffer.alloc(1e6), size: 10 }]));
    await expect(contentsOf(tree)).rejects.toThrow('a ');
  });

  it('says what is wrong with an archive that cannot be read whole', async () => {
    const tar = tarOf({ a: 'x'.repeat(2000), b: 'y' });
    const scratchFolder = tempFolder();
    for (const [bytes, cause] of [
      [Buffer.alloc(0), 'empty'],
      [Buffer.from('hello'), 'not a ZIP, tar or gzipped tar'],
      [tar.subarray(0, 1500), 'cut short'],
      [tar.subarray(0, 2560), 'cut short'],
      [Buffer.from(tar).fill(1, 2560, 2600), 'header at byte 2560 is damaged'],
      [Buffer.concat([tar, tar]), 'goes on after its end'],
      [gzipSync(tar).subarray(0, -6), 'damaged'],
      [zipOf({ a: 'x' }).subarray(0, -10), 'not a readable ZIP'],
      [zipOf([{ name: 'a', flags: 1, content: 'x' }]), 'encrypted'],
    ] as const)
      await expect(open(bytes, { scratchFolder })).rejects.toThrow(new RegExp(`^FONDS-ARCHIVE: .*${cause}`));
    expect(readdirSync(scratchFolder)).toEqual([]);
  });
});

describe('tar headers', () => {
  it('carry any name, size and time', () =>
    fc.assert(
      fc.asyncProperty(
        fc.uint8Array({ min: 48, minLength: 1, maxLength: 1100, size: 'max' }),
        fc.constantFrom(0, 1, 512, 8 ** 11 - 1, 8 ** 11, 9e9),
        fc.integer({ min: -4e9, max: 1e10 }),
        async (bytes, size, seconds) => {
          const entry = { name: Buffer.from(bytes), size, modified: seconds * 1000 };
          const header = tarHeader(entry);
          const source = {
            size: header.length + Math.ceil(size / 512) * 512 + TAR_END.length,
            read: async (at, length) =>
              at < header.length ? header.subarray(at, at + length) : Buffer.alloc(Math.min(length, source.size - at)),
          };
          expect(await collect(tarEntries(source))).toEqual([
            { rawName: entry.name, type: 'file', size, modified: entry.modified, offset: header.length },
          ]);
        },
      ),
    ));
});
