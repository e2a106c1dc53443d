import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type PackageFile, packed } from '../lib/packages/writing/files.js';
import { cached } from './corpus.js';
import { FONDS, type Measured, measure, report, SHARED, scratch } from './measure.js';

const DOCUMENTS = 1000;
const TYPES = {
  PDF: /\.pdf$/i,
  office: /\.(?:docx?|xls|ppt|od[tsp]|rtf)$/i,
  HTML: /\.html?$/i,
  images: /\.(?:png|jpg|tif|jp2)$/i,
};
/** Of the number of files. */
const MIX = { PDF: 0.4, office: 0.3, HTML: 0.2, images: 0.1 };

const member = (path: string, bytes: Buffer): PackageFile => ({
  path,
  size: bytes.length,
  modified: 1.6e12,
  sha256: '',
  mime: '',
  stream: () => [bytes],
});

/** The sample files of each type, repeated in turn. */
async function documentTar(folder: string, shares: Partial<typeof MIX>): Promise<string> {
  const samples = await cached('format-samples', async (into) => {
    spawnSync('tar', ['-xJf', join(SHARED, 'data/formats/samples.tar.xz'), '-C', into]);
  });
  const paths = readdirSync(samples, { recursive: true }).map(String).sort();
  const files = Object.entries(shares).flatMap(([type, share]) => {
    const ofType = paths.filter((path) => TYPES[type as keyof typeof TYPES].test(path));
    return Array.from({ length: DOCUMENTS * share }, (_, number) => {
      const path = ofType[number % ofType.length] as string;
      return member(`${number}/${path.split('/').at(-1)}`, readFileSync(join(samples, path)));
    });
  });
  const tar = join(folder, 'documents.tar');
  await writeFile(tar, packed('tar', 'documents', files));
  return tar;
}

/** Into a new store, on two workers. `reference` installs the PRONOM signatures and the schemas first. */
function ingest(path: string, reference = true): Measured {
  const home = mkdtempSync(join(scratch, 'home-'));
  if (reference) measure([...FONDS, 'reference', 'install', '--from', join(SHARED, 'data/reference'), '--home', home]);
  const measured = measure([...FONDS, 'ingest', '-c', 'packages', '--home', home, '--package', '--workers', '2', path]);
  rmSync(home, { recursive: true });
  return measured;
}

async function documents(): Promise<void> {
  const mixes = { mixed: MIX, ...Object.fromEntries(Object.keys(TYPES).map((type) => [type, { [type]: 1 }])) };
  for (const [name, shares] of Object.entries(mixes)) {
    const tar = await documentTar(scratch, shares);
    const megabytes = readFileSync(tar).length / 1e6;
    const { wall, cpu } = ingest(tar);
    report(
      `${name}: ${DOCUMENTS} files, ${megabytes.toFixed(0)} MB`,
      megabytes / wall / 2,
      'MB/s a core, on 2 workers',
    );
    report(`${name}: by processor time`, megabytes / cpu, 'MB/s');
  }
}

async function manyFiles(): Promise<void> {
  const folder = await cached('package-of-200000', async (into) => {
    function* files() {
      for (let number = 0; number < 200_000; number++)
        yield member(
          `box ${Math.floor(number / 500)}/letter ${number}.txt`,
          Buffer.from(`Letter ${number} of the series.`),
        );
    }
    await writeFile(join(into, 'letters.tar'), packed('tar', 'letters', files()));
  });
  const { megabytes, wall } = ingest(join(folder, 'letters.tar'), false);
  report(`200,000 files, in ${wall.toFixed(0)} s: peak memory`, megabytes, 'MB', 1000);
}

async function largeFile(): Promise<void> {
  const folder = join(scratch, 'film');
  mkdirSync(folder);
  writeFileSync(join(folder, 'film.bin'), '');
  truncateSync(join(folder, 'film.bin'), 9e9);
  const { megabytes, wall } = ingest(folder);
  report(`a 9 GB file, in ${wall.toFixed(0)} s: peak memory`, megabytes, 'MB', 1000);
}

/** Ingest of packages: speed on documents, and memory at the extremes. FONDS_BENCH_PART picks one of the three. */
export default async function run(): Promise<void> {
  for (const [name, part] of Object.entries({ documents, 'many-files': manyFiles, 'large-file': largeFile }))
    if ((process.env.FONDS_BENCH_PART ?? name) === name) await part();
}
