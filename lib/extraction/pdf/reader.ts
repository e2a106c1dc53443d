import { setImmediate as breathe } from 'node:timers/promises';
import { codeOf } from '../../errors.js';
import { MIB } from '../../formats/bytes.js';
import { CorruptData } from '../../formats/streams.js';
import { withCopy } from '../access.js';
import { encrypted, type Reader, type Reading } from '../reading.js';
import { ENGINE_MEMORY_LIMIT, Engine, within } from './engine.js';

const PASSWORD_ERRORS = [4, 5];
const TITLE_BYTES = 4096;
/** How long pages are read before the thread may do something else, in milliseconds. */
const TURN = 200;

function titleOf(engine: Engine, document: number): string | undefined {
  const pointer = engine.allocate(8 + TITLE_BYTES);
  engine.bytes(pointer, 8).write('Title\0');
  const size = engine.pdfium.FPDF_GetMetaText(document, pointer, pointer + 8, TITLE_BYTES);
  const title = size > 2 && size <= TITLE_BYTES ? engine.bytes(pointer + 8, size - 2).toString('utf16le') : undefined;
  engine.pdfium.free(pointer);
  return title;
}

function textOfPage(engine: Engine, document: number, number: number): string | undefined {
  const { pdfium } = engine;
  const page = pdfium.FPDF_LoadPage(document, number);
  if (!page) return undefined;
  const textPage = pdfium.FPDFText_LoadPage(page);
  const count = Math.max(0, pdfium.FPDFText_CountChars(textPage));
  const pointer = engine.allocate(2 * count + 2);
  const written = pdfium.FPDFText_GetText(textPage, 0, count, pointer);
  const text = engine.bytes(pointer, 2 * Math.max(0, written - 1)).toString('utf16le');
  pdfium.free(pointer);
  pdfium.FPDFText_ClosePage(textPage);
  pdfium.FPDF_ClosePage(page);
  return text;
}

/** `load` opens the document, given room for `size` bytes that must last as long as it is open. */
async function readDocument(reading: Reading, size: number, load: (engine: Engine, pointer: number) => number) {
  const engine = await Engine.take();
  const { pdfium } = engine;
  const confined = <T>(work: () => T): T => {
    const timeout = reading.timeLeft();
    try {
      return within(timeout, work);
    } catch (error) {
      if (codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT') reading.outOfTime();
      throw new CorruptData(engine.outOfMemory ? `it needs over ${ENGINE_MEMORY_LIMIT / MIB} MiB` : 'it is damaged');
    }
  };
  const pointer = engine.allocate(size);
  const { document, pages, title } = confined(() => {
    const document = load(engine, pointer);
    return document
      ? { document, pages: pdfium.FPDF_GetPageCount(document), title: titleOf(engine, document) }
      : { pages: 0 };
  });
  const fault = document ? undefined : pdfium.FPDF_GetLastError();
  reading.entitle(title);
  for (let number = 0; document && number < pages; await breathe()) {
    const texts = confined(() => {
      const read: string[] = [];
      for (const end = performance.now() + TURN; number < pages && performance.now() < end; number++) {
        const text = textOfPage(engine, document, number);
        if (text === undefined) reading.cut ??= `page ${number + 1} is damaged`;
        else read.push(text);
      }
      return read;
    });
    for (const text of texts) reading.addWords(text);
  }
  if (document) pdfium.FPDF_CloseDocument(document);
  pdfium.free(pointer);
  engine.release();
  if (fault !== undefined) throw PASSWORD_ERRORS.includes(fault) ? encrypted() : new CorruptData('it is damaged');
}

export const readPdf: Reader = async (body, reading) => {
  const { bytes, whole } = body;
  if (whole)
    await readDocument(reading, bytes.length, (engine, pointer) => {
      bytes.copy(engine.bytes(pointer, bytes.length));
      return engine.pdfium.FPDF_LoadMemDocument(pointer, bytes.length, 0);
    });
  // PDFium cannot wait for a read, so it is given a file, of which it reads little but the text.
  else
    await withCopy(body, (file, size) =>
      readDocument(reading, 12, (engine, pointer) => {
        engine.bytes(pointer, 4).writeUInt32LE(size);
        engine.bytes(pointer + 4, 4).writeUInt32LE(engine.readCallback(file));
        return engine.pdfium.FPDF_LoadCustomDocument(pointer, 0);
      }),
    );
  return true;
};
