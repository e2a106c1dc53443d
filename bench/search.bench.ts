import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from './corpus.js';
import { FONDS, measure, percentile, report } from './measure.js';
import { startServer, timed } from './server.js';

const ITEMS = 1_000_000;
const WORDS_A_PAGE = 80;

/** The same numbers in every run. */
function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Words and sites are drawn by Zipf's law: word number n is in about 7/n of the pages. */
const word = (rank: number) => `w${rank.toString(36)}x`;

const millionItems = () =>
  cached('million', async (folder) => {
    const random = seededRandom(1);
    const zipf = (most: number) => Math.floor(most ** random());
    const words = (count: number) => Array.from({ length: count }, () => word(zipf(100_000))).join(' ');
    mkdirSync(join(folder, 'crawl'));
    for (let file = 0; file < 100; file++) {
      const records = Array.from({ length: ITEMS / 100 }, (_, index) => {
        const type = ['text/html', 'text/html', 'application/xhtml+xml', 'text/plain'][index % 4];
        const block = `HTTP/1.1 200 OK\r\nContent-Type: ${type}\r\n\r\n<title>${words(4)}</title><p>${words(WORDS_A_PAGE - 4)}`;
        const target = `http://site${zipf(20_000)}.example/${file}/${index}`;
        return `WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: ${1996 + Math.floor(random() * 30)}-06-01T00:00:00Z\r\nWARC-Target-URI: ${target}\r\nContent-Length: ${block.length}\r\n\r\n${block}\r\n\r\n`;
      });
      writeFileSync(join(folder, `crawl/${file}.warc`), records.join(''));
    }
    const { wall, megabytes } = measure([
      ...FONDS,
      'ingest',
      '--home',
      join(folder, 'home'),
      '-c',
      'million',
      join(folder, 'crawl'),
    ]);
    report('ingest of a million small pages', wall, `s, in ${megabytes.toFixed(0)} MB`);
  });

/** Ranked search with three facets, and item look-up, through the server, on a million items. */
export default async function run(): Promise<void> {
  const server = await startServer(join(await millionItems(), 'home'));
  const client = server.signIn('reader', true);
  const ranks = [1, 2, 3, 5, 8, 12, 20, 32, 34, 36, 40, 45, 50, 70, 100, 300, 1000, 10_000];
  const queries = [
    ...ranks.map(word),
    ...ranks.flatMap((rank) => [
      `${word(rank)} ${word(rank + 1)}`,
      `"${word(rank)} ${word(rank + 1)}"`,
      `${word(2 * rank)} OR ${word(2 * rank + 1)}`,
      `${word(rank)} -${word(3)} year:2000..2010`,
    ]),
    'w1z*',
    'domain:site1.example',
  ];
  const times = { everything: [] as number[], fifth: [] as number[], any: [] as number[] };
  const ids: string[] = [];
  for (const q of [...Array(20).fill('*'), ...queries, ...queries]) {
    let total = 0;
    const time = await timed(async () => {
      const result = await client.call('search', { collection: 'million', q, facet: ['domain', 'year', 'mime'] });
      total = result.total;
      ids.push(...result.hits.map(({ id }) => id));
    });
    if (process.env.FONDS_BENCH_VERBOSE) report(q, time, `ms, ${total} matches`);
    times[q === '*' ? 'everything' : total <= ITEMS / 5 ? 'fifth' : 'any'].push(time);
  }
  report('*, p95', percentile(times.everything, 0.95), 'ms', 300);
  report(`${times.fifth.length} searches that match up to a fifth, p95`, percentile(times.fifth, 0.95), 'ms', 300);
  report(`${times.any.length} searches that match more, p95`, percentile(times.any, 0.95), 'ms', 1500);
  const lookUps: number[] = [];
  for (const item of ids) lookUps.push(await timed(() => client.call('getItem', { collection: 'million', item })));
  report('item look-up, p95', percentile(lookUps, 0.95), 'ms', 5);
  await server.stop();
}
