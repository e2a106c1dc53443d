import { posix } from 'node:path';
import { objectSource } from '../../archive/sources.js';
import { chunksOf, sourceBody } from '../../formats/bytes.js';
import { digestOf } from '../../formats/digest.js';
import { identifier } from '../../reference/identify.js';
import { type Block, type BlockShard, ownKey, saveList } from '../lists.js';
import { joined, placeOf } from '../names.js';
import { type Entry, identified } from '../payload.js';
import { isFormatAmong, type MigrationRule, packageSettings } from '../settings.js';
import { callsOf, causeOf, toolTask } from '../tool-task.js';
import type { Work } from '../work.js';
import { inChunks, tidyTime } from '../writing/files.js';
import { identify } from './identify.js';

/** What came of one rule for one file. */
export interface Migration {
  rule: string;
  source: NonNullable<Entry['source']>;
  size: number;
  tool: string;
  time: string;
  copy?: Entry;
  failure?: string;
}

export interface Migrated {
  list: string;
  /** As they were when they were applied. */
  rules: Pick<MigrationRule, 'name' | 'to' | 'required'>[];
}

const isMigrated = ({ record }: Work, { from }: MigrationRule, entry: Entry): boolean =>
  isFormatAmong(from, entry) && placeOf(record.kind ?? 'files', entry.path).part === 'content';

export const migrate = toolTask<BlockShard & { rule: MigrationRule }, Migration['source'], Block[], Migrated>({
  name: 'migrate',
  summary: "Make the copies that the collection's migration rules ask for",
  after: ['identify'],
  async *plan(work) {
    for (const rule of packageSettings(work.collection).migrations) {
      for await (const shard of work.shards(work.outputOf(identify).list, 2)) {
        let weight = 0;
        for await (const entry of work.entries(shard.blocks))
          if (isMigrated(work, rule, entry)) weight += entry.size + 1;
        if (weight > 0) yield { ...shard, weight, rule };
      }
    }
  },
  async feed(work, { blocks, rule }, add) {
    const call = await callsOf(work, rule);
    for await (const entry of work.entries(blocks)) {
      if (!isMigrated(work, rule, entry)) continue;
      // A restriction by either digest of the original must close the copy too.
      const sha1 = await digestOf(await sourceBody(await work.payload.open(entry), 0, entry.size), 'sha1');
      await add(call(entry, { path: entry.path, raw: entry.raw, sha256: entry.sha256, sha1 }));
    }
  },
  async collect(work, { rule }, results) {
    const { objects } = work;
    const formatOf = await identifier(objects);
    const list = work.newList<Migration>();
    const object = ownKey(work.prefix, 'copies');
    // A tool's outputs go with the job, so they are copied to the package's own working files.
    async function* copies() {
      let offset = 0;
      for await (const result of results) {
        const { note: source, tool, outputs } = result;
        const migration: Migration = { rule: rule.name, source, size: 0, tool, time: new Date().toISOString() };
        const [{ key, sha256, size = 0, name = '' } = {}] = outputs;
        if (!result.ok) migration.failure = causeOf(result);
        else if (!key || !sha256 || size === 0 || outputs.length > 1)
          migration.failure = outputs.length > 1 ? `it gave ${outputs.length} files, not one` : 'it gave no output';
        else {
          const bytes = objectSource(objects, key, size);
          migration.copy = {
            ...joined(source, posix.extname(name) || '.out'),
            ...identified(await formatOf(bytes, name)),
            ...{ representation: rule.name, size, sha256, modified: tidyTime(Date.now()), object, offset, source },
          };
          yield* chunksOf(bytes);
          offset += size;
        }
        await list.add(migration);
      }
    }
    await objects.put(object, inChunks(copies()));
    return list.close();
  },
  async finish(work, parts) {
    const blocks: Block[] = [];
    for await (const part of parts) blocks.push(...part);
    const rules = packageSettings(work.collection).migrations.map(({ name, to, required }) => ({ name, to, required }));
    const output = { list: await saveList(work.objects, work.prefix, blocks), rules };
    return blocks.length > 0
      ? { detail: `Applied the rules ${rules.map(({ name }) => name).join(', ')}.`, output }
      : { outcome: 'skipped', detail: 'No migration rule applies to any file.', output };
  },
});
