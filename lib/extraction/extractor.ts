import type { Extracted, Extractor } from '../archive/registry.js';
import { TEXT_LIMIT } from '../archive/text.js';
import { FondsError, messageOf } from '../errors.js';
import { type Body, bufferBody } from '../formats/bytes.js';
import { encodingOfDocument, toUtf8 } from '../formats/charset.js';
import { readPage } from '../formats/html/page.js';
import { mailTypeOf } from '../formats/mail-type.js';
import { isHtmlType, isTextType, isXmlType, sniffType } from '../formats/sniff.js';
import { Enough, type Reader, Reading } from './reading.js';

const NESTING_LIMIT = 4;

/** Formats are told by their first bytes, since servers and file names often lie. Each is loaded when first met. */
const FORMATS: { claims(start: string, type: string): unknown; load(): Promise<Reader> }[] = [
  {
    claims: (start) => start.startsWith('PK\x03\x04'),
    load: async () => (await import('./zipped/index.js')).readZipped,
  },
  {
    claims: (start) => start.startsWith('\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1'),
    load: async () => (await import('./compound/index.js')).readCompound,
  },
  {
    claims: (start) => /^(?:\xef\xbb\xbf)?\s*\{\\rtf/.test(start),
    load: async () => (await import('./rtf.js')).readRtf,
  },
  {
    claims: (start) => /^[\x9b\xdb]\xa5[\x21\x2d]\0/.test(start),
    load: async () => (await import('./compound/word.js')).readEarlyWord,
  },
  {
    claims: (start) => /^\x09[\0\x02\x04\x08][\x04\x06\x08\x10]\0..[\x05\x10]\0/s.test(start),
    load: async () => (await import('./compound/excel.js')).readEarlyExcel,
  },
  { claims: mailTypeOf, load: async () => (await import('./mail.js')).readMail },
  {
    // Viewers put up with some bytes before the signature, but so do tar files and texts that only mention it.
    claims: (start, type) =>
      /^(?:\xef\xbb\xbf)?\s*%PDF-/.test(start) ||
      (/pdf|octet-stream/.test(type) && start.slice(0, 1024).includes('%PDF-')),
    load: async () => (await import('./pdf/reader.js')).readPdf,
  },
];

function formatOf({ bytes }: Body, type: string) {
  const start = bytes.toString('latin1', 0, 8192);
  return FORMATS.find(({ claims }) => claims(start, type));
}

async function readAttachment(reading: Reading, bytes: Buffer, contentType?: string): Promise<void> {
  const body = bufferBody(bytes);
  const type = await sniffType(bytes);
  const format = formatOf(body, type);
  if (format) await (await format.load())(body, reading);
  else if (isTextType(type)) {
    const isMarkup = isHtmlType(type) || isXmlType(type);
    const text = await toUtf8(bytes, await encodingOfDocument(bytes, contentType, isMarkup));
    reading.addWords((isMarkup ? readPage(text, false).text : text).toString());
  }
}

/** The text of a PDF, an office document, an e-book or mail. Undefined for any other content. */
export async function extractDocument(body: Body, type: string, timeLimit?: number): Promise<Extracted | undefined> {
  const format = formatOf(body, type);
  if (!format) return undefined;
  let depth = 0;
  async function attach(bytes: Buffer, name: string, contentType?: string) {
    reading.timeLeft();
    try {
      if (++depth > NESTING_LIMIT) throw new Error(`it lies more than ${NESTING_LIMIT} attachments deep`);
      await readAttachment(reading, bytes, contentType);
    } catch (error) {
      if (error instanceof Enough) throw error;
      reading.cut ??= `no text was taken from its part ${name.slice(0, 200)}: ${messageOf(error)}`;
    } finally {
      depth--;
    }
    reading.add(' ');
  }
  const reading: Reading = new Reading(TEXT_LIMIT, attach, timeLimit);
  const read = await format.load();
  try {
    if (!(await read(body, reading))) return undefined;
  } catch (error) {
    // What was read before the damage is still worth finding.
    if (error instanceof FondsError || (!(error instanceof Enough) && reading.text() === '')) throw error;
    if (!(error instanceof Enough)) reading.cut = messageOf(error);
  }
  return { title: reading.title, text: reading.text(), cut: reading.cut };
}

export const documentExtractor: Extractor = {
  extract: async (content, type) => extractDocument(await content.body(), type),
};
