import { appendFileSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { warcRecord } from '../lib/formats/records/writer.js';
import { cached, filesIn } from './corpus.js';
import { FONDS, measure, report, scratch } from './measure.js';

const [SOURCES, TARGETS, FILES] = [10_000, 2000, 40];

/** Each page has a domain of its own, and links to 2,000 of 20,000 others. */
const corpus = () =>
  cached('graph', async (folder) => {
    for (let source = 0; source < SOURCES; source++) {
      const links = Array.from(
        { length: TARGETS },
        (_, index) => `<a href="http://target-${(source * 7 + index * 9) % 20_000}.org/">x</a>`,
      );
      const block = Buffer.from(`HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html><body>${links.join('')}`);
      const record = warcRecord(
        { type: 'response', url: `http://source-${source}.com/`, date: '2020-01-01T00:00:00Z' },
        block,
        1,
      );
      appendFileSync(join(folder, `${source % FILES}.warc.gz`), record);
    }
  });

/** The peak memory of the whole process for a domain graph of 20 million distinct edges, all of which are kept. */
export default async function run(): Promise<void> {
  const out = mkdtempSync(join(scratch, 'graph-'));
  const files = filesIn(await corpus());
  const { megabytes, wall, cpu } = measure([
    ...FONDS,
    'derive',
    'domain-graph',
    '--threshold',
    '0',
    '--workers',
    '2',
    '--out',
    out,
    ...files,
  ]);
  const { rows } = JSON.parse(readFileSync(join(out, 'domain-graph.manifest.json'), 'utf8'));
  if (rows !== SOURCES * TARGETS) throw new Error(`The graph has ${rows} edges.`);
  report(`${rows} edges, two workers (${wall.toFixed(0)} s wall, ${cpu.toFixed(0)} s CPU)`, megabytes, 'MB', 500);
}
