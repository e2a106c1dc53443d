import type { ItemShard } from '../archive/item-shards.js';
import { principalOf } from '../archive/users.js';
import { FondsError } from '../errors.js';
import type { JobType, Stage } from '../jobs/stage.js';
import { loadClassifier, type Model, usableModel } from './categories/models.js';
import { entitiesOf } from './entities/entity.js';
import { RECOGNISED_LANGUAGES, RECOGNISER, recognise } from './entities/recogniser.js';
import { FieldWriter, MINED_BY } from './fields.js';
import { type MineContext, planMining, textsOfShard, unlessGone } from './selection.js';
import { countOne, emptyResult, type MiningResult, sumResults } from './tally.js';

/** The model, if whoever asked for it may still use it. */
async function modelOf({ archive, params, job }: MineContext, version?: number): Promise<Model | undefined> {
  if (!params.categories) return undefined;
  const principal = await principalOf(archive, params.standingFor ?? job.owner);
  if (!principal) throw new FondsError('forbidden', 'The user who chose the model is no longer active.');
  const { model } = params.categories;
  return usableModel(archive, principal, { ...model, version: version ?? model.version });
}

const findsEntities = ({ params }: MineContext) => params.entities && !params.recogniser;

const mine: Stage<MineContext, ItemShard & { version?: number }, MiningResult, MiningResult> = {
  name: 'mine',
  async *plan(context) {
    // Every shard uses the same version, even if a newer one is trained meanwhile.
    const version = (await unlessGone(context, modelOf(context)))?.version;
    if (version === undefined && !findsEntities(context)) return;
    for await (const shard of planMining(context)) yield { ...shard, version };
  },
  async map(context, shard) {
    const { archive, params } = context;
    const model = shard.version === undefined ? undefined : await modelOf(context, shard.version);
    const classifier = model && (await loadClassifier(archive, model));
    const writer = new FieldWriter(archive);
    const result = emptyResult();
    for await (const subject of textsOfShard(context, shard)) {
      const { text, language } = subject;
      result.items++;
      if (findsEntities(context)) {
        if (RECOGNISED_LANGUAGES.includes(language)) {
          const entities = entitiesOf(recognise(text));
          if (entities.length > 0) result.withEntities++;
          if (await writer.writeEntities(subject, MINED_BY + RECOGNISER, entities)) result.located++;
        } else result.otherLanguages = countOne(result.otherLanguages, language || 'unknown');
      }
      if (model && classifier && params.categories) {
        const { category, confidence } = classifier.classify(text);
        const name = confidence >= params.categories.confidence ? model.categories[category]?.category : undefined;
        if (name) result.categories = countOne(result.categories, name);
        else result.unsure++;
        const source = `${MINED_BY}the model ${model.name}@${model.version} (${model.sha256.slice(0, 12)})`;
        await writer.write(subject, source, { [params.categories.field]: name ? [name] : [] });
      }
    }
    await writer.flush();
    return { ...result, kept: writer.kept };
  },
  reduce: sumResults,
};

/** Adds entities, places and categories to the items of a view. */
export const mineJob: JobType<MineContext> = { stages: [mine] };
