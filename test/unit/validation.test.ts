import { hash, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bufferSource } from '../../lib/formats/bytes.js';
import { archiveTree } from '../../lib/packages/tree/archive.js';
import { bagInfoOf, openAndValidate, requireValid, validatePath } from '../../lib/packages/validation/validate.js';
import { bagOf, earkOf, type Files, PREMIS, tarOf, under, writeFiles, zipOf } from '../support/containers.js';
import { tempFile, tempFolder } from '../support/fonds.js';

const checkArchive = (bytes: Buffer, options = {}) =>
  openAndValidate(() => archiveTree(bufferSource(bytes), 'delivery'), options);
const check = (files: Files, options = {}) => checkArchive(tarOf(under('pack', files)), options);
const faultsOf = ({ findings }) =>
  [...new Set(findings.filter(({ level }) => level !== 'info').map(({ level, rule }) => `${level} ${rule}`))].sort();
const without = (files: Files, name: string) =>
  Object.fromEntries(Object.entries(files).filter(([key]) => key !== name));

function edited(files: Files, name: string, from: string | RegExp, to: string) {
  const changed = String(files[name]).replace(from, to);
  expect(changed).not.toBe(files[name]);
  return { ...files, [name]: changed };
}

const ODD_NAMES = Object.fromEntries(
  ['fail+ingest.txt', '100% #1 $@&.txt', 'file%0A1.txt', 'Icon\r', 'dot.', 'two\nlines', 'a b', 'a%20b', '.DS_Store']
    .concat('Smörgåsbord.txt'.normalize('NFD'))
    .map((name) => [name, name]),
);
const LETTER = 'representations/one/data/letter.txt';

