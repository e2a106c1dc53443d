import type { ItemShard } from '../archive/item-shards.js';
import type { JobType } from '../jobs/stage.js';
import { fileCall } from '../tools/call.js';
import { findOperation } from '../tools/catalogue.js';
import { stdoutOf, toolStages } from '../tools/stages.js';
import { entitiesOf, type Named } from './entities/entity.js';
import { readMentions } from './entities/tool-output.js';
import { FieldWriter, MINED_BY_TOOL } from './fields.js';
import type { MiningPlan } from './plan.js';
import { type MineContext, planMining, textsOfShard, unlessGone } from './selection.js';
import { countOne, emptyResult, type MiningResult, sumResults } from './tally.js';

type Recogniser = NonNullable<MiningPlan['recogniser']>;

const recogniserOf = ({ params }: MineContext) => params.recogniser as Recogniser;

const isRead = ({ languages }: Recogniser, language: string) => languages?.includes(language) ?? true;

const operationOf = (context: MineContext) =>
  findOperation(context.archive, recogniserOf(context).tool, recogniserOf(context).operation);

const stages = toolStages<MineContext, ItemShard, null, MiningResult, MiningResult>({
  name: 'recognise',
  async *plan(context) {
    if (await unlessGone(context, operationOf(context))) yield* planMining(context);
  },
  async feed(context, shard, add) {
    const operation = await operationOf(context);
    // What is cut is reported once, as the results are collected.
    for await (const { item, text, language } of textsOfShard({ ...context, report() {} }, shard)) {
      if (!isRead(recogniserOf(context), language)) continue;
      const file = { id: `${item.collection} ${item.id}`, name: `${item.id}.txt`, open: () => [Buffer.from(text)] };
      await add(fileCall(operation, file, null));
    }
  },
  async collect(context, shard, results) {
    const { archive, params } = context;
    const found = new Map<string, { tool: string; entities: ReturnType<typeof entitiesOf> } | { fault: string }>();
    for await (const result of results) {
      const mentions: Named[] | undefined = result.ok
        ? readMentions((await stdoutOf(archive.objects, result)).toString())
        : undefined;
      const failure = `${result.error ?? `exit code ${result.exitCode}`} ${result.stderr.trim().slice(-300)}`.trim();
      const fault = result.ok ? 'it printed no lines of a name, a tab and a label' : failure;
      found.set(result.id, mentions ? { tool: result.tool, entities: entitiesOf(mentions) } : { fault });
    }
    const writer = new FieldWriter(archive);
    const tally = emptyResult();
    for await (const subject of textsOfShard(context, shard)) {
      const { item, language, report } = subject;
      const outcome = found.get(`${item.collection} ${item.id}`);
      tally.items++;
      if (!isRead(recogniserOf(context), language))
        tally.otherLanguages = countOne(tally.otherLanguages, language || 'unknown');
      else if (outcome && 'fault' in outcome)
        report(
          params.standingFor ? 'skipped' : 'failed',
          `${recogniserOf(context).tool} failed on ${item.url}: ${outcome.fault}`,
        );
      else if (outcome) {
        if (outcome.entities.length > 0) tally.withEntities++;
        if (await writer.writeEntities(subject, MINED_BY_TOOL + outcome.tool, outcome.entities)) tally.located++;
      }
    }
    await writer.flush();
    return { ...tally, kept: writer.kept };
  },
  reduce: sumResults,
});

/** Adds the entities that a toolspec's program finds, and their places. */
export const mineWithToolJob: JobType<MineContext> = { stages };
