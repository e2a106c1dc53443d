import { afterEach, describe, expect, it, onTestFailed, vi } from 'vitest';
import { httpClient } from '../../lib/api/http-client.js';
import { progressLine } from '../../lib/cli/progress.js';
import { collect } from '../../lib/formats/streams.js';
import { openLocalStores } from '../../lib/hosts/local/stores.js';
import { JobManager } from '../../lib/jobs/manager.js';
import { progressOf } from '../../lib/jobs/progress.js';
import { LEASE } from '../../lib/jobs/scheduler.js';
import { sumParts } from '../../lib/jobs/stage.js';
import { Steps } from '../../lib/jobs/steps.js';
import type { Run } from '../../lib/ports/runner.js';
import { bytesOf, ingest, readCsv, startFonds, tempFolder } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';

afterEach(() => void vi.useRealTimers());

/** A process with a runner that only notes what it is told to start. */
function processOn(home: string) {
  const started: Run[] = [];
  const mapped: number[] = [];
  const stage = {
    name: 'add',
    plan: () => [{ weight: 1 }, { weight: 3 }],
    async map(context, { weight }) {
      mapped.push(weight);
      context.report({ level: 'cut', file: 'f', cause: 'c' });
      return weight + ((await context.previousResult()) ?? 0);
    },
    reduce: sumParts,
  };
  const types = {
    many: async () => ({ stages: [stage] }),
    single: async () => ({ singleStep: true, stages: [stage] }),
  };
  const runner = {
    start: async (run: Run) => void started.push(run),
    cancel: async () => {},
    isRunning: async (run: Run) => started.some(({ job, attempt }) => job === run.job && attempt === run.attempt),
  };
  const host = {
    ...openLocalStores({ home, workers: 1, temporary: true }),
    runner,
    slots: { example: 1, full: 1, 'example-single': 1, 'full-single': 1 },
  };
  const jobs = new JobManager(host, types, async () => {});
  const submit = (owner: string, more = {}, ...chain: string[]) =>
    jobs.submit({ owner, links: (chain.length > 0 ? chain : ['many']).map((type) => ({ type, params: {} })), ...more });
  return { host, jobs, started, mapped, submit, steps: new Steps(host, types, {}) };
}

async function runStage({ steps }: ReturnType<typeof processOn>, run: Run) {
  const plan = await steps.plan(run);
  for await (const task of steps.tasksOf(plan)) await steps.map(run, plan.stage, task);
  return steps.reduce(run, plan);
}