describe('E-ARK validation', () => {
  it.each(['SIP', 'AIP', 'DIP'] as const)('passes a %s in every form, whatever its names', async (type) => {
    const files = under('pack', earkOf({ type, payload: ODD_NAMES }));
    const folder = writeFiles(tempFolder(), files);
    for (const path of [
      join(folder, 'pack'),
      folder,
      tempFile('other.zip', zipOf(files)),
      tempFile('a.tar', tarOf(files)),
    ]) {
      const report = await validatePath(path);
      expect([report.valid, report.kind, faultsOf(report)]).toEqual([true, type, []]);
    }
  });

  it('says which checks ran', async () => {
    const { checks } = await check(earkOf(), { checksums: false });
    expect(checks.filter(({ ran }) => ran).map(({ name }) => name)).toEqual([
      'safety',
      'structure',
      'CSIP',
      'SIP',
      'references',
    ]);
    expect(checks.find(({ name }) => name === 'xsd')).toMatchObject({
      ran: false,
      note: expect.stringMatching(/not installed/),
    });
    expect(checks.find(({ name }) => name === 'checksums').ran).toBe(false);
  });

  it.each<[string | RegExp, string, ...string[]]>([
    ['OBJID="pack"', 'OBJID="other"', 'warning CSIP1', 'warning CSIPSTR2'],
    ['TYPE="Mixed"', 'TYPE="Stuff"', 'error CSIP2'],
    ['TYPE="Mixed"', 'TYPE="Photographs - Print"', 'warning CSIP2'],
    ['TYPE="Mixed"', 'TYPE="OTHER"', 'error CSIP2', 'error CSIP3'],
    ['CREATEDATE="2024-05-17', 'CREATEDATE="2024-02-30', 'error CSIP7'],
    ['LASTMODDATE="2024', 'LASTMODDATE="2999', 'error CSIP8'],
    ['OAISPACKAGETYPE="SIP"', 'OAISPACKAGETYPE="DIP"', 'error SIP4'],
    ['<name>Packer</name>', '', 'error CSIP14'],
    [/<agent ROLE="CREATOR" TYPE="ORG.*/, '', 'error SIP15'],
    ['<name>Town hall</name>', '<name/>', 'error SIP18'],
    ['E-ARK-SIP-v2-2-0', 'Local', 'error SIP2'],
    ['MDTYPE="DC"', 'MDTYPE="Dublin"', 'error CSIP25'],
    ['CHECKSUMTYPE="SHA-256"', 'CHECKSUMTYPE="TIGER"', 'warning CSIP29'],
    ['ID="xsds-file"', 'ID="docs-file"', 'error CSIP67'],
    ['ID="xsds-file"', 'ID="1st"', 'error CSIP67'],
    ['ID="xsds-file"', 'ID="x" DMDID="events"', 'error CSIP75'],
    ['"documentation/readme.txt"', '"Documentation\\readme.txt"', 'error CSIP79'],
    ['"documentation/readme.txt"', '"../readme.txt"', 'error CSIP79', 'error FONDS-PATH', 'warning CSIP58'],
    ['"documentation/readme.txt"', '"https://example.org/readme.txt"', 'error CSIP79', 'warning CSIP58'],
    ['"documentation/readme.txt"', '"./documentation%2Freadme.txt"'],
    ['"documentation/readme.txt"', '"file://./documentation/readme.txt"'],
    [' DMDID="dc"', '', 'warning CSIP92'],
    ['<fptr FILEID="docs"/>', '', 'warning CSIP116', 'warning CSIP96'],
    ['LABEL="Representations/one"', 'LABEL="First"', 'error CSIP107'],
    ['title="rep"', 'title="none"', 'error CSIP108', 'warning CSIP104', 'warning CSIP119'],
    ['</mets>', '', 'error CSIPSTR4'],
    ['<mets ', '<!DOCTYPE mets [<!ENTITY x SYSTEM "documentation/readme.txt">]><mets ', 'error FONDS-ENTITY'],
  ])('judges a METS in which %s becomes %s', async (from, to, ...faults) => {
    expect(faultsOf(await check(edited(earkOf(), 'METS.xml', from, to)))).toEqual(faults);
  });

  it('reads a METS however it was saved, and with any prefixes', async () => {
    const files = earkOf();
    const mets = String(files['METS.xml']);
    for (const saved of [
      `\ufeff${mets.replaceAll('\n', '\r\n')}`,
      Buffer.from(`\ufeff${mets.replace('UTF-8', 'UTF-16')}`, 'utf16le'),
      mets
        .replace(/<(\/?)(?=[a-zA-Z])/g, '<$1m:')
        .replace('xmlns=', 'xmlns:m=')
        .replace(/csip(?=[:=])/g, 'c'),
      mets.replace(/CHECKSUM="\w+"/g, (checksum) => checksum.toUpperCase()),
    ])
      expect(faultsOf(await check({ ...files, 'METS.xml': saved }))).toEqual([]);
  });

  it('holds a package to the version that it is told', async () => {
    const files = edited(earkOf(), 'METS.xml', '<fptr FILEID="docs"/>', '');
    expect(faultsOf(await check(files, { version: '2.1.0' }))).toEqual(['error CSIP116', 'error CSIP96']);
    const relabelled = edited(earkOf(), 'METS.xml', 'LABEL="pack"', '');
    expect(faultsOf(await check(relabelled))).toEqual([]);
    expect(faultsOf(await check(relabelled, { version: '2.0.4' }))).toEqual(['error CSIP86']);
  });

  it("names a representation's file that is changed, missing or not listed", async () => {
    const changed = await check({ ...earkOf(), [LETTER]: 'Dear All\n' });
    expect(() => requireValid(changed)).toThrow(`CSIP71: ${LETTER}: Its checksum is`);
    const copiedAsText = await check({ ...earkOf(), [LETTER]: 'Dear all\r\n' });
    expect(copiedAsText.findings[0]).toMatchObject({
      rule: 'CSIP69',
      message: expect.stringContaining('line endings'),
    });
    expect((await check(without(earkOf(), LETTER))).findings[0]).toMatchObject({ rule: 'CSIP79', file: LETTER });
    expect(faultsOf(await check({ ...earkOf(), [`${LETTER}.bak`]: 'x' }))).toEqual(['warning CSIP58']);
  });

  it.each([
    ['Adler-32', '11e60398'],
    ['CRC32', 'ADAAC02E'],
    ['MD5', hash('md5', 'Wikipedia')],
  ])('verifies %s', async (type, checksum) => {
    const inner = (mets) => mets.replace(/CHECKSUM=.*SHA-256"/, `CHECKSUM="${checksum}" CHECKSUMTYPE="${type}"`);
    expect(faultsOf(await check(earkOf({ payload: { a: 'Wikipedia' }, inner })))).toEqual([]);
    expect(faultsOf(await check(earkOf({ payload: { a: 'Wikipedio' }, inner })))).toEqual(['error CSIP71']);
  });

  it('wants one root folder, and a METS.xml spelt so', async () => {
    expect(faultsOf(await checkArchive(zipOf(earkOf())))).toEqual(['error CSIPSTR1']);
    const { 'METS.xml': mets, ...others } = earkOf();
    expect((await check({ ...others, 'mets.xml': mets })).findings[0].message).toContain('not mets.xml');
  });

  it("checks an AIP's provenance", async () => {
    const aip = (premis: string) => check(earkOf({ type: 'AIP', premis })).then(faultsOf);
    expect(await aip(PREMIS.replace(/<linkingAgentIdentifier>.*Identifier>/, ''))).toEqual(['error AIP16']);
    expect(await aip(PREMIS.replace(/<agent>.*/, ''))).toEqual(['error AIP18']);
    expect(await aip('<premis>')).toEqual(['error FONDS-XML']);
    const unmapped = edited(earkOf({ type: 'AIP' }), 'METS.xml', /<mptr.*?>/, '<fptr FILEID="rep"/>');
    expect(faultsOf(await check(unmapped))).toEqual(['error AIP3', 'error CSIP109', 'warning CSIP105']);
  });

  it('lists only so many findings of a rule, and counts all', async () => {
    const payload = Object.fromEntries(Array.from({ length: 150 }, (_, index) => [index, '']));
    const report = await check(earkOf({ payload, inner: (mets) => mets.replaceAll(' SIZE="0"', '') }));
    expect([report.counts.error, report.findings.filter(({ rule }) => rule === 'CSIP69').length]).toEqual([150, 101]);
  });
});

describe('bag validation', () => {
  const bag = bagOf({ 'a.txt': 'one', 'b/c.txt': 'two' });
  const MANIFEST = 'manifest-sha256.txt';

  it('passes odd names, escaped as version 1.0 asks or left as earlier writers did', async () => {
    expect(faultsOf(await check(bagOf(ODD_NAMES)))).toEqual([]);
    const early = await check(bagOf(without(ODD_NAMES, 'two\nlines'), '0.97'));
    expect([early.valid, early.version, faultsOf(early)]).toEqual([true, '0.97', ['warning BAGIT-6.1.1']]);
  });

  it('passes a name that a file system has decomposed', async () => {
    const { 'data/Smörgåsbord': content, ...others } = bagOf({ Smörgåsbord: 'x' });
    const report = await check({ ...others, ['data/Smörgåsbord'.normalize('NFD')]: content });
    expect([report.valid, faultsOf(report)]).toEqual([true, ['warning BAGIT-6.1.1']]);
  });

  it.each(['utf8', 'latin1'] as const)('finds a Latin-1 name in a ZIP by a manifest in %s', async (encoding) => {
    const members = Object.entries(under('bag', bagOf({ Thérèse: 'x' }))).map(([name, content]) => ({
      name: Buffer.from(name, 'latin1'),
      content: Buffer.from(content as string, encoding),
    }));
    expect((await checkArchive(zipOf(members))).valid).toBe(true);
  });

  it('reads a manifest however it was saved', async () => {
    const text = String(bag[MANIFEST]);
    for (const saved of [
      `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`,
      text.replaceAll('\n', '\r').replaceAll('  ', '\t').trimEnd(),
      text.replace(/^\w+/gm, (checksum) => checksum.toUpperCase()),
      Buffer.from(`\ufeff${text}`, 'utf16le'),
    ])
      expect(faultsOf(await check({ ...bag, [MANIFEST]: saved }))).toEqual([]);
  });

  it.each<[string, Files, string, string]>([
    ['a changed file', { ...bag, 'data/a.txt': 'One' }, 'BAGIT-3', 'data/a.txt'],
    ['a missing file', without(bag, 'data/a.txt'), 'BAGIT-3', 'data/a.txt'],
    ['an extra file', { ...bag, 'data/d': '' }, 'BAGIT-3', 'data/d'],
    ['a name in other case', { ...without(bag, 'data/a.txt'), 'data/A.txt': 'one' }, 'BAGIT-3', 'data/A.txt'],
    ['no declaration', without(bag, 'bagit.txt'), 'BAGIT-2.1.1', 'bagit.txt'],
    ['no manifest', without(bag, MANIFEST), 'BAGIT-2.1.3', '.'],
    ['a wrong Payload-Oxum', { ...bag, 'bag-info.txt': 'payload-oxum: 7.2' }, 'BAGIT-2.2.2', 'bag-info.txt'],
    ['an unlisted fetch', { ...bag, 'fetch.txt': 'https://example.org/z - data/z' }, 'BAGIT-2.2.3', 'data/z'],
    [
      'no checksum that can be verified',
      { ...without(bag, MANIFEST), 'manifest-x.txt': bag[MANIFEST] },
      'BAGIT-2.4',
      '.',
    ],
  ])('fails on %s', async (_, files, rule, file) => {
    expect((await check(files)).findings.filter(({ level }) => level === 'error')).toMatchObject([{ rule, file }]);
  });

  it.each(['../a', 'data/../../a', '/a', '~/a', '~root/a', 'C:\\a', '\\\\host\\a', '%HomeDrive%\\a'])(
    'refuses the listed path %s',
    async (path) => {
      for (const list of [
        { [MANIFEST]: `${bag[MANIFEST]}00 ${path}` },
        { 'fetch.txt': `https://example.org/ - ${path}` },
      ])
        expect(faultsOf(await check({ ...bag, ...list }))).toEqual(['error BAGIT-5.1']);
    },
  );

  it('gives the fields of bag-info.txt', async () => {
    const tree = await archiveTree(
      bufferSource(tarOf({ ...bag, 'bag-info.txt': 'Note: one: 1\r\n  two\r\nNote : 3' })),
      '',
    );
    expect(await bagInfoOf(tree)).toEqual([
      { label: 'Note', value: 'one: 1 two' },
      { label: 'Note', value: '3' },
    ]);
  });

  it('finds the same faults on threads, in a folder and in a tar', async () => {
    const small = Object.fromEntries(Array.from({ length: 1500 }, (_, index) => [index, `${index}`]));
    const large = Buffer.alloc(24e6, randomBytes(1001));
    const files = { ...bagOf({ ...small, large }), 'data/77': 'changed' };
    files['manifest-md5.txt'] = Object.entries({ ...small, large: 'other' })
      .map(([name, content]) => `${hash('md5', content)} data/${name}`)
      .join('\n');
    for (const path of [writeFiles(tempFolder(), files), tempFile('bag.tar', tarOf(files))])
      for (const threads of [1, 3]) {
        const { findings } = await validatePath(path, { threads });
        expect(findings.map(({ file }) => file)).toEqual(['data/77', 'data/77', 'data/large']);
      }
  });

  it('reports a package that is unsafe or not there as invalid', async () => {
    expect(await check({ ...bag, '../../x': '' })).toMatchObject({ valid: false, findings: [{ rule: 'FONDS-PATH' }] });
    expect(await validatePath(join(tempFolder(), 'none'))).toMatchObject({
      valid: false,
      findings: [{ rule: 'FONDS-READ' }],
    });
  });
});
