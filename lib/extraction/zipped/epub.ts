import { posix } from 'node:path';
import { BUFFER_LIMIT, MIB, streamBody } from '../../formats/bytes.js';
import { encodingOfDocument, toUtf8 } from '../../formats/charset.js';
import { readPage } from '../../formats/html/page.js';
import { readingsOf } from '../../formats/mets/href.js';
import { childAt, childrenNamed } from '../../formats/xml.js';
import { encrypted } from '../reading.js';
import type { Parts } from './parts.js';

/** Fonts are often listed here too, which does no harm. */
async function encryptedParts(parts: Parts): Promise<Set<string>> {
  const names = new Set<string>();
  if (parts.has('META-INF/encryption.xml'))
    await parts.scan('META-INF/encryption.xml', {
      open({ name, attributes }) {
        if (name === 'CipherReference') for (const path of readingsOf(attributes.URI ?? '')) names.add(path);
      },
    });
  return names;
}

/** An EPUB 2 or 3 book, in reading order. */
export async function readEpub(parts: Parts): Promise<boolean> {
  const { reading } = parts;
  const path = childAt(await parts.tree('META-INF/container.xml'), 'rootfiles', 'rootfile')?.attributes['full-path'];
  const book = path && /\.opf$/i.test(path) ? await parts.tree(path) : undefined;
  if (!path || !book) return false;
  reading.entitle(childAt(book, 'metadata', 'title')?.text);
  const locked = await encryptedParts(parts);
  const items = new Map(
    childrenNamed(childAt(book, 'manifest'), 'item').map(({ attributes }) => [attributes.id, attributes]),
  );
  const spine = new Set(
    childrenNamed(childAt(book, 'spine'), 'itemref').map(({ attributes }) => items.get(attributes.idref)),
  );
  for (const item of spine) {
    if (!item?.href || !/ml|oeb/.test(item['media-type'] ?? 'html')) continue;
    const name = readingsOf(item.href)
      .map((href) => posix.join(posix.dirname(path), href))
      .find((each) => parts.has(each));
    if (!name) {
      reading.cut ??= `its part ${item.href.slice(0, 200)} is missing`;
      continue;
    }
    if (locked.has(name)) throw encrypted();
    const { bytes, whole } = await streamBody(() => parts.stream(name));
    if (!whole) reading.cut ??= `its part ${name} is over ${BUFFER_LIMIT / MIB} MiB`;
    const xhtml = (await toUtf8(bytes, await encodingOfDocument(bytes, undefined, true))).toString('latin1');
    // To HTML such an element is never closed, and would swallow the chapter.
    const html = xhtml.replace(/<(?:title|script|style|textarea|iframe)\b[^<>]*\/>/g, '');
    reading.addWords(readPage(Buffer.from(html, 'latin1'), false).text.toString());
  }
  return true;
}
