import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

// `npm start`: the main job on the example crawl, in a store of its own.

const OUT = 'example-output';
const DATASETS = 'domain-frequency,web-pages,web-graph,image-graph,domain-graph';

function fonds(...args: string[]): void {
  console.log(`\n$ fonds ${args.map((arg) => (/[\s*]/.test(arg) ? `'${arg}'` : arg)).join(' ')}`);
  const env = { ...process.env, FONDS_HOME: `${OUT}/home`, FONDS_ENDPOINT: undefined };
  const { status } = spawnSync(process.execPath, ['dist/fonds.js', ...args], { stdio: 'inherit', env });
  if (status !== 0) process.exit(status ?? 1);
}

rmSync(OUT, { recursive: true, force: true });
fonds('ingest', '-c', 'harbour', 'examples/crawl');
fonds('search', '-c', 'harbour', 'lighthouse keeper*', '--group', '--facet', 'year');
fonds('captures', '-c', 'harbour', 'harbour.example/tides');
fonds('derive', DATASETS, '-c', 'harbour', '--threshold', '0', '--out', `${OUT}/datasets`);
console.log(`\n${gunzipSync(readFileSync(`${OUT}/datasets/domain-frequency.csv.gz`))}`);
