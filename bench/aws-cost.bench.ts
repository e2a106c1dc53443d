import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesIn, pagesCorpus } from './corpus.js';
import { report, scratch } from './measure.js';

/** US dollars, as docs/cost.md lists them. */
const PRICES = {
  lambdaSecond: 0.0000133334 * (1769 / 1024),
  fargateSecond: (0.04048 + 4 * 0.004445) / 3600,
  objectRead: 0.0004 / 1000,
  objectWrite: 0.005 / 1000,
  rowRead: 0.125 / 1e6,
  writeUnit: 0.625 / 1e6,
};

interface Used {
  cpu: number;
  transitions: number;
  shards: number;
  objectReads: number;
  objectWrites: number;
  rowReads: number;
  writeUnits: number;
  rowBytes: number;
}

interface Measurement extends Record<'ingest' | 'derive' | 'upkeep', Used> {
  bytes: number;
  files: number;
  captures: number;
  indexBytes: number;
}

function print({ bytes, files, captures, indexBytes, ...jobs }: Measurement): void {
  const gigabytes = bytes / 1e9;
  console.log(`  ${files} files, ${Math.round(bytes / 1e6)} MB gzipped, ${captures} captures`);
  for (const [name, used] of Object.entries(jobs)) console.log(`  ${name}: ${JSON.stringify(used)}`);
  for (const name of ['ingest', 'derive'] as const) {
    const seconds = jobs[name].cpu / gigabytes;
    report(`${name}: CPU`, seconds, 's/GB');
    report(
      `${name}: that CPU on Lambda`,
      seconds * 1000 * PRICES.lambdaSecond,
      '$/TB',
      name === 'derive' ? 1 : undefined,
    );
    report(`${name}: that CPU on Fargate`, seconds * 1000 * PRICES.fargateSecond, '$/TB');
  }
  report('ingest: write units', jobs.ingest.writeUnits / captures, 'a capture');
  report('ingest: rows', jobs.ingest.rowBytes / captures, 'bytes a capture');
  report('ingest: search index', indexBytes, 'bytes a capture');
  const { objectReads, objectWrites, rowReads, writeUnits } = jobs.upkeep;
  const minute =
    objectReads * PRICES.objectRead +
    objectWrites * PRICES.objectWrite +
    rowReads * PRICES.rowRead +
    writeUnits * PRICES.writeUnit;
  report("upkeep's requests", minute * 60 * 730, '$/month');
}

/** What the AWS code uses for an ingest and for five datasets, counted on the rig. Needs what `npm run test:aws` does. */
export default async function run(): Promise<void> {
  const output = join(scratch, 'aws-cost.json');
  const files = filesIn(await pagesCorpus(4));
  execFileSync('bash', ['test/aws/run.sh', '--measure', output, ...files], { stdio: ['ignore', 'ignore', 'inherit'] });
  print(JSON.parse(readFileSync(output, 'utf8')));
}
