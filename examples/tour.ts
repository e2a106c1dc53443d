import { spawn, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';

// `npm start`: the main jobs on the example crawl and package, in a store of their own, which is then served.

const OUT = process.env.FONDS_EXAMPLE_OUT ?? 'example-output';
const DATASETS = 'domain-frequency,web-pages,web-graph,image-graph,domain-graph';
const env = { ...process.env, FONDS_HOME: `${OUT}/home`, FONDS_ENDPOINT: undefined };

function shown(args: string[]): string[] {
  console.log(`\n$ fonds ${args.map((arg) => (/[\s*]/.test(arg) ? `'${arg}'` : arg)).join(' ')}`);
  return ['dist/fonds.js', ...args];
}

function fonds(...args: string[]): void {
  const { status } = spawnSync(process.execPath, shown(args), { stdio: 'inherit', env });
  if (status !== 0) process.exit(status ?? 1);
}

for (const name of ['home', 'datasets', 'sip.zip']) await rm(`${OUT}/${name}`, { recursive: true, force: true });
await mkdir(OUT, { recursive: true });

fonds('ingest', '-c', 'harbour', 'examples/crawl');
fonds('search', '-c', 'harbour', 'lighthouse keeper*', '--group', '--facet', 'year');
fonds('captures', '-c', 'harbour', 'harbour.example/tides');
fonds('derive', DATASETS, '-c', 'harbour', '--threshold', '0', '--out', `${OUT}/datasets`);
console.log(`\n${gunzipSync(readFileSync(`${OUT}/datasets/domain-frequency.csv.gz`))}`.trimEnd());
fonds('mine', '-c', 'harbour');

const description = ['--title', 'Records of the harbour office', '--submitter', 'Harbour office'];
fonds('package', 'create', 'examples/package', '--out', `${OUT}/sip.zip`, ...description);
fonds('ingest', '-c', 'harbour', `${OUT}/sip.zip`);
fonds('collection', 'set', 'harbour', '--public', '--title', 'Example Harbour');

// Any free ports, so that the tour runs beside a real server. Ctrl+C reaches the server too, and ends it.
const server = spawn(process.execPath, shown(['serve', '--port', '0', '--replay-port', '0', '--quiet']), {
  stdio: 'inherit',
  env,
});
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => server.kill(signal));
server.on('exit', (code) => process.exit(code ?? 0));
