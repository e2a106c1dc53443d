import * as z from 'zod';
import { checkFieldName } from '../../archive/added-fields.js';
import { updateCollection } from '../../archive/collections.js';
import { submitOn } from '../../archive/job-access.js';
import { parseQuestion } from '../../archive/search.js';
import { openView, type View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { USUAL_CONFIDENCE } from '../../mining/categories/classifier.js';
import {
  formatReference,
  MODEL_NAME,
  modelsOf,
  parseReference,
  removeModels,
  requireVersions,
  usableModel,
} from '../../mining/categories/models.js';
import type { TrainParams } from '../../mining/categories/train-job.js';
import { ENTITY_FIELDS } from '../../mining/fields.js';
import { GEONAMES_CREDIT, PLACE_KINDS } from '../../mining/gazetteer.js';
import { featureOf } from '../../mining/geojson.js';
import { CATEGORIES_LIMIT, checkLabelsSize } from '../../mining/limits.js';
import { countPlaces } from '../../mining/place-counts.js';
import { linksOf, type MiningPlan, standingPlanOf } from '../../mining/plan.js';
import { requireCuratorOfSources } from '../../mining/selection.js';
import { collection, input, operation, restricted, webhook } from '../operation.js';
import { FileReference, inputOf } from './ingest.js';
import { describeJob, JobSchema } from './jobs.js';
import { question } from './search.js';

const share = z.number().min(0).max(1);
const category = z.string().trim().min(1).max(200);

const ModelSchema = z
  .object({
    collection: z.string(),
    name: z.string(),
    version: z.int(),
    created: z.string(),
    createdBy: z.string(),
    job: z.string(),
    sha256: z.string().describe('Of its weights. The same examples give the same.'),
    heldOut: z.int().describe('The examples that it was tried on, each by a model that had not seen it'),
    accuracy: share.describe('The share of those whose likeliest category was right'),
    unsure: share.describe('The share that would get no category'),
    categories: z.array(z.object({ category: z.string(), examples: z.int(), precision: share, recall: share })),
  })
  .meta({ id: 'Model' });
export type ModelDescription = z.output<typeof ModelSchema>;

const PlanInput = input({
  entities: z
    .boolean()
    .optional()
    .describe('Find persons, organisations and places. By default, unless a model is named.'),
  tool: z
    .string()
    .max(128)
    .optional()
    .describe("A toolspec that finds the entities in place of Fonds's own recogniser"),
  operation: z.string().max(128).optional().describe('Its operation, if it has several'),
  languages: z
    .array(
      z
        .string()
        .toLowerCase()
        .regex(/^[a-z]{2}$/, 'Use codes such as en and de'),
    )
    .min(1)
    .max(100)
    .optional()
    .describe('The languages that the tool reads. By default, all.'),
  model: z
    .string()
    .max(200)
    .optional()
    .describe('A model that gives categories: `name`, `name@version` or `collection/name`'),
  field: z.string().toLowerCase().optional().describe('The facet that the category goes into. By default, `category`.'),
  confidence: share.optional().describe(`An item gets no category below this. By default, ${USUAL_CONFIDENCE}.`),
});

/** Checks all that can be checked before a job runs. A standing plan follows its model's newer versions. */
async function planOf(
  { archive, principal, name }: View,
  given: z.output<typeof PlanInput>,
  isStanding = false,
): Promise<MiningPlan> {
  const { tool, languages, field = 'category', confidence = USUAL_CONFIDENCE } = given;
  const plan: MiningPlan = { entities: tool !== undefined || (given.entities ?? given.model === undefined) };
  for (const [option, needed] of [
    ['operation', 'tool'],
    ['languages', 'tool'],
    ['field', 'model'],
    ['confidence', 'model'],
  ] as const)
    if (given[option] !== undefined && given[needed] === undefined)
      throw new FondsError('invalid', `The option ${option} needs a ${needed}.`, option);
  if (tool !== undefined) {
    const found = await (await import('../../tools/catalogue.js')).findOperation(archive, tool, given.operation);
    (await import('../../tools/call.js')).fileCall(found, { id: '', name: 'text.txt', open: () => [] }, null);
    plan.recogniser = { tool, operation: found.name, languages };
  }
  if (given.model !== undefined) {
    checkFieldName(field);
    if (ENTITY_FIELDS.includes(field)) throw new FondsError('invalid', `The field ${field} holds entities.`, 'field');
    const reference = parseReference(given.model, name);
    const { version } = await usableModel(archive, principal, reference);
    plan.categories = { model: isStanding ? reference : { ...reference, version }, field, confidence };
  } else if (!plan.entities)
    throw new FondsError('invalid', 'There is nothing to mine: ask for entities, or name a model.', 'entities');
  return plan;
}

function describePlan(plan?: MiningPlan): z.output<typeof PlanInput> {
  const { entities = false, recogniser, categories } = plan ?? {};
  return { entities, ...recogniser, ...categories, model: categories && formatReference(categories.model) };
}

const PlacesSchema = z
  .object({
    type: z.literal('FeatureCollection'),
    attribution: z.string().describe('Show this wherever the places are shown'),
    total: z.int().describe('The matching items that have a place'),
    truncated: z.boolean().describe('There are more places than `limit`'),
    periods: z.array(z.object({ period: z.string(), count: z.int() })).describe('Those items by period, oldest first'),
    features: z.array(
      z.object({
        type: z.literal('Feature'),
        geometry: z.object({
          type: z.literal('Point'),
          coordinates: z.tuple([z.number(), z.number()]).describe('Longitude, then latitude'),
        }),
        properties: z.object({
          location: z.string().describe('The value of the `location` facet that finds the items'),
          name: z.string(),
          kind: z.enum(PLACE_KINDS),
          country: z.string(),
          population: z.int(),
          geonameId: z.int().optional(),
          count: z.int().describe('The matching items that name the place'),
          periods: z.record(z.string(), z.int()).describe('The same by period'),
        }),
      }),
    ),
  })
  .meta({ id: 'Places' });

export const miningOperations = {
  mine: operation({
    method: 'POST',
    path: '/collections/{collection}/mining',
    summary: 'Add entities, places and categories to the items, or to those that match a search, as facets',
    rule: 'curator',
    input: PlanInput.extend({ collection, ...question, restricted, webhook }),
    output: JobSchema,
    async run(call, given) {
      const { archive, view, attached } = call;
      await requireCuratorOfSources(view);
      const links = linksOf({ ...(await planOf(view, given)), query: await parseQuestion(archive, [view], given) });
      return describeJob(
        call,
        await submitOn(view, links, { restricted: given.restricted, webhook: given.webhook, attached }),
      );
    },
  }),

  getIngestMining: operation({
    method: 'GET',
    path: '/collections/{collection}/mining/at-ingest',
    summary: 'See what is mined from all that is ingested',
    rule: 'curator',
    input: input({ collection }),
    output: PlanInput,
    run: async ({ view }) => describePlan(standingPlanOf(view.collection)),
  }),

  setIngestMining: operation({
    method: 'PUT',
    path: '/collections/{collection}/mining/at-ingest',
    summary: 'Mine all that is ingested from now on',
    rule: 'curator',
    input: PlanInput.extend({ collection }),
    output: PlanInput,
    async run({ archive, view, actor }, given) {
      if (view.collection.selection)
        throw new FondsError('conflict', 'Nothing is ingested into a sub-collection.', 'collection');
      const plan = await planOf(view, given, true);
      await updateCollection(archive, actor, view.name, { settings: { mining: { ...plan, standingFor: actor } } });
      return describePlan(plan);
    },
  }),

  stopIngestMining: operation({
    method: 'DELETE',
    path: '/collections/{collection}/mining/at-ingest',
    summary: 'Mine nothing at ingest',
    rule: 'curator',
    input: input({ collection }),
    output: PlanInput,
    async run({ archive, view, actor }) {
      await updateCollection(archive, actor, view.name, { settings: { mining: null } });
      return describePlan();
    },
  }),

  trainModel: operation({
    method: 'POST',
    path: '/collections/{collection}/models',
    summary: 'Train the next version of a model from labelled examples. The result of the job describes it.',
    rule: 'curator',
    input: input({
      collection,
      name: z.string().toLowerCase().regex(MODEL_NAME, 'Use up to 63 letters, digits, hyphens or underscores'),
      files: z
        .array(z.strictObject({ category, file: FileReference }))
        .default([])
        .describe('Each is one example'),
      labels: FileReference.optional().describe('A CSV file with a column `category`, and one `text`, `url` or `id`'),
      searches: z
        .array(z.strictObject({ category, collection: collection.optional(), ...question }))
        .max(CATEGORIES_LIMIT)
        .default([])
        .describe('The matches of each, in this collection unless it names another or a sub-collection'),
      webhook,
    }),
    output: JobSchema,
    async run(call, given) {
      const { archive, principal, view, attached } = call;
      const params: TrainParams = { name: given.name, files: [], searches: [] };
      for (const each of given.files)
        params.files.push({ category: each.category, input: await inputOf(view, each.file) });
      if (given.labels) {
        params.labels = await inputOf(view, given.labels);
        checkLabelsSize(params.labels.name, params.labels.size);
      }
      for (const each of given.searches) {
        const searched = await openView(archive, principal, each.collection ?? view.name);
        params.searches.push({
          category: each.category,
          collection: searched.name,
          query: await parseQuestion(archive, [searched], each),
        });
      }
      if (!params.labels && params.files.length + params.searches.length === 0)
        throw new FondsError('invalid', 'There are no examples: give files, labels or searches.', 'files');
      return describeJob(
        call,
        await submitOn(view, [{ type: 'train-model', params }], { webhook: given.webhook, attached }),
      );
    },
  }),

  listModels: operation({
    method: 'GET',
    path: '/collections/{collection}/models',
    summary: "List every version of the collection's models, with its precision and recall",
    rule: 'curator',
    input: input({ collection }),
    output: z.object({ entries: z.array(ModelSchema) }),
    run: async ({ archive, view }) => ({
      entries: (await modelsOf(archive, view.name)).map((model) => ModelSchema.parse(model)),
    }),
  }),

  deleteModel: operation({
    method: 'DELETE',
    path: '/collections/{collection}/models/{name}',
    summary: 'Delete a model, or one version of it. The categories that it gave stay.',
    rule: 'curator',
    input: input({ collection, name: z.string().toLowerCase().regex(MODEL_NAME), version: z.int().min(1).optional() }),
    output: JobSchema,
    async run(call, { name, version }) {
      const { archive, view, actor, attached } = call;
      await removeModels(archive, actor, await requireVersions(archive, { collection: view.name, name, version }));
      return describeJob(
        call,
        await submitOn(view, [{ type: 'erase-models', params: {} }], { addsOnly: true, attached }),
      );
    },
  }),

  places: operation({
    method: 'GET',
    path: '/collections/{collection}/places',
    summary: 'Count the places of the items that match a search, by period, as GeoJSON',
    rule: 'reader',
    input: input({
      collection,
      ...question,
      period: z.enum(['year', 'month']).default('year'),
      limit: z.int().min(1).max(2000).default(500).describe('The most places; the commonest come first'),
      restricted,
    }),
    output: PlacesSchema,
    async run({ archive, view }, given) {
      const query = await parseQuestion(archive, [view], given);
      const { places, ...counts } = await countPlaces(view, query, given.period, given.limit);
      const features = places.map(({ place, ...more }) => featureOf(place, more));
      return { type: 'FeatureCollection' as const, attribution: GEONAMES_CREDIT, ...counts, features };
    },
  }),
};
