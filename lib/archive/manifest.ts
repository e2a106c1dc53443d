import { randomBytes } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { MIB } from '../formats/bytes.js';
import { toJsonLines } from '../formats/streams.js';
import type { ProblemTally } from '../jobs/problems.js';
import { getJson, missingObject, type ObjectStore, putJson } from '../ports/object-store.js';
import { type Item, isDependent } from './item.js';

/** Enough to plan a job, and small enough to keep in a row. */
export interface Statistics {
  items: number;
  /** Revisits and segmented captures. */
  dependents: number;
  first?: string;
  last?: string;
  /** Items by `status served detected`, such as `200 text/html text/html`. Past 300 kinds, the rest are under `*`. */
  types: Record<string, number>;
  damaged: number;
}

/** A gzip member of the manifest. `bytes` is the stored size of its items. */
export interface Block {
  offset: number;
  length: number;
  bytes: number;
}

export interface Summary {
  statistics: Statistics;
  /** The key of the manifest: gzipped JSON lines, an item each, in the container's order. */
  manifest: string;
  blocks: Block[];
  problems: ProblemTally;
}

export const originalKey = (id: string): string => `archive/originals/${id}`;
/** Under it lie a container's summary, manifest and seekable copies. */
export const containerPrefix = (id: string): string => `archive/containers/${id}/`;
export const summaryKey = (id: string): string => `${containerPrefix(id)}summary.json`;
export const copyKey = (id: string, name: string): string => `${containerPrefix(id)}${name}`;

const BLOCK_ITEMS = 1000;
const BLOCK_BYTES = 2 * MIB;
const TYPE_LIMIT = 300;

function count(statistics: Statistics, item: Item, kinds: Set<string>): void {
  if (item.kind === 'segment') return;
  statistics.items++;
  if (isDependent(item)) statistics.dependents++;
  if (!statistics.first || item.date < statistics.first) statistics.first = item.date;
  if (!statistics.last || item.date > statistics.last) statistics.last = item.date;
  const kind = `${item.status ?? '-'} ${item.mime} ${item.detected ?? '-'}`;
  if (kinds.size < TYPE_LIMIT) kinds.add(kind);
  const counted = kinds.has(kind) ? kind : '*';
  statistics.types[counted] = (statistics.types[counted] ?? 0) + 1;
}

/** Stores a container's manifest and summary. If another ingest has stored them first, those are kept and returned. */
export async function writeManifest(
  objects: ObjectStore,
  id: string,
  items: AsyncIterable<Item>,
  problems: () => ProblemTally,
): Promise<Summary> {
  const statistics: Statistics = { items: 0, dependents: 0, types: {}, damaged: 0 };
  const blocks: Block[] = [];
  const kinds = new Set<string>();
  async function* members() {
    let lines: object[] = [];
    let bytes = 0;
    const close = () => {
      const member = gzipSync(toJsonLines(lines), { level: 3 });
      const last = blocks.at(-1);
      blocks.push({ offset: last ? last.offset + last.length : 0, length: member.length, bytes });
      [lines, bytes] = [[], 0];
      return member;
    };
    for await (const item of items) {
      count(statistics, item, kinds);
      bytes += item.length;
      // A manifest serves every collection that holds the container.
      if (
        lines.push({ ...item, collection: undefined, container: item.container === id ? undefined : item.container }) >=
          BLOCK_ITEMS ||
        bytes >= BLOCK_BYTES
      )
        yield close();
    }
    if (lines.length > 0) yield close();
  }
  const manifest = `${containerPrefix(id)}manifest-${randomBytes(4).toString('hex')}.jsonl.gz`;
  await objects.put(manifest, members());
  const summary: Summary = { statistics, manifest, blocks, problems: problems() };
  statistics.damaged = summary.problems.counts.damaged;
  if (await putJson(objects, summaryKey(id), summary, { ifAbsent: true })) return summary;
  await objects.delete(manifest);
  return readSummary(objects, id);
}

export async function readSummary(objects: ObjectStore, id: string): Promise<Summary> {
  const summary = await getJson<Summary>(objects, summaryKey(id));
  if (!summary) throw missingObject(summaryKey(id));
  return summary;
}

/** A container's items, a block at a time. `share` takes only the blocks of one of several parts of about equal size. */
export async function* readManifest(
  objects: ObjectStore,
  collection: string,
  id: string,
  share = { part: 0, parts: 1 },
): AsyncGenerator<Item[]> {
  const { manifest, blocks } = await readSummary(objects, id);
  const total = blocks.reduce((sum, { bytes }) => sum + bytes, 1);
  let before = 0;
  for (const block of blocks) {
    const part = Math.floor((before / total) * share.parts);
    before += block.bytes;
    if (part !== share.part) continue;
    const member = await objects.get(manifest, block);
    if (!member) throw missingObject(manifest);
    const lines = gunzipSync(member).toString().split('\n').slice(0, -1);
    yield lines.map((line) => ({ container: id, ...JSON.parse(line), collection }) as Item);
  }
}
