import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { filesIn, pagesCorpus } from './corpus.js';
import { compare, FONDS, measure, report, SHARED, scratch } from './measure.js';

/** ARCH's sixteen but WANE. The six text tables are one of them. */
const FIFTEEN = `domain-frequency web-pages web-graph image-graph domain-graph lga wat text-files audio-information
  video-information image-information pdf-information powerpoint-information spreadsheet-information
  word-document-information`.split(/\s+/);

/** All datasets in one pass beside each by itself, on a collection of real pages and crawls. */
export default async function run(): Promise<void> {
  const crawls = ['example', 'example.docs', 'example.pdf'].map((name) => join(SHARED, `data/web/aut/${name}.warc.gz`));
  const files = [...filesIn(await pagesCorpus(8)), ...crawls];
  console.log(
    `  ${files.length} files, ${Math.round(files.reduce((sum, file) => sum + readFileSync(file).length, 0) / 1e6)} MB gzipped`,
  );
  const home = mkdtempSync(join(scratch, 'home-'));
  measure([...FONDS, 'ingest', '--home', home, '-c', 'mixed', ...files]);
  const input = ['--home', home, '-c', 'mixed'];
  const commands = [FIFTEEN.join(','), ...FIFTEEN].map((ids) => [
    ids,
    (out: string) => [...FONDS, 'derive', ids, '--out', out, ...input],
  ]);
  const [together, ...alone] = Object.values(
    compare(Object.fromEntries(commands), Number(process.env.FONDS_BENCH_ROUNDS ?? 1)),
  );
  console.log(`  alone: ${alone.map(({ cpu }, index) => `${FIFTEEN[index]} ${cpu.toFixed(1)}`).join(', ')} s CPU`);
  for (const unit of ['wall', 'cpu'] as const) {
    const [once, sum] = [together?.[unit] ?? 0, alone.reduce((total, each) => total + each[unit], 0)];
    report(`together / one by one, ${unit} (${once.toFixed(1)} s / ${sum.toFixed(1)} s)`, once / sum, '', 0.5);
  }
  rmSync(home, { recursive: true });
}
