import { FondsError } from '../errors.js';
import type { Basis, JobLink, JobRecord } from '../jobs/job.js';
import type { Submission } from '../jobs/manager.js';
import { and, facetIs, or } from '../ports/query.js';
import type { Archive } from './archive.js';
import { findCollection, noSuchCollection } from './collections.js';
import { servingGeneration } from './generations.js';
import { hasRole, type Role, roleOf } from './grants.js';
import { findHolding, removalsIn, visibleHoldings } from './holdings.js';
import type { JobContext } from './registry.js';
import { type Principal, principalOf } from './users.js';
import { contentOf, openView, View } from './view.js';
import { checkWebhook } from './webhooks.js';

export type JobOptions = Omit<Submission, 'links' | 'owner' | 'collection' | 'basis'> & {
  /** The view was opened with restricted items. */
  restricted?: boolean;
  /** The job only adds to the collection, so its results hold none of the collection's items. */
  addsOnly?: boolean;
};

/** Submits a job that works on a view, noting what the view hid, so that its results can be judged later. */
export async function submitOn(
  view: View,
  links: JobLink[],
  { restricted, addsOnly, ...options }: JobOptions = {},
): Promise<JobRecord> {
  const { archive, principal } = view;
  if (!principal.user) throw new FondsError('unauthenticated', 'Sign in to run a job.');
  if (options.webhook) await checkWebhook(archive, options.webhook);
  const basis: Basis = {
    sequence: await archive.ledger.sequence(),
    sources: addsOnly ? [] : view.sources.map(({ collection }) => collection.name),
    restricted: restricted ? (principal.admin ? 'all' : 'own') : undefined,
  };
  return archive.jobs.submit({ ...options, links, owner: principal.user, collection: view.name, basis });
}

/** The view that a step works on: what the job's owner may see now, and no more than when it was submitted. */
export async function jobView(
  { archive, job }: Pick<JobContext<unknown>, 'archive' | 'job'>,
  role?: Role,
): Promise<View> {
  const principal = await principalOf(archive, job.owner);
  if (!principal || !job.collection) throw noSuchCollection();
  const { restricted, sequence = Infinity } = job.basis ?? {};
  const view = await openView(archive, principal, job.collection, { role, restricted: restricted !== undefined });
  if (view.collection.sequence > sequence) throw noSuchCollection();
  if (restricted === 'own' && principal.admin)
    throw new FondsError('conflict', 'Your rights have changed since the job was submitted. Rerun it.');
  const sources = view.sources.filter(({ collection }) => job.basis?.sources.includes(collection.name) ?? true);
  return new View(archive, principal, view.collection, view.role, sources);
}

/** A job is seen by the user who submitted it, by the curators of its collection, and by administrators. */
export async function maySeeJob(archive: Archive, principal: Principal, job: JobRecord): Promise<boolean> {
  if (principal.admin) return true;
  if (!job.collection) return job.owner === principal.user;
  const collection = await findCollection(archive, job.collection);
  if (!collection || collection.removed || collection.sequence > (job.basis?.sequence ?? Infinity)) return false;
  return hasRole(await roleOf(archive, principal, collection), job.owner === principal.user ? 'reader' : 'curator');
}

export async function requireJob(archive: Archive, principal: Principal, id: string): Promise<JobRecord> {
  const job = /^[\w-]{1,64}$/.test(id) ? await archive.jobs.get(id) : undefined;
  if (!job || !(await maySeeJob(archive, principal, job)))
    throw new FondsError('not-found', 'There is no such job.', 'job');
  return job;
}

/**
 * Whether what a job made may hold something that is now closed to `principal`: an item under a restriction that the
 * job did not obey, one of a container since removed, or one of a source that they cannot read.
 */
export async function isWithheld(archive: Archive, principal: Principal, job: JobRecord): Promise<boolean> {
  if (!job.collection || !job.basis?.sources.length) return false;
  const { sequence, restricted } = job.basis;
  const closed = (error: unknown) => (error instanceof FondsError ? undefined : Promise.reject(error));
  // Only a result that was made with restricted items is read with a curator's or an administrator's sight.
  const view = await openView(archive, principal, job.collection, { restricted: restricted !== undefined }).catch(
    closed,
  );
  if (
    !view ||
    job.basis.sources.some(
      (name) => !view.sources.some(({ collection }) => collection.name === name && collection.sequence <= sequence),
    )
  )
    return true;
  const generation = await servingGeneration(archive);
  for (const { collection, selected, rules } of view.sources) {
    const unheeded = rules.filter(
      ({ id, everywhere, awaitsRelease }) =>
        (id > sequence && !awaitsRelease) || restricted === 'all' || (restricted === 'own' && !everywhere),
    );
    const removed: string[] = [];
    for (const removal of await removalsIn(archive, collection.name)) {
      if (removal.sequence <= sequence) continue;
      const holding = await findHolding(archive, collection.name, removal.container);
      if (removal.purging || !holding?.indexedIn.includes(generation)) return true;
      removed.push(removal.container);
    }
    if (unheeded.length + removed.length === 0) continue;
    const query = and([
      facetIs('collection', collection.name),
      selected,
      or([contentOf(removed), ...unheeded.map((rule) => rule.query)]),
    ]);
    if ((await archive.host.search.search(generation, { query, order: 'oldest', limit: 0 })).total > 0) return true;
    // The index cannot speak for a container that it lacks.
    for await (const { indexedIn } of unheeded.length > 0 ? visibleHoldings(archive, collection.name) : [])
      if (!indexedIn.includes(generation)) return true;
  }
  return false;
}

/** The result of a job's link, for someone who may see the job. Every way to a job's output begins here. */
export async function releasedResult<T>(archive: Archive, principal: Principal, job: JobRecord, link = 0): Promise<T> {
  if (job.state !== 'succeeded') throw new FondsError('conflict', `The job has no result: it is ${job.state}.`);
  if (await isWithheld(archive, principal, job)) {
    throw new FondsError(
      'forbidden',
      'The result is withheld: some of its input has since been restricted or removed. Rerun the job.',
    );
  }
  const result = await archive.jobs.resultOf<T>(job, link);
  if (result === undefined) throw new FondsError('not-found', 'The result has expired. Rerun the job.');
  return result;
}
