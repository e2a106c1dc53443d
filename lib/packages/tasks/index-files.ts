import { gzipSync } from 'node:zlib';
import { type Addition, additionsPrefix } from '../../archive/added-fields.js';
import { Content } from '../../archive/content.js';
import { DocumentBatch, documentOf, indexDocuments } from '../../archive/documents.js';
import { liveGenerations } from '../../archive/generations.js';
import { describe as describeItem } from '../../archive/ingest/describe.js';
import type { Item } from '../../archive/item.js';
import { containerPrefix, originalKey, writeManifest } from '../../archive/manifest.js';
import type { ItemReport } from '../../archive/text.js';
import { type ByteSource, sourceBody } from '../../formats/bytes.js';
import { shortHash } from '../../formats/digest.js';
import { hasWebArchiveName } from '../../formats/records/names.js';
import { isWebArchive } from '../../formats/records/reader.js';
import { isTextType } from '../../formats/sniff.js';
import { collect, toJsonLines } from '../../formats/streams.js';
import { surt } from '../../formats/surt.js';
import { isDiskFull } from '../../jobs/calls.js';
import { addTally, emptyTally, type ProblemTally, tallyOf } from '../../jobs/problems.js';
import { getJson } from '../../ports/object-store.js';
import { additionFor, type FileDescription } from '../about.js';
import { scanCaptures } from '../captures.js';
import { unindexContainer } from '../containers.js';
import type { Listed } from '../listing.js';
import { type Block, type BlockShard, weightOf, writeList } from '../lists.js';
import { baseName, fileId, fileUrl, isFolder, placeOf, SUBMISSION } from '../names.js';
import type { Entry } from '../payload.js';
import { counted, fanOutTask } from '../task.js';
import { outputIn, type Work } from '../work.js';
import { isoTime } from '../writing/files.js';
import { describe } from './describe.js';
import { pack } from './pack.js';
import { holdingOf } from './store.js';

interface Part {
  files: Block[];
  captures: Block[];
  /** Those that have all of its documents. */
  generations: string[];
  problems: ProblemTally;
}

const WARC = 'application/warc';

function itemOf(work: Work, container: string, entry: Entry, described: FileDescription | undefined): Item {
  const { id, collection, kind = 'files' } = work.record;
  const { representation, path, size, source, format } = entry;
  const url = fileUrl(id, representation, entry);
  const { part } = placeOf(kind, (source ?? entry).path);
  return {
    id: fileId(id, representation, path),
    collection,
    kind: 'file',
    url,
    key: surt(url),
    date: isoTime(entry.modified),
    mime: entry.mime,
    title: described?.title,
    size,
    digest: `sha256:${entry.sha256}`,
    container,
    offset: entry.offset,
    length: size,
    package: id,
    origin: source && {
      id: fileId(id, SUBMISSION, source.path),
      key: surt(fileUrl(id, SUBMISSION, source)),
      digests: [`sha256:${source.sha256}`, ...(source.sha1 ? [source.sha1] : [])],
    },
    facets: {
      ...described?.facets,
      representation: [representation],
      part: [part],
      ...(format && { puid: [format.puid] }),
    },
  };
}

const holdsCaptures = async ({ path, mime }: Entry, source: ByteSource) =>
  (hasWebArchiveName(path) || mime === WARC) && source.size > 4 && (await isWebArchive(source));