describe('scheduling', () => {
  it('serves tenants in turn, and tells each job its place', async () => {
    const { jobs, started, submit } = processOn(tempFolder());
    const submitted = [];
    for (const owner of 'aaaabbc') submitted.push(await submit(owner));
    expect(await Promise.all(submitted.slice(1).map((job) => jobs.positionOf(job)))).toEqual([3, 5, 6, 1, 4, 2]);
    for (let index = 0; index < submitted.length; index++) await jobs.finish(started[index]);
    expect(started.map(({ job }) => submitted.findIndex(({ id }) => id === job))).toEqual([0, 4, 6, 1, 5, 2, 3]);
  });

  it('never lets one queue hold up another', async () => {
    const { submit } = processOn(tempFolder());
    const jobs = [
      await submit('a'),
      await submit('a'),
      await submit('a', { example: true }),
      await submit('a', {}, 'single'),
      await submit('a', { example: true }, 'single'),
    ];
    expect(jobs.map(({ queue, state }) => `${queue} ${state}`)).toEqual([
      'full running',
      'full queued',
      'example running',
      'full-single running',
      'example-single running',
    ]);
  });

  it('starts a job once, however many processes schedule and however often its id is submitted', async () => {
    const home = tempFolder();
    const processes = [processOn(home), processOn(home), processOn(home)];
    await Promise.all(
      processes.flatMap(({ submit, jobs }) => [
        submit('a', { id: 'same' }),
        jobs.schedule(),
        submit('a', { id: 'same' }),
      ]),
    );
    expect(processes.flatMap(({ started }) => started)).toEqual([{ job: 'same', attempt: 1, queue: 'full' }]);
    expect(await collect(processes[0].jobs.list('all'))).toHaveLength(1);
  });

  it('takes over when a lease runs out, keeps finished shards, and ignores the old attempt', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const home = tempFolder();
    const [first, second] = [processOn(home), processOn(home)];
    const { id } = await first.submit('a', {}, 'many', 'many');
    const [old] = first.started;
    const plan = await first.steps.plan(old);
    const [task, other] = await collect(first.steps.tasksOf(plan));
    vi.advanceTimersByTime(1000);
    await first.steps.map(old, 0, task);
    expect(await progressOf(first.host.rows, await first.jobs.get(id))).toEqual({
      done: 1,
      total: 4,
      expectedEnd: new Date(Date.now() + 3000).toISOString(),
    });

    for (const scheduler of [first, second]) {
      vi.advanceTimersByTime(LEASE - 2000);
      await scheduler.jobs.schedule();
    }
    expect(second.started).toEqual([]);
    vi.advanceTimersByTime(LEASE);
    await second.jobs.schedule();
    const [run] = second.started;
    expect(run).toMatchObject({ job: id, attempt: 2 });

    await expect(first.steps.map(old, 0, other)).rejects.toThrow(/is over/);
    await first.jobs.finish(old, 'too late');
    while (await runStage(second, run));
    expect(await second.jobs.resultOf(await second.jobs.get(id))).toBeUndefined();
    await second.jobs.finish(run);
    const job = await second.jobs.get(id);
    expect([job.state, job.problems.counts.cut, second.mapped]).toEqual(['succeeded', 4, [3, 1, 3]]);
    expect([await second.jobs.resultOf(job, 0), await second.jobs.resultOf(job, 1)]).toEqual([4, 12]);
  });

  it('passes over a cancelled job, and fails an attached one whose command has died', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const home = tempFolder();
    const [server, command] = [processOn(home), processOn(home)];
    const [, cancelled, last] = [await server.submit('a'), await server.submit('a'), await server.submit('a')];
    const attached = await command.submit('a', { attached: true });
    await server.jobs.cancel(cancelled.id);
    await server.jobs.finish(server.started[0]);
    expect(server.started[1].job).toBe(last.id);
    vi.advanceTimersByTime(2 * LEASE);
    await server.jobs.schedule();
    expect(await server.jobs.get(attached.id)).toMatchObject({
      state: 'failed',
      error: expect.stringContaining('interrupted'),
    });
  });
});

it('draws progress with rate and time left', () => {
  expect(progressLine('store', 50e6, 200e6, 2)).toBe(
    'store [#####...............]  25%  50.0 MB of 200.0 MB  25.0 MB/s  6 s left',
  );
});

it("ends each of 100 users' jobs exactly once and rightly, though the server is killed part way", async () => {
  const server = await startFonds();
  await ingest(server.admin, 'shared', [
    warcGz(
      ...Array.from({ length: 100 }, (_, index) =>
        response(`http://site${index}.example/`, html('Page', '<a href="http://target.example/">x</a>')),
      ),
    ),
  ]);
  await server.admin.call('updateCollection', { collection: 'shared', public: true });
  const users = [];
  for (let index = 0; index < 100; index++) users.push(await server.signIn(`user${index}`));
  const datasets = ['domain-frequency', 'web-graph'];
  const jobs = await Promise.all(
    users.map(({ client }, index) => client.call('derive', { collection: 'shared', datasets: [datasets[index % 2]] })),
  );
  const succeeded = async (client) =>
    (await client.call('listJobs', { type: 'derive', state: 'succeeded', limit: 200 })).entries;
  await expect
    .poll(async () => (await succeeded(server.admin)).length, { timeout: 60_000, interval: 20 })
    .toBeGreaterThan(5);
  const endedBefore = await succeeded(server.admin);
  await server.stop('SIGKILL');
  expect(endedBefore.length).toBeLessThan(100);

  const restarted = await startFonds(server.home);
  onTestFailed(() => console.error(restarted.log().match(/.*"error".*/g)));
  for (const [index, { id }] of jobs.entries()) {
    const client = httpClient(restarted.url, users[index].token);
    expect((await client.wait(id)).state).toBe('succeeded');
    const { rows } = readCsv(
      await bytesOf(await client.call('datasetFile', { job: id, name: `${datasets[index % 2]}.csv.gz` })),
    );
    expect([
      rows.length,
      new Set(rows.map((row) => row.domain ?? row.source)).size,
      rows.every((row) => (row.count ?? '1') === '1'),
    ]).toEqual([100, 100, true]);
  }
  const endedAfter = await succeeded(restarted.admin);
  expect(endedAfter).toHaveLength(100);
  expect(endedAfter).toEqual(expect.arrayContaining(endedBefore));
}, 240_000);
