import * as z from 'zod';
import { contentDownload } from '../../archive/download.js';
import { ItemReader } from '../../archive/item-reader.js';
import type { View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { compareText, mergeSorted } from '../../formats/streams.js';
import {
  isCuratorOf,
  packageView,
  requirePackage,
  requireStored,
  shownFiles,
  versionDownload,
} from '../../packages/access.js';
import { eventsOf } from '../../packages/history.js';
import { type Listed, listFiles } from '../../packages/listing.js';
import { fileId, PARTS, SUBMISSION, urnOf } from '../../packages/names.js';
import { checksumList } from '../../packages/receipt.js';
import { type PackageRecord, packagesPartition } from '../../packages/records.js';
import { holdsIn } from '../../packages/release.js';
import { after, collection, cursor, input, limit, operation, page, pageOf, restricted } from '../operation.js';
import { describeItem, ItemSchema } from './items.js';
import {
  DescriptionSchema,
  describePackage,
  PACKAGE_STATES,
  PackageSchema,
  packageId,
  TaskRunSchema,
} from './package-schemas.js';

const PACKAGE = '/collections/{collection}/packages/{package}';
const path = z.string().max(5000);
const representation = z.string().max(64).default(SUBMISSION).describe('`submission`, or the name of a migration rule');
const oneFile = {
  collection,
  package: packageId,
  path: path.describe('As it was delivered'),
  representation,
  restricted,
};

const DetailedPackage = PackageSchema.extend({
  description: DescriptionSchema.optional(),
  fields: z.record(z.string(), z.array(z.string())).describe("The collection's own"),
  submitter: z.string().optional(),
  submission: z.string().optional().describe("The producer's identifier for it"),
  agreement: z.string().optional(),
  children: z.array(z.string()).describe('As its submission names them'),
  representations: z.array(z.string()),
  versions: z.array(
    z.object({
      number: z.int(),
      time: z.string(),
      container: z.string(),
      size: z.int().describe('Of its own container'),
      changed: z.array(z.string()).optional(),
      note: z.string().optional(),
      by: z.string().optional().describe('For curators'),
    }),
  ),
  tasks: z.array(TaskRunSchema).describe('Those that are done. For curators.'),
  nextTasks: z.array(z.string()).describe('Those that may run now; the first is the usual one'),
}).meta({ id: 'PackageDetails' });

const FileSchema = z
  .object({
    path: z.string().describe("A folder's ends in a slash"),
    type: z.enum(['file', 'folder']),
    representation: z.string(),
    part: z.enum(PARTS).optional(),
    format: z.object({ puid: z.string(), name: z.string(), version: z.string().optional() }).optional(),
    item: ItemSchema.optional(),
  })
  .meta({ id: 'PackageFile' });

const EventSchema = z
  .object({
    id: z.string(),
    type: z.string(),
    time: z.string(),
    outcome: z.string(),
    detail: z.string(),
    agents: z.array(
      z.object({ name: z.string(), type: z.enum(['software', 'person']), version: z.string().optional() }),
    ),
  })
  .meta({ id: 'PreservationEvent' });

const describeFile = (
  view: View,
  { path: at, representation: within, format, item }: Listed,
): z.output<typeof FileSchema> => ({
  path: at,
  type: item ? 'file' : 'folder',
  representation: within,
  part: item?.facets?.part?.[0] as (typeof PARTS)[number] | undefined,
  format,
  item: item && describeItem(item, view.name),
});

const heldIn = async (view: View) => new Set((await holdsIn(view.archive, view.name)).map((hold) => hold.package));

/** Every name by which another package or a catalogue may know it. */
const namesOf = ({ id, about }: PackageRecord) => [
  id,
  urnOf(id),
  about?.submission,
  ...(about?.description.identifier ?? []),
];

async function fileAt(view: View, query: { package: string; path: string; representation: string }) {
  // Systems differ in how they compose accents, and a name is often typed on another than made it.
  for (const name of new Set([query.path, query.path.normalize('NFC'), query.path.normalize('NFD')])) {
    const item = await view
      .item(fileId(query.package, query.representation, name))
      .catch((error) =>
        error instanceof FondsError && error.kind === 'not-found' ? undefined : Promise.reject(error),
      );
    if (item) return item;
  }
  throw new FondsError('not-found', 'There is no such file in the package.', 'path');
}

export const packageReadingOperations = {
  listPackages: operation({
    method: 'GET',
    path: '/collections/{collection}/packages',
    summary: 'List packages. Curators also see those that are being ingested, were refused, or await release.',
    rule: 'reader',
    input: input({
      collection,
      state: z.enum(PACKAGE_STATES).optional(),
      identifier: z.string().max(500).optional().describe("Its own, its submission's or the catalogue's"),
      parent: packageId.optional().describe('Only the children of this package'),
      cursor,
      limit: limit(50, 200),
    }),
    output: page(PackageSchema),
    async run(call, query) {
      const view = await packageView(call.view);
      const held = await heldIn(view);
      const parent = query.parent ? (await requirePackage(view, query.parent)).record : undefined;
      const isChild = (record: PackageRecord, of: PackageRecord) =>
        (record.about?.parent && namesOf(of).includes(record.about.parent)) ||
        of.about?.children?.some((child) => namesOf(record).includes(child));
      const rows = view.sources.map((source) =>
        call.archive.rows.scan<PackageRecord>(packagesPartition(source.collection.name), after(query.cursor)),
      );
      async function* listed() {
        for await (const { value: record } of mergeSorted(rows, (a, b) => compareText(a.sort, b.sort))) {
          if ((query.identifier && !namesOf(record).includes(query.identifier)) || (parent && !isChild(record, parent)))
            continue;
          const files = await shownFiles(view, record);
          const described = files !== undefined && (await describePackage(view, record, files, held));
          if (described && (query.state ?? described.state) === described.state) yield described;
        }
      }
      return pageOf(listed(), query.limit, ({ id }) => id);
    },
  }),

  getPackage: operation({
    method: 'GET',
    path: PACKAGE,
    summary: 'Describe a package, with its versions and, for curators, its tasks',
    rule: 'reader',
    input: input({ collection, package: packageId }),
    output: DetailedPackage,
    async run(call, query) {
      const view = await packageView(call.view);
      const { record, files } = await requirePackage(view, query.package);
      const { about, aip } = record;
      const isCurator = isCuratorOf(view, record);
      return {
        ...(await describePackage(view, record, files, await heldIn(view))),
        description: about?.description,
        fields: about?.fields ?? {},
        submitter: about?.submitter,
        submission: about?.submission,
        agreement: about?.agreement,
        children: about?.children ?? [],
        representations: aip?.representations ?? [],
        versions: record.versions.map(({ by, job: _, ...version }) => ({ ...version, by: isCurator ? by : undefined })),
        tasks: (isCurator ? record.tasks : []).map(({ task, time, outcome, detail, findings }) => ({
          task,
          time,
          outcome,
          detail,
          findings,
        })),
        nextTasks: aip ? [] : (await import('../../packages/chain.js')).nextTasks(record),
      };
    },
  }),

  listPackageFiles: operation({
    method: 'GET',
    path: `${PACKAGE}/files`,
    summary: "List a package's files and empty folders in order of path, or what lies directly in one folder",
    rule: 'reader',
    input: input({
      collection,
      package: packageId,
      representation,
      folder: path.optional().describe('`/` is the top'),
      restricted,
      cursor: path.optional(),
      limit: limit(200, 1000),
    }),
    output: page(FileSchema),
    async run({ view }, query) {
      const record = await requireStored(view, query.package);
      if (!record.aip.representations.includes(query.representation))
        throw new FondsError('not-found', 'The package has no such representation.', 'representation');
      const folder = query.folder?.replace(/\/?$/, '/').replace(/^\//, '');
      const files = listFiles(view, record, { representation: query.representation, folder, after: query.cursor });
      const { entries, next } = await pageOf(files, query.limit, (file) => file.path);
      return { entries: entries.map((file) => describeFile(view, file)), next };
    },
  }),

  getPackageFile: operation({
    method: 'GET',
    path: `${PACKAGE}/file`,
    summary: 'Find the item of a file by its package and path',
    rule: 'reader',
    input: input(oneFile),
    output: ItemSchema,
    run: async ({ view }, query) => describeItem(await fileAt(view, query), view.name),
  }),

  packageFileContent: operation({
    method: 'GET',
    path: `${PACKAGE}/file/content`,
    summary: 'Download a file, or a range of it, by its package and path',
    rule: 'reader',
    input: input(oneFile),
    output: 'content',
    run: async ({ view }, query) => contentDownload(await new ItemReader(view).open(await fileAt(view, query))),
  }),

  packageContent: operation({
    method: 'GET',
    path: `${PACKAGE}/content`,
    summary: 'Download a version of an AIP as one whole tar file, if nothing in it is closed to the caller',
    rule: 'reader',
    input: input({
      collection,
      package: packageId,
      version: z.int().min(1).optional().describe('Default: the latest'),
      restricted,
    }),
    output: 'content',
    run: async ({ view }, query) => versionDownload(view, await requireStored(view, query.package), query.version),
  }),

  packageEvents: operation({
    method: 'GET',
    path: `${PACKAGE}/events`,
    summary: "List a package's PREMIS events, oldest first. Only curators see which users took part.",
    rule: 'reader',
    input: input({ collection, package: packageId }),
    output: z.object({ entries: z.array(EventSchema) }),
    async run(call, query) {
      const view = await packageView(call.view);
      const { record } = await requirePackage(view, query.package);
      const entries = eventsOf(record).map(({ objects: _, agents, ...event }) => ({
        ...event,
        agents: agents.filter(({ type }) => type === 'software' || isCuratorOf(view, record)),
      }));
      return { entries };
    },
  }),

  packageReceipt: operation({
    method: 'GET',
    path: `${PACKAGE}/receipt`,
    summary: "Get the depositor's receipt for a stored package",
    rule: 'curator',
    input: input({ collection, package: packageId }),
    output: z
      .object({
        package: z.string(),
        collection: z.string(),
        title: z.string(),
        depositor: z.string(),
        delivery: z.string(),
        deliverySize: z.int(),
        deliverySha256: z.string().describe("Of the file; for a folder, of its files' checksums and names"),
        files: z.int(),
        bytes: z.int(),
        received: z.string(),
        stored: z.string(),
        aipSha256: z.string(),
        checksums: z.string().describe("The address of the list of every file's SHA-256"),
      })
      .meta({ id: 'Receipt' }),
    async run(call, query) {
      const record = await requireStored(await packageView(call.view), query.package);
      if (!isCuratorOf(call.view, record))
        throw new FondsError('forbidden', "A receipt is had from the package's own collection.");
      const { id, about, depositor, delivery, fingerprint, aip, received, versions } = record;
      return {
        package: urnOf(id),
        collection: record.collection,
        title: about.description.title,
        depositor,
        delivery: delivery.name,
        deliverySize: delivery.size,
        deliverySha256: fingerprint,
        files: aip.files,
        bytes: aip.bytes,
        received,
        stored: versions[0].time,
        aipSha256: versions[0].container,
        checksums: `/api/v1/collections/${record.collection}/packages/${id}/checksums`,
      };
    },
  }),

  packageChecksums: operation({
    method: 'GET',
    path: `${PACKAGE}/checksums`,
    summary: 'Download the SHA-256 of every delivered file, as `sha256sum --check` reads them',
    rule: 'reader',
    input: input({ collection, package: packageId }),
    output: 'file',
    async run(call, query) {
      const view = await packageView(call.view);
      const record = await requireStored(view, query.package);
      return { name: `${record.id}.sha256`, type: 'text/plain', stream: () => checksumList(view, record) };
    },
  }),
};
