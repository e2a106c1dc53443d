import { randomBytes } from 'node:crypto';
import { MIB } from '../formats/bytes.js';
import type { Shard } from '../jobs/stage.js';
import { getJson, missingObject, type ObjectStore, putJson } from '../ports/object-store.js';

// A package may have more files than memory should hold, so its lists lie in the object store and are read in blocks.

/** A JSON array in a range of an object. */
export interface Block {
  key: string;
  offset: number;
  length: number;
  weight: number;
  /** The `listKey` of its first entry. */
  first: string;
}

export interface BlockShard extends Shard {
  blocks: Block[];
}

interface Listable {
  size: number;
  representation?: string;
  path?: string;
}

/** What a file costs to handle whatever its size, as so many bytes. */
const FILE_WEIGHT = 16 * 1024;
const BLOCK_ENTRIES = 500;
const OBJECT_SIZE = 4 * MIB;
const SHARD_WEIGHTS = { least: 2 * MIB, most: 512 * MIB };

export const listKey = ({ representation, path }: Omit<Listable, 'size'>): string => `${representation}/${path}`;

export const weightOf = (size: number, files = 1): number => size + files * FILE_WEIGHT;

/** A key under a prefix that no other try of a step uses. */
export const ownKey = (prefix: string, name: string): string => `${prefix}${name}-${randomBytes(6).toString('hex')}`;

export class ListWriter<T extends Listable> {
  private readonly blocks: Block[] = [];
  private entries: T[] = [];
  private weight = 0;
  private held: Buffer[] = [];
  private size = 0;
  private key: string;

  /** Blocks of little weight let work on the files be shared out evenly. */
  constructor(
    private readonly objects: ObjectStore,
    private readonly prefix: string,
    private readonly blockWeight = SHARD_WEIGHTS.least,
  ) {
    this.key = ownKey(prefix, 'list');
  }

  async add(entry: T): Promise<void> {
    this.weight += weightOf(entry.size);
    if (this.entries.push(entry) >= BLOCK_ENTRIES || this.weight >= this.blockWeight) this.endBlock();
    if (this.size >= OBJECT_SIZE) await this.endObject();
  }

  async close(): Promise<Block[]> {
    this.endBlock();
    await this.endObject();
    return this.blocks;
  }

  private endBlock(): void {
    const { entries, weight, key } = this;
    if (!entries[0]) return;
    const bytes = Buffer.from(JSON.stringify(entries));
    this.blocks.push({ key, offset: this.size, length: bytes.length, weight, first: listKey(entries[0]) });
    this.held.push(bytes);
    [this.entries, this.weight, this.size] = [[], 0, this.size + bytes.length];
  }

  private async endObject(): Promise<void> {
    const { key, held } = this;
    [this.key, this.held, this.size] = [ownKey(this.prefix, 'list'), [], 0];
    if (held.length > 0) await this.objects.put(key, Buffer.concat(held));
  }
}

/** Stores the blocks of a list, and gives the key by which it is known. */
export async function saveList(objects: ObjectStore, prefix: string, blocks: Block[]): Promise<string> {
  const key = ownKey(prefix, 'blocks');
  await putJson(objects, key, blocks);
  return key;
}

export async function writeList<T extends Listable>(
  objects: ObjectStore,
  prefix: string,
  entries: AsyncIterable<T> | Iterable<T>,
  blockWeight?: number,
): Promise<string> {
  const writer = new ListWriter<T>(objects, prefix, blockWeight);
  for await (const entry of entries) await writer.add(entry);
  return saveList(objects, prefix, await writer.close());
}

export async function blocksOf(objects: ObjectStore, list: string): Promise<Block[]> {
  const blocks = await getJson<Block[]>(objects, list);
  if (!blocks) throw missingObject(list);
  return blocks;
}

export async function readBlock<T>(objects: ObjectStore, block: Block): Promise<T[]> {
  const bytes = await objects.get(block.key, block);
  if (!bytes) throw missingObject(block.key);
  return JSON.parse(bytes.toString());
}

/** The entries of a list, or of some of its blocks. */
export async function* entriesIn<T>(objects: ObjectStore, list: string | Block[]): AsyncGenerator<T> {
  for (const block of typeof list === 'string' ? await blocksOf(objects, list) : list)
    yield* await readBlock<T>(objects, block);
}

/** Cuts a list into about `wanted` shards, in its order. */
export async function* shardsOf(objects: ObjectStore, list: string, wanted: number): AsyncGenerator<BlockShard> {
  const blocks = await blocksOf(objects, list);
  const total = blocks.reduce((sum, { weight }) => sum + weight, 0);
  const target = Math.min(SHARD_WEIGHTS.most, Math.max(SHARD_WEIGHTS.least, total / wanted));
  let shard: BlockShard = { weight: 0, blocks: [] };
  for (const block of blocks) {
    shard.blocks.push(block);
    shard.weight += block.weight;
    if (shard.weight < target && block !== blocks.at(-1)) continue;
    yield shard;
    shard = { weight: 0, blocks: [] };
  }
}
