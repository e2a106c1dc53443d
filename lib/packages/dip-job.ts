import { randomUUID } from 'node:crypto';
import { storedOf } from '../archive/documents.js';
import type { Item } from '../archive/item.js';
import { jobView } from '../archive/job-access.js';
import { originalKey } from '../archive/manifest.js';
import type { JobContext } from '../archive/registry.js';
import { search } from '../archive/search.js';
import { verified } from '../archive/sources.js';
import type { View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { writeDublinCore } from '../formats/descriptive.js';
import { writePremis } from '../formats/premis-writer.js';
import { compareText } from '../formats/streams.js';
import type { JobType, Shard, Stage } from '../jobs/stage.js';
import { and, facetIs, type Query } from '../ports/query.js';
import { requireFile, requireStored } from './access.js';
import { FONDS, person } from './history.js';
import { listFiles } from './listing.js';
import { entriesIn, weightOf, writeList } from './lists.js';
import { below, isFolder, joined, type Name, parseFileUrl, placeOf, SUBMISSION, urnOf } from './names.js';
import { type Entry, PayloadReader } from './payload.js';
import { findPackage, isStored, type StoredPackage } from './records.js';
import { dublinCoreOf } from './tasks/write-mets.js';
import {
  type Format,
  generated,
  isoTime,
  type MadePackage,
  type PackageFile,
  storePacked,
  tidyTime,
} from './writing/files.js';
import { type Contents, layOut, PREMIS } from './writing/layout.js';
import { headerFor, USUAL_REPRESENTATION } from './writing/sip.js';

/** The files are all those that any of `packages`, `items` and `query` picks. */
export interface DipParams {
  packages?: string[];
  items?: string[];
  query?: Query;
  title?: string;
  format: Format;
}

type Context = JobContext<DipParams>;
type Picked = Entry & { package: string; collection: string };

export const DIP_FILE_LIMIT = 250_000;

/** What the view shows of the reader's choice, by package, in the order in which it is stored. */
async function pick(context: Context, view: View): Promise<Picked[]> {
  const { packages = [], items = [], query } = context.params;
  const picked = new Map<string, Picked>();
  function put(key: string, file: Picked): void {
    if (picked.set(key, file).size > DIP_FILE_LIMIT)
      throw new FondsError('too-large', `A DIP can hold at most ${DIP_FILE_LIMIT} files. Choose fewer.`);
  }
  async function add(item: Item): Promise<void> {
    const { size, mime, offset, collection, digest = '' } = item;
    if (!(await view.showsBytesOf(item)))
      return context.report({ level: 'skipped', file: item.url, cause: 'it holds captures that are restricted' });
    const facts = { size, mime, sha256: digest.slice('sha256:'.length), modified: Date.parse(item.date) };
    const place = { object: originalKey(item.container), offset, package: item.package ?? '', collection };
    put(item.id, { ...parseFileUrl(item.url), ...facts, ...place });
  }
  for (const id of packages) {
    const record = await requireStored(view, id);
    for (const representation of record.aip.representations) {
      for await (const { item, path, raw } of listFiles(view, record, { representation })) {
        // The DIP has a structure of its own.
        if (representation === SUBMISSION && placeOf(record.kind ?? 'files', path).part === 'structure') continue;
        const folder = { size: 0, mime: '', sha256: '', modified: Date.parse(record.received), object: '', offset: 0 };
        if (item) await add(item);
        else put(`${id}/${path}`, { ...folder, representation, path, raw, package: id, collection: record.collection });
      }
    }
  }
  for (const id of items) await add(await requireFile(view, id));
  for (let cursor: string | undefined, more = Boolean(query); query && more; more = Boolean(cursor)) {
    const request = { query: and([query, facetIs('kind', 'file')]), order: 'oldest' as const, limit: 1000, cursor };
    const page = await search(view.archive, [view], request);
    for (const { document } of page.hits) await add(storedOf(document).item);
    cursor = page.next;
  }
  return [...picked.values()].sort((a, b) => compareText(a.package, b.package) || a.offset - b.offset);
}

/** Content keeps the path that its producer gave it. With several packages, each has folders of its own. */
function addFile(
  contents: Contents,
  { id, kind = 'files' }: StoredPackage,
  file: Picked & PackageFile,
  isOnly: boolean,
): void {
  const { part, depth, representation = USUAL_REPRESENTATION } = placeOf(kind, file.path);
  const at = (name: Name) => ({ ...file, ...name });
  const own = isOnly ? '' : `${id}/`;
  if (part === 'content') {
    if (below(file, depth).path === '') return;
    const suffix = file.representation === SUBMISSION ? '' : `.${file.representation}`;
    // Content that lay outside every representation must not meet that of a representation under the same path.
    const name = `${isOnly ? '' : `${id}.`}${kind === 'e-ark' && depth === 0 ? '_other' : representation}${suffix}`;
    if (!contents.representations.get(name)?.push(at(below(file, depth))))
      contents.representations.set(name, [at(below(file, depth))]);
  } else if (part === 'documentation' && depth === 1) {
    if (file.path !== 'documentation/') contents.documentation.push(at(joined(`documentation/${own}`, below(file, 1))));
  } else if (!isFolder(file)) contents.documentation.push(at(joined(`documentation/${id}.submission/`, file)));
}

async function assemble(context: Context, files: AsyncIterable<Picked>, packages: [string, string][]) {
  const { archive, job, params } = context;
  const now = tidyTime(Date.now());
  const id = `uuid-${randomUUID()}`;
  const records = new Map<string, StoredPackage>();
  for (const [source, collection] of packages) {
    const record = await findPackage(archive, collection, source);
    if (!record || !isStored(record)) throw new FondsError('conflict', `The package ${source} is no longer there.`);
    records.set(source, record);
  }
  const [first] = records.values();
  const title =
    params.title ??
    (records.size === 1 && first ? first.about.description.title : `Files from ${records.size} packages`);
  const sources = [...records.keys()].map(urnOf);
  const describe = async (name: string, xml: string) => ({
    ...(await generated(`metadata/descriptive/${name}.xml`, now, () => [xml])),
    type: 'DC',
  });
  const descriptive = [await describe('dc', writeDublinCore({ title }, { source: sources }))];
  for (const record of records.values())
    descriptive.push(await describe(record.id, dublinCoreOf(record.id, record.about)));
  const self = id.replace('uuid-', 'urn:uuid:');
  const event = {
    id: `${id}/dissemination`,
    type: 'dissemination',
    time: isoTime(now),
    outcome: 'success',
    detail: `Made a DIP from the collection ${job.collection}, checking each file's checksum.`,
    agents: [FONDS, person(job.owner)],
    objects: [
      { id: self, role: 'outcome' as const },
      ...sources.map((source) => ({ id: source, role: 'source' as const })),
    ],
  };
  const premis = await generated('metadata/preservation/premis.xml', now, () => writePremis(event.objects, [event]));
  const contents: Contents = {
    id,
    header: headerFor('DIP', { description: { title } }, now),
    descriptive,
    provenance: [{ ...premis, ...PREMIS }],
    documentation: [],
    representations: new Map(),
  };
  const reader = new PayloadReader(archive.objects);
  let [count, bytes] = [0, 0];
  for await (const file of files) {
    const stream = () => verified(reader.stream(file), file.sha256, `${file.path} of the package ${file.package}`);
    addFile(contents, records.get(file.package) as StoredPackage, { ...file, stream }, records.size === 1);
    if (!isFolder(file)) count++;
    bytes += file.size;
  }
  // A representation must have a file. If none was chosen as content, what was chosen is the content.
  for (const [name, held] of contents.representations) if (held.every(isFolder)) contents.representations.delete(name);
  if (contents.representations.size === 0)
    contents.representations.set(USUAL_REPRESENTATION, contents.documentation.splice(0));
  return { id, files: count, bytes, members: layOut(contents) };
}

const write: Stage<Context, Shard & { list: string; packages: [string, string][] }, MadePackage, MadePackage> = {
  name: 'write-dip',
  async *plan(context) {
    const files = await pick(context, await jobView(context));
    if (files.every(isFolder)) throw new FondsError('not-found', 'No file of a package was chosen.');
    yield {
      weight: files.reduce((sum, { size }) => sum + weightOf(size), 0),
      list: await writeList(context.archive.objects, context.workKey('picked-'), files, Infinity),
      packages: [...new Map(files.map((file) => [file.package, file.collection]))],
    };
  },
  async map(context, { list, packages }) {
    const { objects } = context.archive;
    const dip = await assemble(context, entriesIn<Picked>(objects, list), packages);
    return storePacked(objects, context.resultKey(dip.id), context.params.format, dip, context.progress);
  },
  async reduce(_, parts) {
    for await (const made of parts) return made;
    throw new Error('No DIP was written.');
  },
};

export const dipJob: JobType<Context> = { stages: [write] };
