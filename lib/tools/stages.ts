import type { JobContext } from '../archive/registry.js';
import { inBatches, jsonLines, toJsonLines } from '../formats/streams.js';
import { newId, workPrefix } from '../jobs/job.js';
import type { Shard, Stage } from '../jobs/stage.js';
import { deleteAll } from '../ports/object-store.js';
import { type Call, type CallResult, DEFAULT_LIMITS, type Limits } from './call.js';
import { Journal, shardPrefix } from './journal.js';
import { PackWriter, readPack } from './pack.js';
import { CallRunner, failureOf } from './runner.js';

export { stdoutOf } from './journal.js';

export interface ToolWork<Context, S extends Shard, Note, Part, Output> {
  /** Of the stage that runs the tools; the other two are named after it. */
  name: string;
  plan(context: Context): AsyncIterable<S> | Iterable<S>;
  /** Gives the calls of a shard. A call's inputs have been read when `add` returns. */
  feed(context: Context, shard: S, add: (call: Call<Note>) => Promise<void>): Promise<void>;
  /** A call that has failed is a result like any other. */
  collect(context: Context, shard: S, results: AsyncIterable<CallResult<Note>>, index: number): Promise<Part>;
  reduce(context: Context, parts: AsyncIterable<Part>): Promise<Output>;
  limits?(context: Context): Partial<Limits> | undefined;
  /** Where results and outputs are kept, below it by the shard's number. By default, among the job's work. */
  keptAt?(context: Context): string;
  /** Where an earlier run kept its results. The calls that succeeded there are taken over, and not run. */
  resumesFrom?(context: Context): string | undefined;
}

interface ToolShard<S> extends Shard {
  own: S;
  index: number;
  limits: Limits;
  /** Prefixes of keys: all that confined tools can reach, what they must not change, and where results end up. */
  scratch: string;
  notes: string;
  kept: string;
}

/**
 * The three stages that run tools as part of a job: stage in, run, collect. Where tools are confined, the first copies
 * the inputs to a scratch area and the last empties it. Elsewhere the first has nothing to do, and inputs are
 * unpacked as they are needed.
 */
export function toolStages<Context extends JobContext<unknown>, S extends Shard, Note, Part, Output>(
  work: ToolWork<Context, S, Note, Part, Output>,
): [
  Stage<Context, ToolShard<S>, void, void>,
  Stage<Context, ToolShard<S>, void, void>,
  Stage<Context, ToolShard<S>, Part, Output>,
] {
  const areaOf = ({ job }: Context, area: string) =>
    `${workPrefix(job.id)}${area}/${job.stages[job.stage]?.link}-${work.name}/`;
  const planKey = (context: Context) => `${areaOf(context, 'tool-plan')}list`;
  const shardsOf = (context: Context) => jsonLines<ToolShard<S>>(context.archive.objects.stream(planKey(context)));

  async function* planned(context: Context) {
    const limits = { ...DEFAULT_LIMITS, ...work.limits?.(context) };
    const kept = work.keptAt?.(context) ?? areaOf(context, 'tool-results');
    let count = 0;
    for await (const shards of inBatches(work.plan(context), 1000)) {
      yield toJsonLines(
        shards.map((own): ToolShard<S> => {
          const index = count++;
          const [scratch = '', notes = ''] = ['tools', 'tool-notes'].map((area) =>
            shardPrefix(areaOf(context, area), index),
          );
          return { weight: own.weight, own, index, limits, scratch, notes, kept: shardPrefix(kept, index) };
        }),
      );
    }
  }

  /** Gives the calls that have no result yet. */
  async function feedPending(context: Context, shard: ToolShard<S>, kept: Journal, add: (call: Call) => Promise<void>) {
    const finished = await kept.finishedIds();
    const earlier = new Map<string, [CallResult, Journal]>();
    const from = work.resumesFrom?.(context);
    // Lines that were added or removed since have moved others into the next shard.
    for (const index of from ? [shard.index - 1, shard.index, shard.index + 1] : []) {
      const journal = new Journal(context.archive.objects, shardPrefix(from as string, index));
      for await (const result of journal.read()) if (result.ok) earlier.set(result.id, [result, journal]);
    }
    await work.feed(context, shard.own, async (call) => {
      if (finished.has(call.id)) return;
      const found = earlier.get(call.id);
      await (found ? kept.adopt({ ...found[0], note: call.note }, found[1]) : add(call));
    });
  }

  async function stageIn(context: Context, shard: ToolShard<S>): Promise<void> {
    const { objects } = context.archive;
    const kept = new Journal(objects, shard.kept);
    const pack = new PackWriter(objects, shard.scratch);
    const notes: [string, unknown][] = [];
    try {
      await feedPending(context, shard, kept, async (call) => {
        notes.push([call.id, call.note]);
        await pack.add(call).catch((error) => kept.append(failureOf(call, error)));
      });
      await objects.put(shard.notes + newId(), toJsonLines(notes));
      await pack.finish();
    } finally {
      pack.abandon();
      await kept.flush();
    }
  }

  async function run(context: Context, shard: ToolShard<S>): Promise<void> {
    const { objects, host } = context.archive;
    const journal = new Journal(objects, host.confinesTools ? shard.scratch : shard.kept);
    const runner = new CallRunner(context.job.id, host.scratchFolder, shard.limits, journal, context.signal);
    try {
      if (host.confinesTools) {
        const [calls, finished] = await Promise.all([readPack(objects, shard.scratch), journal.finishedIds()]);
        for (const [index, call] of calls.entries()) {
          if (!finished.has(call.id)) await runner.add(call);
          context.progress((shard.weight * index) / calls.length);
        }
      } else await feedPending(context, shard, journal, (call) => runner.add(call));
      await runner.flush();
    } finally {
      await runner.close();
      await journal.flush();
    }
  }

  /** A tool could have written anything to the scratch area, so which item a result is about comes from the notes. */
  async function emptyScratch({ archive: { objects } }: Context, shard: ToolShard<S>, kept: Journal): Promise<void> {
    const notes = new Map<string, unknown>();
    for await (const { key } of objects.list(shard.notes))
      for await (const [id, note] of jsonLines<[string, unknown]>(objects.stream(key))) notes.set(id, note);
    const finished = await kept.finishedIds();
    const scratch = new Journal(objects, shard.scratch);
    const unfinished = [...notes.keys()].some((id) => !finished.has(id));
    for await (const result of unfinished ? scratch.read() : [])
      if (notes.has(result.id) && !finished.has(result.id))
        await kept.adopt({ ...result, note: notes.get(result.id) }, scratch);
    await kept.flush();
    await deleteAll(objects, shard.scratch);
  }

  return [
    {
      name: `${work.name}-stage-in`,
      async *plan(context) {
        await context.archive.objects.put(planKey(context), planned(context), { ifAbsent: true });
        if (context.archive.host.confinesTools) yield* shardsOf(context);
      },
      map: stageIn,
      async reduce() {},
    },
    { name: work.name, needs: 'tools', plan: shardsOf, map: run, async reduce() {} },
    {
      name: `${work.name}-collect`,
      plan: shardsOf,
      async map(context, shard) {
        const kept = new Journal(context.archive.objects, shard.kept);
        if (context.archive.host.confinesTools) await emptyScratch(context, shard, kept);
        return work.collect(context, shard.own, kept.read<Note>(), shard.index);
      },
      reduce: work.reduce,
    },
  ];
}
