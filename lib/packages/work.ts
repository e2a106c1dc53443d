import type { Archive } from '../archive/archive.js';
import type { Collection } from '../archive/collections.js';
import type { JobContext } from '../archive/registry.js';
import { FondsError } from '../errors.js';
import type { ProblemLevel } from '../jobs/problems.js';
import type { ObjectStore } from '../ports/object-store.js';
import { type Block, type BlockShard, entriesIn, ListWriter, ownKey, shardsOf } from './lists.js';
import { type Entry, PayloadReader, type Placed } from './payload.js';
import { type About, type PackageRecord, workingPrefix } from './records.js';
import type { Task } from './task.js';
import { inChunks, Meter, type Several, tidyTime, XML_TYPE } from './writing/files.js';

export const taskPrefix = ({ collection, id }: PackageRecord, task: string): string =>
  `${workingPrefix(collection, id)}${task}/`;

/** What a task gave, if it has been done. */
export const outputIn = <Output>({ tasks }: PackageRecord, { name }: Task<Output>): Output | undefined =>
  tasks.find(({ task }) => task === name)?.output as Output | undefined;

/** What one step of a task works with. What it writes outlasts the job, until the package is stored or rolled back. */
export class Work {
  readonly archive: Archive;
  readonly objects: ObjectStore;
  readonly payload: PayloadReader;
  readonly prefix: string;

  constructor(
    readonly context: JobContext<unknown>,
    readonly collection: Collection,
    readonly record: PackageRecord,
    task: string,
  ) {
    this.archive = context.archive;
    this.objects = context.archive.objects;
    this.payload = new PayloadReader(this.objects);
    this.prefix = taskPrefix(record, task);
  }

  get about(): About {
    return this.record.about as About;
  }

  outputOf<Output>(task: Task<Output>): Output {
    const output = outputIn(this.record, task);
    if (output === undefined) throw new FondsError('conflict', `The task ${task.name} has not been done.`);
    return output;
  }

  entries<T = Entry>(list: string | Block[]): AsyncIterable<T> {
    return entriesIn<T>(this.objects, list);
  }

  shards(list: string, each = 6): AsyncIterable<BlockShard> {
    return shardsOf(this.objects, list, this.archive.host.parallelism * each);
  }

  newList<T extends { size: number } = Entry>(): ListWriter<T> {
    return new ListWriter<T>(this.objects, this.prefix);
  }

  /** Keeps a file that is to go into the AIP. */
  async save(path: string, content: Several<string | Buffer>, mime = XML_TYPE): Promise<Placed> {
    const [object, meter] = [ownKey(this.prefix, 'file'), new Meter()];
    await this.objects.put(object, meter.through(inChunks(content)));
    return { path, mime, object, offset: 0, modified: tidyTime(Date.now()), ...meter.reading() };
  }

  /** Tells of a problem with a file of the delivery. */
  report(level: ProblemLevel, path: string, cause: string): void {
    this.context.report({ level, file: `${this.record.delivery.name}/${path}`, cause });
  }
}
