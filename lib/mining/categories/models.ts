import { hash } from 'node:crypto';
import type { Archive } from '../../archive/archive.js';
import { findCollection } from '../../archive/collections.js';
import type { Principal } from '../../archive/users.js';
import { openView, type View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { collect } from '../../formats/streams.js';
import { deleteAll, getJson, missingObject, putJson } from '../../ports/object-store.js';
import type { ModelReference } from '../plan.js';
import { Classifier } from './classifier.js';
import type { Evaluation } from './training.js';

/** One version of a model. Its weights are an object that is never served. */
export interface Model extends Evaluation {
  collection: string;
  name: string;
  version: number;
  created: string;
  createdBy: string;
  job: string;
  /** Of its weights. The same examples give the same. */
  sha256: string;
  /** The collections and sub-collections through which its examples were read. */
  readThrough: string[];
  /** It keeps its number from being used again. */
  removed?: boolean;
}

/** The containers that held a model's examples, by collection. */
export type Provenance = Record<string, string[]>;

const MODELS = 'models';
const keyOf = ({ collection, name, version }: Model) => ({
  partition: MODELS,
  sort: `${collection} ${name} ${String(version).padStart(8, '0')}`,
});
const folderOf = ({ collection, job }: Pick<Model, 'collection' | 'job'>) => `archive/models/${collection}/${job}/`;
const weightsKey = (model: Pick<Model, 'collection' | 'job' | 'sha256'>) => folderOf(model) + model.sha256;
const provenanceKey = (model: Pick<Model, 'collection' | 'job'>) => `${folderOf(model)}provenance.json`;

export const MODEL_NAME = /^[a-z\d][a-z\d_-]{0,62}$/;

const recordsOf = (archive: Archive, ...path: string[]) =>
  collect(archive.ledger.list<Model>(MODELS, { from: `${path.join(' ')} `, to: `${path.join(' ')}!` }));

/** By name, and then oldest first. */
export const modelsOf = async (archive: Archive, collection: string): Promise<Model[]> =>
  (await recordsOf(archive, collection)).filter(({ removed }) => !removed);

/** `name`, `name@version`, or either after `collection/`. */
export function parseReference(text: string, usualCollection: string): ModelReference {
  const [, collection = usualCollection, name = '', version] =
    /^(?:([\w-]+)\/)?([^@]*)(?:@(\d{1,8}))?$/.exec(text.trim().toLowerCase()) ?? [];
  if (!MODEL_NAME.test(name))
    throw new FondsError(
      'invalid',
      `${JSON.stringify(text)} is not a model such as topics, topics@2 or news/topics.`,
      'model',
    );
  return { collection, name, version: version ? Number(version) : undefined };
}

export const formatReference = ({ collection, name, version }: ModelReference): string =>
  `${collection}/${name}${version === undefined ? '' : `@${version}`}`;

/** The versions that a reference may mean, oldest first. */
export async function requireVersions(archive: Archive, reference: ModelReference): Promise<Model[]> {
  const { collection, name, version } = reference;
  const found = (await recordsOf(archive, collection, name)).filter(
    (model) => !model.removed && (version ?? model.version) === model.version,
  );
  if (found.length === 0)
    throw new FondsError('not-found', `There is no model ${formatReference(reference)}.`, 'model');
  return found;
}

/** A model's answers tell a little of its examples, so it serves only curators who can read those too. */
export async function usableModel(archive: Archive, principal: Principal, reference: ModelReference): Promise<Model> {
  await openView(archive, principal, reference.collection, { role: 'curator' });
  const model = (await requireVersions(archive, reference)).at(-1) as Model;
  for (const name of model.readThrough) {
    await openView(archive, principal, name).catch((error) => {
      if (!(error instanceof FondsError)) throw error;
      throw new FondsError(
        'forbidden',
        `The model ${formatReference(model)} was trained on items that you cannot read.`,
        'model',
      );
    });
  }
  return model;
}

export async function loadClassifier({ objects }: Archive, model: Model): Promise<Classifier> {
  const bytes = await objects.get(weightsKey(model));
  if (!bytes) throw missingObject(weightsKey(model));
  if (hash('sha256', bytes) !== model.sha256)
    throw new FondsError('conflict', `The stored model ${formatReference(model)} is damaged. Train it again.`);
  return Classifier.fromBytes(bytes);
}

/** The version that a job has already saved, if it has. */
export const modelMadeBy = async (archive: Archive, collection: string, job: string): Promise<Model | undefined> =>
  (await recordsOf(archive, collection)).find((model) => model.job === job);

/** Saves the next version of a model, once for each job. */
export async function saveModel(
  { archive, collection: owner }: View,
  details: Omit<Model, 'collection' | 'version' | 'created' | 'sha256'>,
  classifier: Classifier,
  provenance: Provenance,
): Promise<Model> {
  const bytes = classifier.toBytes();
  const collection = owner.name;
  const stored = { ...details, collection, sha256: hash('sha256', bytes) };
  await putJson(archive.objects, provenanceKey(stored), provenance);
  await archive.objects.put(weightsKey(stored), bytes);
  await archive.ledger.append(details.createdBy, async () => {
    const now = await findCollection(archive, collection);
    if (now?.sequence !== owner.sequence || now.removed)
      throw new FondsError('conflict', 'The collection has been removed.');
    if (await modelMadeBy(archive, collection, details.job)) return undefined;
    const version = ((await recordsOf(archive, collection, details.name)).at(-1)?.version ?? 0) + 1;
    const model: Model = { ...stored, version, created: new Date().toISOString() };
    return {
      action: 'model.train',
      collection,
      detail: { name: model.name, version },
      writes: [{ ...keyOf(model), value: model }],
    };
  });
  return (await modelMadeBy(archive, collection, details.job)) as Model;
}

/** The models can no longer be used. `eraseWeights` then frees their space. */
export async function removeModels(archive: Archive, actor: string, models: Model[]): Promise<void> {
  for (const model of models) {
    const { collection, name, version } = model;
    await archive.ledger.append(actor, async () => ({
      action: 'model.remove',
      collection,
      detail: { name, version },
      writes: [{ ...keyOf(model), value: { ...model, categories: [], removed: true } }],
    }));
  }
}

export async function eraseWeights(archive: Archive, collection: string): Promise<void> {
  for (const model of await recordsOf(archive, collection))
    if (model.removed) await deleteAll(archive.objects, folderOf(model));
}

/** Erases the models of a collection that is being cleared, and any that learnt from what is being cleared. */
export async function purgeModels(archive: Archive, collection: string, container?: string): Promise<void> {
  for (const model of await collect(archive.ledger.list<Model>(MODELS))) {
    const provenance = (await getJson<Provenance>(archive.objects, provenanceKey(model))) ?? {};
    const containers = Object.hasOwn(provenance, collection) ? provenance[collection] : undefined;
    if (!(container ? containers?.includes(container) : containers)) continue;
    if (!model.removed) await removeModels(archive, 'fonds', [model]);
    await deleteAll(archive.objects, folderOf(model));
  }
  if (container) return;
  await deleteAll(archive.objects, `archive/models/${collection}/`);
  await archive.ledger.append('fonds', async () => {
    const writes = (await recordsOf(archive, collection)).map((model) => ({ ...keyOf(model), value: null }));
    return writes.length > 0 ? { action: 'model.purge', collection, writes } : undefined;
  });
}
