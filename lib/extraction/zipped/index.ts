import { CorruptData } from '../../formats/streams.js';
import { type ZipEntry, zipEntries } from '../../formats/zip.js';
import { withSource } from '../access.js';
import type { Reader } from '../reading.js';
import { readEpub } from './epub.js';
import { readOfficeOpenXml } from './office-open-xml.js';
import { readOpenDocument } from './open-document.js';
import { Parts } from './parts.js';

const PART_LIMIT = 50_000;
/** The names with which such documents begin. */
const FIRST_PART = /^(?:mimetype|\[Content_Types\]|(?:_rels|docProps|customXml|word|xl|ppt)\/)/;

export const readZipped: Reader = async (body, reading) => {
  const looksLikeOne = FIRST_PART.test(body.bytes.toString('latin1', 30, 60));
  // Any other large ZIP would have to be copied only to be passed over.
  if (!looksLikeOne && !body.whole && !body.seekable) return false;
  return withSource(body, async (source) => {
    const entries = new Map<string, ZipEntry>();
    try {
      let count = 0;
      for await (const entry of zipEntries(source)) {
        if (++count > PART_LIMIT) throw new CorruptData(`it has over ${PART_LIMIT} parts`);
        entries.set(entry.name.toLowerCase(), entry);
      }
    } catch (error) {
      if (looksLikeOne || !(error instanceof CorruptData)) throw error;
      return false;
    }
    const parts = new Parts(entries, reading);
    if (parts.has('[Content_Types].xml')) return readOfficeOpenXml(parts);
    if (parts.has('META-INF/container.xml')) return readEpub(parts);
    return parts.has('content.xml') && parts.has('META-INF/manifest.xml') && readOpenDocument(parts);
  });
};
