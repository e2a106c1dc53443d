import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { CONTENT_CATEGORIES, CONTENT_INFORMATION_TYPES } from '../../lib/packages/validation/eark/vocabularies.js';
import { earkOf, PREMIS, writeFiles } from '../support/containers.js';
import { fonds, sharedData, tempFolder } from '../support/fonds.js';

const home = tempFolder();
beforeAll(async () => {
  expect((await fonds(['reference', 'install', '--from', sharedData('reference/xsd'), '--home', home])).code).toBe(0);
});

function unpacked(archive: string) {
  const folder = tempFolder();
  execFileSync('tar', ['-xf', sharedData(archive), '-C', folder]);
  return folder;
}

async function validate(...paths: string[]) {
  const { stdout, stderr } = await fonds(['package', 'validate', '--json', '--home', home, ...paths]);
  expect(stderr).not.toMatch(/error/i);
  const reports = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(reports.map(({ path }) => path)).toEqual(paths);
  return reports;
}

const LINE_ENDINGS = 'line endings have changed';

/** Packages that the corpus calls valid, and what is wrong with them all the same. */
const KNOWN_DISAGREEMENTS = {
  // The corpus's files were converted from CRLF after their sizes and checksums were recorded.
  'corpus/CSIP/CSIP41/valid/valid_IP_with_SHOULD_MAY_1_rep': LINE_ENDINGS,
  'corpus/CSIP/CSIP56/valid/valid_IP_with_SHOULD_MAY_1_rep': LINE_ENDINGS,
  'corpus/CSIP/CSIP69/valid/minimal_IP_with_1_representation': LINE_ENDINGS,
  'corpus/CSIP/CSIP71/valid/minimal_IP_with_1_representation': LINE_ENDINGS,
  // An empty href is not the location of the metadata.
  'corpus/CSIP/CSIP24/valid/IP_18000_CSIP24_2': 'empty xlink:href',
};

describe('the E-ARK test corpus', () => {
  it('raises each requirement exactly where its verdict says, but for five packages', async () => {
    const folder = unpacked('eark/corpus.tar.xz');
    const [, ...rows] = readFileSync(sharedData('eark/verdicts.tsv'), 'utf8')
      .trim()
      .split(/\r?\n/)
      .map((line) => line.split('\t'));
    const reports = await validate(...rows.map(([path]) => join(folder, path)));
    const misses = rows.flatMap(([path, requirement, , , , , , audited], index) => {
      const raised = reports[index].findings.find(({ rule }) => rule === requirement);
      return Boolean(raised) === (audited === 'invalid') ? [] : [[path, raised?.message]];
    });
    expect(Object.fromEntries(misses)).toEqual(
      Object.fromEntries(
        Object.entries(KNOWN_DISAGREEMENTS).map(([path, cause]) => [path, expect.stringContaining(cause)]),
      ),
    );
    expect(1 - misses.length / rows.length).toBeGreaterThanOrEqual(0.98);
  });

  it.each([
    ['ContentCategory', CONTENT_CATEGORIES],
    ['ContentInformationType', CONTENT_INFORMATION_TYPES],
  ])('knows every term of the vocabulary %s', (name, known) => {
    const published = readFileSync(sharedData(`reference/eark/CSIPVocabulary${name}.xml`), 'utf8');
    const terms = [...published.matchAll(/<Term[^>]*>([^<]+)/g)].map(([, term]) => term.trim());
    expect(terms.length).toBeGreaterThan(10);
    expect(known).toEqual(expect.arrayContaining(terms));
  });
});

describe('installed XSDs', () => {
  it('are applied to METS and to the metadata that it refers to, in any encoding', async () => {
    const misordered = (mets) => mets.replace('<name>Town hall</name>', '<note/>\n<name>Town hall</name>');
    const sound = earkOf();
    const packages = [
      { ...sound, 'METS.xml': Buffer.from(`\ufeff${sound['METS.xml']}`.replace('UTF-8', 'UTF-16'), 'utf16le') },
      earkOf({ inner: misordered }),
      earkOf({ premis: PREMIS.replace('<eventType>creation</eventType>', '') }),
    ];
    const reports = await validate(...packages.map((files) => writeFiles(join(tempFolder(), 'pack'), files)));
    for (const { checks } of reports) expect(checks).toContainEqual({ name: 'xsd', ran: true });
    expect(reports.map(({ findings }) => findings.filter(({ level }) => level !== 'info'))).toMatchObject([
      [],
      [
        {
          rule: 'FONDS-XSD',
          level: 'error',
          file: 'representations/one/METS.xml',
          message: expect.stringMatching(/^Line 7 /),
        },
      ],
      [{ rule: 'FONDS-XSD', level: 'warning', file: 'metadata/preservation/premis.xml' }],
    ]);
  });
});

describe('the BagIt conformance suite', () => {
  const folder = unpacked('bagit/conformance.tar.xz');
  const within = (paths: string[]) =>
    paths.flatMap((path) => readdirSync(join(folder, path)).map((name) => join(path, name)));
  const bags = within(within(within([''])));

  it.each<[string, (bag: string, out: string) => string[]]>([
    ['folders', undefined],
    ['pax tar files', (bag, out) => ['tar', '--format=pax', '-cf', out, bag]],
    ['gzipped GNU tar files', (bag, out) => ['tar', '--format=gnu', '-czf', out, '-C', bag, '.']],
  ])('agrees on every bag, as %s', async (_, pack) => {
    const out = tempFolder();
    const paths = bags.map((bag, index) => {
      if (!pack) return join(folder, bag);
      const [program, ...args] = pack(bag.split('/')[2], join(out, `${index}`));
      execFileSync(program, args, { cwd: join(folder, bag, '..') });
      return join(out, `${index}`);
    });
    const reports = await validate(...paths);
    expect(bags.length).toBe(46);
    for (const [index, bag] of bags.entries()) {
      const { kind, valid, counts } = reports[index];
      expect([kind, valid], bag).toEqual(['BagIt', !bag.includes('/invalid/')]);
      if (bag.includes('/warning/')) expect(counts.warning, bag).toBeGreaterThan(0);
    }
  });
});