async function indexShard(work: Work, { blocks }: BlockShard): Promise<Part> {
  const { archive, objects, context, collection } = work;
  const holding = holdingOf(work);
  const { files: key } = work.outputOf(describe);
  const described = new Map(key ? await getJson<[string, FileDescription][]>(objects, key) : []);
  const addition = additionFor(work.about, 1);
  addition.fields = Object.fromEntries(Object.entries(addition.fields ?? {}).filter(([, values]) => values.length > 0));
  const fields = Object.fromEntries(
    Object.entries(addition.fields).map(([name, values]) => [name, { values, source: addition.source }]),
  );
  const addedText = new Map([[addition.textName as string, addition.text as string]]);
  const [files, captures, problems] = [work.newList<Listed>(), work.newList<Item>(), emptyTally()];
  const log: Buffer[] = [];
  const logged: Addition[] = [];
  let generations = await liveGenerations(archive);
  // Storage does not wait for an index that fails. The job's last stage tries it again.
  const documents = new DocumentBatch((batch) =>
    indexDocuments(archive, generations, batch).catch((error) => {
      if (isDiskFull(error)) throw error;
      generations = [];
    }),
  );
  let done = 0;
  for await (const entry of work.entries(blocks)) {
    const { representation, path, size, format } = entry;
    if (isFolder(entry)) {
      await files.add({ representation, path, raw: entry.raw, size });
      continue;
    }
    const reportAt =
      (offset?: number): ItemReport =>
      (level, cause) => {
        const problem = { level, file: `${work.record.delivery.name}/${path}`, offset, cause };
        context.report(problem);
        addTally(problems, tallyOf([problem]));
      };
    const item = itemOf(work, holding.id, entry, described.get((entry.source ?? entry).path));
    const source = await work.payload.open({ ...entry, object: originalKey(holding.id) });
    // The words of a web archive belong to its captures, which can be restricted one by one.
    if (await holdsCaptures(entry, source))
      Object.assign(item, { holdsCaptures: true, detected: isTextType(item.mime) ? WARC : item.mime });
    const content = new Content(item, { contentType: item.mime, stored: await sourceBody(source, 0, size) });
    const text = await describeItem(archive.registry, content, reportAt());
    item.title ??= baseName(entry);
    await documents.add(documentOf(item, collection.fullText ? text : '', fields, addedText));
    await files.add({ representation, path, size, format, item });
    if (logged.push({ ...addition, item: item.id }) === 500) log.push(gzipSync(toJsonLines(logged.splice(0))));
    if (item.holdsCaptures) {
      await scanCaptures(work, holding, item, source, reportAt, async (capture, words) => {
        await captures.add(capture);
        if (capture.kind !== 'segment') await documents.add(documentOf(capture, words));
      });
    }
    done += weightOf(size);
    context.progress(done);
  }
  await documents.flush();
  log.push(gzipSync(toJsonLines(logged)));
  // The documents have the addition already. A rebuild takes it from this log, whose name sorts before all later ones.
  await objects.put(
    `${additionsPrefix(collection.name, holding.id)}0-${shortHash(blocks[0]?.first ?? '', 16)}.jsonl.gz`,
    Buffer.concat(log),
  );
  return { files: await files.close(), captures: await captures.close(), generations, problems };
}

export interface Indexed {
  listing: string;
  generations: string[];
}

export const indexFiles = fanOutTask<BlockShard, Part, Indexed>({
  name: 'index',
  summary: 'Make an item of each file, with its text, and of each capture in a web archive',
  after: ['verify'],
  plan: (work) => work.shards(work.outputOf(pack).list),
  map: indexShard,
  async finish(work, given) {
    const { container } = work.outputOf(pack);
    const parts = await collect(given);
    const problems = emptyTally();
    for (const part of parts) addTally(problems, part.problems);
    async function* items() {
      for (const { files, captures } of parts) {
        for await (const { item } of work.entries<Listed>(files)) if (item) yield item;
        yield* work.entries<Item>(captures);
      }
    }
    const listed = work.entries<Listed>(parts.flatMap(({ files }) => files));
    const listing = await writeList(work.objects, containerPrefix(container), listed, Infinity);
    const { statistics } = await writeManifest(work.objects, container, items(), () => problems);
    const generations = (parts[0]?.generations ?? []).filter((each) =>
      parts.every((part) => part.generations.includes(each)),
    );
    return { detail: `Made ${counted(statistics.items, 'item')}.`, output: { listing, generations } };
  },
  async undo(archive, record) {
    const packed = outputIn(record, pack);
    if (packed) await unindexContainer(archive, record.collection, packed.container);
  },
});
