import { createHash, hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { appendRequestQuery, getSurt } from 'warcio';
import { indexFields } from '../archive/captures.js';
import { isPage } from '../datasets/pages.js';
import type { Scratch } from '../datasets/row-writer.js';
import { Sorter } from '../datasets/sorter.js';
import { cdxjLine } from '../formats/cdxj.js';
import { inBatches, toJsonLines } from '../formats/streams.js';
import { type ZipRecord, ZipWriter } from '../formats/zip-writer.js';
import { VERSION } from '../version.js';
import type { Exported } from './warc-export.js';

const WARC_NAME = 'data.warc.gz';
const INDEX_NAME = 'index.cdx.gz';
const BLOCK_LINES = 1024;

export interface WaczSource {
  title: string;
  description?: string;
  created: string;
  warc: AsyncIterable<Buffer>;
  /** Each call starts again. */
  items(): AsyncIterable<Exported[]>;
}

/** Keys follow the rules of ReplayWeb.page, which looks captures up by them. They differ a little from Fonds's own. */
function indexLine(item: Exported): string {
  const key = getSurt(appendRequestQuery(item.url, item.requestBody ?? '', item.method ?? ''));
  return cdxjLine(key.replace(/[\0- ]/g, encodeURIComponent), item.date, indexFields(item, WARC_NAME));
}

/** A WACZ 1.1.1 file. */
export async function* waczFile(source: WaczSource, scratch: Scratch): AsyncGenerator<Buffer> {
  const { title, description, created } = source;
  const zip = new ZipWriter();
  const records: ZipRecord[] = [];
  const resources: object[] = [];

  async function* resource(path: string, bytes: AsyncIterable<Buffer> | Buffer[]) {
    const digest = createHash('sha256');
    async function* hashed() {
      for await (const chunk of bytes) {
        digest.update(chunk);
        yield chunk;
      }
    }
    // What is gzipped is read by range, and so must be stored as it is.
    const record = yield* zip.entry(path, created, hashed(), !path.endsWith('.gz'));
    records.push(record);
    resources.push({
      name: path.replace(/.*\//, ''),
      path,
      hash: `sha256:${digest.digest('hex')}`,
      bytes: record.size,
    });
  }

  const blocks = [`!meta 0 ${JSON.stringify({ format: 'cdxj-gzip-1.0', filename: INDEX_NAME })}\n`];
  async function* index() {
    const sorter = new Sorter(scratch);
    for await (const items of source.items()) {
      for (const item of items) sorter.add(indexLine(item));
      await sorter.drain();
    }
    let offset = 0;
    for await (const batch of sorter.sorted()) {
      for await (const lines of inBatches(batch, BLOCK_LINES)) {
        const block = gzipSync(`${lines.join('\n')}\n`);
        const place = { offset, length: block.length, digest: `sha256:${hash('sha256', block)}` };
        blocks.push(`${lines[0]?.split(' ', 2).join(' ')} ${JSON.stringify(place)}\n`);
        offset += block.length;
        yield block;
      }
    }
  }

  async function* pages() {
    yield toJsonLines([{ format: 'json-pages-1.0', id: 'pages', title: 'All Pages' }]);
    for await (const items of source.items())
      yield toJsonLines(
        items.filter(isPage).map((page) => ({ id: page.id, url: page.url, ts: page.date, title: page.title })),
      );
  }

  yield* resource(`archive/${WARC_NAME}`, source.warc);
  yield* resource(`indexes/${INDEX_NAME}`, index());
  yield* resource('indexes/index.idx', [Buffer.from(blocks.join(''))]);
  yield* resource('pages/pages.jsonl', pages());
  const software = `Fonds ${VERSION}`;
  const manifest = JSON.stringify(
    { profile: 'data-package', wacz_version: '1.1.1', title, description, created, software, resources },
    null,
    2,
  );
  const digest = JSON.stringify({ path: 'datapackage.json', hash: `sha256:${hash('sha256', manifest)}` }, null, 2);
  records.push(yield* zip.entry('datapackage.json', created, Buffer.from(manifest), true));
  records.push(yield* zip.entry('datapackage-digest.json', created, Buffer.from(digest), true));
  yield* zip.directory([records]);
}
