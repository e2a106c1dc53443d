import pMap from 'p-map';
import { FondsError } from '../../errors.js';
import { BUFFER_LIMIT, type ByteSource, bufferSource, chunksOf } from '../../formats/bytes.js';
import { isWebArchive } from '../../formats/records/reader.js';
import { isDiskFull } from '../../jobs/calls.js';
import type { SearchDocument } from '../../ports/search-index.js';
import type { Collection } from '../collections.js';
import { DocumentBatch, documentOf, indexDocuments } from '../documents.js';
import { beginHolding, commitHolding, findHolding, type HoldingRecord, isReady } from '../holdings.js';
import { type Item, isDependent } from '../item.js';
import { openContainer } from '../item-reader.js';
import { writeItemRows } from '../item-rows.js';
import { originalKey, readSummary, type Statistics, type Summary } from '../manifest.js';
import type { JobContext, Registry } from '../registry.js';
import { restoreContainer } from '../removal.js';
import { blockHashesKey, fingerprint, type Input, openInput, verified } from '../sources.js';
import { checkBlockDigest, matchesPayloadDigest } from './capture.js';
import { describe } from './describe.js';
import { type Scanner, scanContainer } from './scan.js';

export interface Ingested {
  name: string;
  container: string;
  items: number;
  /** False if the collection held it already. */
  added: boolean;
}

export class NotAnArchive extends FondsError {}

export async function openWebArchive(context: JobContext<unknown>, input: Input): Promise<ByteSource> {
  const source = await openInput(context.archive.objects, input);
  if (source.size === 0) throw new NotAnArchive('invalid', 'the file is empty');
  if (!(await isWebArchive(source))) throw new NotAnArchive('invalid', 'it is not a WARC, ARC or WACZ file');
  return source;
}

/** Checks a record's digests and describes its item. Gives the text to index. */
export const describeRecords =
  (registry: Registry, fullText: boolean): Scanner<string>['visit'] =>
  async (archived, content, report) => {
    const isSound = await checkBlockDigest(archived, report);
    if (!content || isDependent(content.item) || content.item.kind === 'segment') return undefined;
    const { digest, truncated, url } = content.item;
    if (isSound && digest && !truncated && !(await matchesPayloadDigest(content, digest)))
      report('damaged', `the body of ${url} does not match its payload digest`);
    const text = await describe(registry, content, report);
    return fullText ? text : '';
  };

/** The share of a file's progress that hashing it stands for. */
const HASHING = 0.1;

/**
 * Takes web archives into a collection. Nothing of them can be seen until `commit`; small files share their writes to
 * the index, which cost less in large batches.
 */
export class IngestBatch {
  private readonly scanned = new Map<string, { record: HoldingRecord; statistics: Statistics }>();
  private readonly items: Item[] = [];
  private readonly documents = new DocumentBatch((batch) => this.index(batch));

  constructor(
    private readonly context: JobContext<unknown>,
    private readonly collection: Collection,
    private generations: string[],
    private readonly inPlace: boolean,
  ) {}

  async add(input: Input, progress: (done: number) => void): Promise<Ingested> {
    const { archive, job } = this.context;
    const { objects } = archive;
    const { name } = input;
    const collection = this.collection.name;
    const file = await openWebArchive(this.context, input);
    // A small file is read once, and cannot change after that. A large one is checked as it is copied, and then read from the copy.
    const held = file.size <= BUFFER_LIMIT ? await file.read(0, file.size) : undefined;
    const source = held ? bufferSource(held) : file;
    const path = this.inPlace && 'path' in input ? input.path : undefined;
    const { id, blockHashes } = await fingerprint(source, path !== undefined, (done) => progress(done * HASHING));
    if (input.sha256 && input.sha256 !== id)
      throw new FondsError('invalid', `its SHA-256 is ${id}, not the ${input.sha256} that was stated`);
    const earlier = await findHolding(archive, collection, id);
    const known = isReady(earlier) ? earlier : undefined;
    // A stored copy is never given up for one in place.
    const inPlace = known && !known.inPlace ? undefined : path;
    const record: HoldingRecord = {
      collection,
      id,
      name: known?.name ?? name,
      size: source.size,
      added: known?.added ?? new Date().toISOString(),
      inPlace,
    };
    await beginHolding(archive, record);
    if (inPlace) await objects.put(blockHashesKey(id), blockHashes, { ifAbsent: true });
    else if ((await objects.head(originalKey(id)))?.size !== source.size)
      await objects.put(originalKey(id), held ?? verified(chunksOf(source), id, name));
    await restoreContainer(archive, job.owner, collection, id);

    if (known) {
      const { statistics, problems } = await readSummary(objects, id);
      if (known.inPlace !== inPlace) await commitHolding(archive, record, statistics, []);
      for (const problem of problems.first)
        if (problem.level === 'damaged') this.context.report({ ...problem, file: name });
      return { name, container: id, items: statistics.items, added: false };
    }
    const { statistics } = await this.scan(record, held ? source : await openContainer(objects, record), (offset) =>
      progress(source.size * HASHING + offset * (1 - HASHING)),
    );
    const added = !this.scanned.has(id);
    if (added) this.scanned.set(id, { record, statistics });
    return { name, container: id, items: statistics.items, added };
  }

  async commit(): Promise<void> {
    const { archive } = this.context;
    await writeItemRows(archive.rows, this.items.splice(0));
    await this.documents.flush();
    await pMap(
      this.scanned.values(),
      ({ record, statistics }) => commitHolding(archive, record, statistics, this.generations),
      { concurrency: 8 },
    );
  }

  private scan(record: HoldingRecord, source: ByteSource, progress: (offset: number) => void): Promise<Summary> {
    const { rows, registry } = this.context.archive;
    return scanContainer<string>(this.context, record, source, {
      visit: describeRecords(registry, this.collection.fullText),
      keep: async (item, text = '') => {
        if (this.items.push(item) >= 4000) await writeItemRows(rows, this.items.splice(0));
        if (item.kind !== 'segment') await this.documents.add(documentOf(item, text));
      },
      progress,
    });
  }

  /** Storage and replay do not wait for an index that fails. The next stage tries it again. */
  private async index(documents: SearchDocument[]): Promise<void> {
    try {
      await indexDocuments(this.context.archive, this.generations, documents);
    } catch (error) {
      if (isDiskFull(error)) throw error;
      this.generations = [];
    }
  }
}
