import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { AWKWARD, deposit, dipOf, filesBelow, filesOfFolder, finished, folderOf, sipOf } from '../support/deposits.js';
import { bytesOf, fonds, openStore, sharedData, tempFile, tempFolder } from '../support/fonds.js';

const collection = 'written';
const DATA = 'representations/rep1/data/';
const schemas = tempFolder();
const packages: Record<string, string> = {};
const roots: Record<string, string> = {};
let files: typeof AWKWARD;
let store: Awaited<ReturnType<typeof openStore>>;
let named: { collection: string; package: string };

/** With programs that are not ours. */
function unpacked(path: string) {
  const folder = tempFolder();
  if (path.endsWith('.tar')) execFileSync('tar', ['-xf', path, '-C', folder], { stdio: 'pipe' });
  else execFileSync('unzip', ['-q', '-^', path, '-d', folder], { env: { ...process.env, LC_ALL: 'C.UTF-8' } });
  return join(folder, readdirSync(folder)[0]);
}

beforeAll(async () => {
  for (const name of readdirSync(sharedData('reference/xsd')))
    copyFileSync(sharedData(`reference/xsd/${name}`), join(schemas, name));
  const imports = {
    'http://www.w3.org/1999/xlink': 'xlink.xsd',
    'http://www.loc.gov/METS/': 'mets.xsd',
    'https://DILCIS.eu/XML/METS/CSIPExtensionMETS': 'DILCISExtensionMETS.xsd',
    'http://www.loc.gov/premis/v3': 'premis-v3-0.xsd',
  };
  const lines = Object.entries(imports).map(
    ([namespace, file]) => `<import namespace="${namespace}" schemaLocation="${file}"/>`,
  );
  writeFileSync(
    join(schemas, 'all.xsd'),
    `<schema xmlns="http://www.w3.org/2001/XMLSchema">${lines.join('')}</schema>`,
  );

  const sample = (name: string) =>
    execFileSync('tar', ['-xJOf', sharedData('formats/samples.tar.xz'), '--wildcards', `*/${name}`]).toString('latin1');
  files = { ...AWKWARD, 'page.png': sample('lorem-ipsum.im.png'), 'text.pdf': sample('lorem-ipsum.oo3.2.export.pdf') };
  const folder = folderOf(
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path, Buffer.from(text, 'latin1')])),
  );
  store = await openStore();
  const { client, home } = store;
  await fonds(['reference', 'install', '--from', sharedData('reference'), '--home', home]);
  await client.call('createCollection', { name: collection });
  await client.call('setPackageSettings', {
    collection,
    migrations: [
      {
        name: 'pdfa',
        from: ['application/pdf'],
        to: ['application/pdf'],
        tool: 'ghostscript',
        operation: 'pdfa',
        required: true,
      },
      { name: 'tiff', from: ['image/*'], to: ['image/tiff'], tool: 'imagemagick', operation: 'tiff', required: true },
    ],
  });
  const options = [
    '--parent',
    'F/1 #2',
    '--child',
    'F/3',
    '--creator',
    'A & B',
    '--agreement',
    '7',
    '--category',
    'Minutes',
  ];
  packages['SIP as ZIP'] = await sipOf(folder, 'sip.zip', ...options);
  packages['SIP as tar'] = await sipOf(folder, 'sip.tar');
  ({ named } = await deposit(client, collection, packages['SIP as ZIP']));
  await finished(client, client.call('correctPackage', { ...named, description: { title: 'Corrected' } }));
  for (const version of [1, 2])
    packages[`AIP ${version}`] = tempFile(
      'aip.tar',
      await bytesOf(await client.call('packageContent', { ...named, version })),
    );
  for (const format of ['zip', 'tar'])
    packages[`DIP as ${format}`] = tempFile(
      `dip.${format}`,
      await dipOf(client, { collection, packages: [named.package], format }),
    );
  for (const [name, path] of Object.entries(packages)) roots[name] = unpacked(path);
});

test('every package passes the validator with its schemas, packed and unpacked', async () => {
  const paths = [...Object.values(packages), ...Object.values(roots)];
  const { stdout } = await fonds(['package', 'validate', '--json', '--home', store.home, ...paths]);
  const reports = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(reports).toHaveLength(12);
  for (const { path, findings, checks } of reports) {
    expect(
      findings.filter(({ level }) => level === 'error'),
      path,
    ).toEqual([]);
    expect(
      checks.filter(({ ran }) => !ran),
      path,
    ).toEqual([]);
  }
});

test('every METS and PREMIS file passes xmllint', () => {
  const written = Object.values(roots).flatMap((root) =>
    execFileSync('find', [root, '-name', 'METS.xml', '-o', '-name', 'premis*.xml'], { encoding: 'utf8' })
      .trim()
      .split('\n'),
  );
  expect(written.length).toBeGreaterThan(30);
  execFileSync('xmllint', ['--noout', '--nonet', '--schema', join(schemas, 'all.xsd'), ...written], { stdio: 'pipe' });
});

test('tar gives back the folder, name for name and byte for byte, and so does unzip for names in UTF-8', () => {
  for (const name of ['SIP as tar', 'DIP as tar'])
    expect(filesBelow(DATA, filesOfFolder(roots[name])), name).toEqual(files);
  expect(filesBelow(`representations/submission/data/${DATA}`, filesOfFolder(roots['AIP 2']))).toEqual(files);
  const inUtf8 = Object.fromEntries(Object.entries(files).filter(([path]) => !/\xe9[r/]/.test(path)));
  for (const name of ['SIP as ZIP', 'DIP as zip'])
    expect(filesBelow(DATA, filesOfFolder(roots[name])), name).toMatchObject(inUtf8);
});

test("the receipt's checksums pass sha256sum", async () => {
  const list = tempFile('checksums', await bytesOf(await store.client.call('packageChecksums', named)));
  const checked = execFileSync('sha256sum', ['--check', '--strict', list], {
    cwd: join(roots['AIP 1'], 'representations/submission/data'),
  });
  expect(checked.toString().match(/: OK$/gm).length).toBeGreaterThan(14);
});

test('Ghostscript and ImageMagick make the copies, which are identified', async () => {
  const copies = async (representation: string) =>
    (await store.client.call('listPackageFiles', { ...named, representation })).entries;
  expect(await copies('pdfa')).toMatchObject([
    { path: `${DATA}text.pdf.pdf`, format: { name: expect.stringContaining('PDF/A') } },
  ]);
  expect(await copies('tiff')).toMatchObject([{ item: { mime: 'image/tiff' } }]);
  expect(readFileSync(join(roots['AIP 1'], 'metadata/preservation/premis.xml'), 'utf8')).toMatch(
    /<agentName>ghostscript/,
  );
});
