import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import type { Archive } from '../../lib/archive/archive.js';
import { createCollection } from '../../lib/archive/collections.js';
import { OPERATOR } from '../../lib/archive/users.js';
import { collect } from '../../lib/formats/streams.js';
import { hasEnded, runOf } from '../../lib/jobs/job.js';
import { html, response, warcGz } from '../support/warc.js';

/** Uses the product's own ingest job, so that a host's real workers can run it. */
export function runnerContract(host: string, open: () => Archive) {
  describe(`Runner (${host})`, () => {
    async function submit(files: number, chained = 1, collection?: string) {
      const archive = open();
      const name = collection ?? (await createCollection(archive, OPERATOR.user, `c${randomUUID()}`)).name;
      const links = [];
      for (let link = 0; link < chained; link++) {
        const inputs = [];
        for (let file = 0; file < files; file++) {
          const [object, bytes] = [
            `work/inputs/${randomUUID()}`,
            warcGz(response(`http://example.org/${link}/${file}`, html('page'))),
          ];
          await archive.objects.put(object, bytes);
          // The stated size makes each a shard of its own.
          inputs.push({ name: `${file}.warc.gz`, size: 100e6, object });
        }
        links.push({ type: 'ingest', params: { inputs } });
      }
      return archive.jobs.submit({ links, owner: OPERATOR.user, collection: name });
    }

    async function ended(id: string) {
      await expect
        .poll(async () => hasEnded(await open().jobs.get(id)), { timeout: 100_000, interval: 100 })
        .toBe(true);
      return open().jobs.get(id);
    }

    it('runs every shard of every stage of a chain, once however often it is started', async () => {
      const {
        jobs,
        host: { runner },
        objects,
      } = open();
      const submitted = await submit(3, 2);
      await runner.start(runOf(submitted));
      const job = await ended(submitted.id);
      expect(job).toMatchObject({ state: 'succeeded', attempt: 1, stage: 4 });
      for (const link of [0, 1])
        expect((await jobs.resultOf<{ containers: unknown[] }>(job, link)).containers).toEqual(
          Array(3).fill(expect.objectContaining({ items: 1, added: true })),
        );
      await expect.poll(() => runner.isRunning(runOf(job)), { timeout: 30_000 }).toBe(false);
      await expect.poll(() => collect(objects.list(`work/${job.id}/`)), { timeout: 30_000 }).toEqual([]);
    });

    it('runs a stage that has no shards', async () => {
      expect((await ended((await submit(0)).id)).state).toBe('succeeded');
    });

    it('brings a failure to the record, and a retry goes on from there', async () => {
      const name = `c${randomUUID()}`;
      const failed = await ended((await submit(2, 1, name)).id);
      expect(failed).toMatchObject({ state: 'failed', error: expect.stringContaining('no such collection') });
      await createCollection(open(), OPERATOR.user, name);
      await open().jobs.retry(failed.id);
      expect(await ended(failed.id)).toMatchObject({ state: 'succeeded', attempt: 2 });
    });

    it('stops a job that is cancelled, and gives no result', async () => {
      const {
        jobs,
        host: { runner },
      } = open();
      const job = await submit(20);
      await jobs.cancel(job.id);
      await expect.poll(() => runner.isRunning(runOf(job)), { timeout: 60_000 }).toBe(false);
      const cancelled = await jobs.get(job.id);
      expect(cancelled.state).toBe('cancelled');
      expect(await jobs.resultOf(cancelled)).toBeUndefined();
    });

    it('knows nothing of a run that it never started', async () => {
      expect(await open().host.runner.isRunning({ job: 'unknown', attempt: 1, queue: 'full' })).toBe(false);
    });
  });
}
