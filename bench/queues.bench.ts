import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pagesCorpus } from './corpus.js';
import { FONDS, measure, percentile, report, scratch } from './measure.js';
import { startServer, timed } from './server.js';

/** One tenant fills the full queue; another runs example jobs and calls the API. */
export default async function run(): Promise<void> {
  const home = join(scratch, 'queues');
  measure([...FONDS, 'ingest', '--home', home, '-c', 'pages', await pagesCorpus(8)]);
  measure([...FONDS, 'collection', 'set', 'pages', '--public', '--home', home]);
  const server = await startServer(home);
  const [busy, other] = [server.signIn('busy'), server.signIn('other')];
  const derive = { collection: 'pages', datasets: ['web-pages', 'web-graph'] };
  const full = await Promise.all(Array.from({ length: 40 }, () => busy.call('derive', derive)));
  await sleep(1000);

  const starts: number[] = [];
  const calls: number[] = [];
  const { hits } = await other.call('search', { collection: 'pages', limit: 100 });
  for (let round = 0; round < 5; round++) {
    let job = '';
    starts.push(
      await timed(async () => {
        job = (await other.call('derive', { ...derive, example: true })).id;
        // Started means that a worker has planned it, not only that its record says so.
        for (
          let seen = await other.call('getJob', { job });
          !seen.progress && seen.stage === 0;
          seen = await other.call('getJob', { job })
        )
          await sleep(10);
      }),
    );
    for (const { id, title } of hits.slice(round * 20, round * 20 + 20)) {
      const q = title.split(' ')[0];
      calls.push(
        await timed(() => other.call('search', { collection: 'pages', q, facet: ['domain', 'year', 'mime'] })),
      );
      calls.push(await timed(() => other.call('getItem', { collection: 'pages', item: id })));
      calls.push(await timed(() => other.call('getJob', { job })));
    }
    await other.wait(job);
  }
  const { state } = await busy.call('getJob', { job: full.at(-1)?.id ?? '' });
  if (state !== 'queued') throw new Error('The full queue ran empty, so nothing was measured.');
  report('an example job starts, worst of 5', Math.max(...starts), 'ms', 2000);
  report(`${calls.length} API calls meanwhile, p95`, percentile(calls, 0.95), 'ms', 100);
  await server.stop();
}
