import { statSync } from 'node:fs';
import { join } from 'node:path';
import { filesIn, pagesCorpus } from './corpus.js';
import { compare, FONDS, type Measured, report, SHARED } from './measure.js';

export const FIVE = 'domain-frequency,web-pages,web-graph,image-graph,domain-graph';

/** Ingest and datasets beside gzip and, if FONDS_PEER_PYTHON names a Python with FastWARC and Resiliparse, the peer. */
export default async function run(): Promise<void> {
  const files = filesIn(await pagesCorpus(8));
  const python = process.env.FONDS_PEER_PYTHON;
  const peer = (mode: string) => (out: string) => [
    python as string,
    join(SHARED, 'bench/resiliparse_peer.py'),
    mode,
    out,
    ...files,
  ];
  console.log(
    `  ${files.length} files, ${Math.round(files.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6)} MB gzipped`,
  );
  const results: Record<string, Measured> = compare({
    'gzip -dc': () => ['gzip', '-dc', ...files],
    'five datasets': (out) => [...FONDS, 'derive', FIVE, '--out', out, ...files],
    'web-pages': (out) => [...FONDS, 'derive', 'web-pages', '--out', out, ...files],
    ingest: (home) => [...FONDS, 'ingest', '--home', home, '-c', 'pages', ...files],
    ...(python && { 'peer five': peer('five'), 'peer text': peer('text') }),
  } as Record<string, (folder: string) => string[]>);
  const gzip = results['gzip -dc']?.cpu ?? 0;
  for (const [name, { wall, cpu }] of Object.entries(results))
    report(name, wall, `s wall, ${cpu.toFixed(2)} s CPU, ${(cpu / gzip).toFixed(2)} times gzip's CPU`);
  if (!python) return console.log('  FONDS_PEER_PYTHON is not set, so the peer was not run.');
  const ratio = (own: string, other: string, target: number) =>
    report(`${own} / ${other}`, (results[own]?.wall ?? 0) / (results[other]?.wall ?? 0), 'of the wall time', target);
  ratio('five datasets', 'peer five', 0.5);
  ratio('web-pages', 'peer text', 0.6);
  ratio('ingest', 'peer text', 1);
}
