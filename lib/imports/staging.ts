import pMap from 'p-map';
import type { Archive } from '../archive/archive.js';
import { submitAddition, submitIngest } from '../archive/ingest/submit.js';
import { withLock } from '../archive/locks.js';
import type { Input } from '../archive/sources.js';
import { OPERATOR } from '../archive/users.js';
import { openView, type View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { shortHash } from '../formats/digest.js';
import { collect } from '../formats/streams.js';
import { hasEnded, type JobRecord } from '../jobs/job.js';
import { claimStagedFolder } from '../packages/staged.js';
import type { ObjectInfo } from '../ports/object-store.js';
import { removeReport, writeReport } from './staging-reports.js';

/** Files or a folder's marker, and the jobs that were submitted for them. It is kept until those have ended. */
interface Taking {
  objects: ObjectInfo[];
  jobs: string[];
}

const TAKINGS = 'staging-takings';
const MARKER = /\/?\.ready$/;
const AT_ONCE = { concurrency: 16 };

/** A file that is uploaded again is another file. */
const idOf = ({ key, size, modified }: ObjectInfo) => shortHash(JSON.stringify([key, size, modified]), 32);
/** The row is there from when an object is taken until it has left staging. */
const claimKey = (object: ObjectInfo) => ({ partition: `staged|${idOf(object)}`, sort: 'claim' });
const pathOf = (key: string) => key.split('/').slice(2).join('/');
const folderOf = (key: string) => `${key.replace(MARKER, '')}/`;
const isMarker = (key: string) => MARKER.test(key) && pathOf(folderOf(key)) !== '';
const inputOf = ({ key, size, modified }: ObjectInfo): Input => ({ name: pathOf(key), size, object: key, modified });

/**
 * Ingests objects that have been put under `staging/COLLECTION/`, once however often it is told of them. Files in a
 * folder wait for its marker, since they may be part of a package.
 */
export async function takeStaged(archive: Archive, keys: string[]): Promise<void> {
  const { objects } = archive;
  const find = (key: string) =>
    objects.head(key).catch(async (error) => {
      if (!(error instanceof FondsError)) throw error;
      await writeReport(objects, key, ['Its key has an empty part, or a part that is only dots.']);
    });
  const named = new Set(keys.filter((key) => /^staging\/(?!_).*[^/]$/s.test(key)));
  const byCollection = new Map<string, ObjectInfo[]>();
  for (const object of await pMap(named, find, AT_ONCE)) {
    if (!object) continue;
    const name = pathOf(object.key) ? (object.key.split('/')[1] as string) : '';
    byCollection.set(name, [...(byCollection.get(name) ?? []), object]);
  }
  for (const [name, found] of byCollection) {
    try {
      const view = await openView(archive, OPERATOR, name.toLowerCase(), { role: 'curator' });
      await withLock(archive.rows, `staging|${view.name}`, () => take(view, found));
    } catch (error) {
      if (!(error instanceof FondsError)) throw error;
      const advice = 'Files belong under staging/COLLECTION/ of a collection that exists. Upload it there again.';
      await pMap(found, ({ key }) => writeReport(objects, key, [error.message, advice]), AT_ONCE);
    }
  }
}

async function take(view: View, found: ObjectInfo[]): Promise<void> {
  const { objects, rows } = view.archive;
  const isNew = await pMap(found, async (object) => !(await rows.get(claimKey(object))), AT_ONCE);
  const fresh = found.filter((_, index) => isNew[index]);
  const files = fresh.filter(({ key }) => !isMarker(key));
  const loose = files.filter(({ key }) => !pathOf(key).includes('/'));

  const waiting = files.filter((file) => !loose.includes(file)).map(({ key }) => key.split('/', 3).join('/'));
  for (const folder of new Set(waiting)) {
    if ((await objects.head(`${folder}/.ready`)) ?? (await objects.head(`${folder}.ready`))) continue;
    await writeReport(objects, `${folder}/`, [`It waits for ${folder}/.ready. Upload that when the folder is whole.`]);
  }

  const record = async (taken: ObjectInfo[], submit: (id: string) => Promise<JobRecord[]>) => {
    const id = `staged-${shortHash(taken.map(idOf).sort().join(), 32)}`;
    const jobs = (await submit(id)).map((job) => job.id);
    await rows.put({ partition: TAKINGS, sort: id }, { objects: taken, jobs } satisfies Taking);
    await rows.batch(taken.map((object) => ({ ...claimKey(object), value: id })));
  };
  if (loose.length > 0) await record(loose, (id) => submitIngest(view, loose.map(inputOf), { id }));
  for (const marker of fresh.filter(({ key }) => isMarker(key)))
    await record([marker], (id) => submitFolder(view, folderOf(marker.key), id));
}

async function* filesIn({ objects }: Archive, folder: string): AsyncGenerator<ObjectInfo> {
  for await (const object of objects.list(folder)) if (object.key !== `${folder}.ready`) yield object;
}

async function submitFolder(view: View, folder: string, id: string): Promise<JobRecord[]> {
  const asPackage = await claimStagedFolder(view, folder);
  if (asPackage) return [await submitAddition(view, asPackage, { id })];
  return submitIngest(view, (await collect(filesIn(view.archive, folder))).map(inputOf), { id });
}

/** Once their jobs have ended, writes a report for each file or folder that is still in staging. */
export async function reviewStaged(archive: Archive): Promise<void> {
  const { objects, rows } = archive;
  for await (const { sort, value } of rows.scan<Taking>(TAKINGS)) {
    const jobs = (await pMap(value.jobs, (id) => archive.jobs.get(id), AT_ONCE)).filter((job) => job !== undefined);
    if (!jobs.every(hasEnded)) continue;
    const problems = (await pMap(jobs, ({ id }) => collect(archive.jobs.problemsOf(id), 10_000), AT_ONCE)).flat();
    const failures = jobs
      .filter(({ state }) => state !== 'succeeded')
      .map(({ id, error = 'It was cancelled.' }) => `Job ${id}: ${error} To try again: fonds job retry ${id}`);

    async function review(object: ObjectInfo): Promise<void> {
      const isFolder = isMarker(object.key);
      const key = isFolder ? folderOf(object.key) : object.key;
      const [now] = isFolder ? await collect(filesIn(archive, key), 1) : [await objects.head(key)];
      if (!now) {
        await removeReport(objects, key);
        if (isFolder) await objects.delete(object.key);
      } else if (isFolder || idOf(now) === idOf(object)) {
        const own = problems.filter(({ file }) => isFolder || file === pathOf(key)).slice(0, 100);
        const causes = [...own.map(({ file, cause }) => `${file}: ${cause}`), ...failures];
        return writeReport(objects, key, causes.length > 0 ? causes : [`See job ${value.jobs.join(', ')}.`]);
      }
      await rows.delete(claimKey(object));
    }
    await pMap(value.objects, review, AT_ONCE);
    await rows.delete({ partition: TAKINGS, sort });
  }
}
