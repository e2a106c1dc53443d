import { createHash } from 'node:crypto';
import querystring from 'node:querystring';
import type { Content } from '../archive/content.js';
import type { Item } from '../archive/item.js';
import { ItemReader } from '../archive/item-reader.js';
import type { JobContext } from '../archive/registry.js';
import type { ItemReport } from '../archive/text.js';
import type { View } from '../archive/view.js';
import { type Cell, spreadsheetLine } from '../formats/csv.js';
import { timestampOf } from '../formats/dates.js';
import { shortHash } from '../formats/digest.js';
import { extensionFor, extensionOfName } from '../formats/extensions.js';
import { isTextType } from '../formats/sniff.js';
import { hostOf, pathOf } from '../formats/url.js';
import { type ZipRecord, ZipWriter } from '../formats/zip-writer.js';
import type { ObjectStore } from '../ports/object-store.js';
import { notesOf, reportFor, reporting, type Stretch, type StretchWriter, stretchBytes } from './stretch.js';

export const MANIFEST_COLUMNS = [
  'path',
  'url',
  'date',
  'status',
  'type',
  'size',
  'sha256',
  'truncated',
  'collection',
  'item',
];
const FOLDER_DEPTH = 10;

interface Note {
  row: Cell[];
  /** Absent for an item that is listed but has no file. */
  record?: ZipRecord;
}

/** A segment of a URL as a name that every file system takes, and that cannot lead out of its folder. */
const safeName = (segment: string): string =>
  querystring
    .unescape(segment)
    .slice(0, 60)
    .toWellFormed()
    .replace(/[<>:"/\\|?*\p{C}]|^[. ]|[. ]$/gu, '_')
    .replace(/^(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i, '$&_');

/** Many captures share a URL's path, so a name also has the time and a mark of its item. */
function pathFor(item: Item, detected: string): string {
  const segments = pathOf(item.url).split('/');
  const name = segments.pop() || 'index';
  const own = extensionOfName(name);
  // Text has few marks of its kind, so there the server is believed.
  const type =
    isTextType(detected) && item.mime.includes('/') && !item.mime.endsWith('octet-stream') ? item.mime : detected;
  const extension = item.kind === 'file' ? own : extensionFor(type, name);
  const stem = safeName(own && own === extension ? name.slice(0, -own.length - 1) : name);
  const folders = [hostOf(item.url), ...segments].filter(Boolean).slice(0, FOLDER_DEPTH).map(safeName);
  const unique = `${timestampOf(item.date)}_${shortHash(`${item.collection} ${item.id}`, 10)}`;
  return ['files', ...folders, `${stem}_${unique}${extension && `.${extension}`}`].join('/');
}

const hasFile = ({ kind, status = 0 }: Item) => kind === 'file' || (status >= 200 && status < 300);

/** Writes the decoded bodies of items as entries of a ZIP file. */
export class ZipExporter {
  private readonly reader: ItemReader;
  private readonly zip = new ZipWriter();

  constructor(
    private readonly context: JobContext<unknown>,
    private readonly view: View,
    private readonly out: StretchWriter,
  ) {
    this.reader = new ItemReader(view);
  }

  async *write(items: Item[]): AsyncGenerator<Buffer> {
    for (const item of items) if (!hasFile(item)) await this.list(item);
    for await (const [item, near] of this.reader.withBytes(items.filter(hasFile))) {
      const report = await reportFor(this.context, this.view, item);
      const opened = this.reader.open(item, near).then((content) => content.body().then(() => content));
      const content = await opened.catch(reporting(report, item));
      if (content) yield* this.entry(content, report);
      else await this.list(item);
    }
  }

  private async *entry(content: Content, report: ItemReport): AsyncGenerator<Buffer> {
    const { item } = content;
    const [body, detected] = [await content.body(), await content.detectedType()];
    const digest = createHash('sha256').update(body.whole ? body.bytes : '');
    async function* streamed() {
      try {
        for await (const chunk of body.stream()) {
          digest.update(chunk);
          yield chunk;
        }
      } catch (error) {
        reporting(report, item)(error);
      }
    }
    const deflate = !/^(?:audio|video)\/|^image\/(?:jpeg|png|gif|webp)|zip|openxml|opendocument/.test(detected);
    const record = yield* this.zip.entry(
      pathFor(item, detected),
      item.date,
      body.whole ? body.bytes : streamed(),
      deflate,
    );
    const fault = await content.fault();
    if (fault) report('damaged', fault);
    this.out.items++;
    await this.list(item, record, digest.digest('hex'));
  }

  private list(
    { url, date, status, mime, truncated, collection, id }: Item,
    record?: ZipRecord,
    sha256 = '',
  ): Promise<void> {
    const row = [
      record?.name ?? '',
      url,
      date,
      status ?? '',
      mime,
      record?.size ?? '',
      sha256,
      truncated ?? '',
      collection,
      id,
    ];
    return this.out.note({ row, record } satisfies Note);
  }
}

/** Joins stretches of entries, and adds the manifest and the directory. */
export async function* zipFile(objects: ObjectStore, stretches: Stretch[], created: string): AsyncGenerator<Buffer> {
  yield* stretchBytes(objects, stretches);
  const zip = new ZipWriter(stretches.reduce((sum, { size }) => sum + size, 0));
  async function* lines() {
    yield Buffer.from(`\ufeff${spreadsheetLine(MANIFEST_COLUMNS)}`);
    for await (const [notes] of notesOf<Note>(objects, stretches))
      yield Buffer.from(notes.map(({ row }) => spreadsheetLine(row)).join(''));
  }
  const manifest = yield* zip.entry('manifest.csv', created, lines(), true);
  async function* records() {
    for await (const [notes, base] of notesOf<Note>(objects, stretches))
      yield notes.flatMap(({ record }) => (record ? [{ ...record, offset: base + record.offset }] : []));
    yield [manifest];
  }
  yield* zip.directory(records());
}
