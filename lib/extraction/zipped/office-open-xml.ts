import { CorruptData } from '../../formats/streams.js';
import type { XmlHandler } from '../../formats/xml.js';
import type { Reading } from '../reading.js';
import type { Parts } from './parts.js';

/** The parts that hold text, in the order in which it is given. Slide masters hold only placeholders. */
const TEXT_PARTS = [
  /^word\/document\d*\.xml$/,
  /^word\/(?:footnotes|endnotes|comments|header|footer)\d*\.xml$/,
  /^xl\/workbook\.xml$/,
  /^xl\/sharedstrings\.xml$/,
  /^xl\/(?:worksheets\/|drawings\/|comments)[^/]*\.xml$/,
  /^ppt\/slides\/[^/]+\.xml$/,
  /^ppt\/notesslides\/[^/]+\.xml$/,
  /^(?:word|xl|ppt)\/(?:diagrams\/data|charts\/chart)\d*\.xml$/,
];

const SEPARATORS = new Set(['p', 'tab', 'br', 'cr', 'si', 'c', 'v', 'text']);
/** A second rendering of the same text, text that was moved elsewhere, and pronunciation guides. */
const REPEATS = new Set(['Fallback', 'moveFrom', 'rPh', 'rt']);

function textHandler(reading: Reading): XmlHandler {
  let isText = false;
  let repeats = 0;
  let cellType: string | undefined;
  return {
    open({ name, attributes }) {
      if (REPEATS.has(name)) repeats++;
      else if (name === 'c') cellType = attributes.t;
      else if (name === 'sheet') reading.addWords(attributes.name);
      else if (name === 'noBreakHyphen') reading.add('-');
      // The value of a cell with a shared string is only that string's number.
      isText = repeats === 0 && (name === 't' || (name === 'v' && cellType !== 's'));
    },
    text(text) {
      if (isText) reading.add(text.includes('_x') ? text.replace(/_x00[01][\da-f]_/gi, ' ') : text);
    },
    close({ name }) {
      isText = false;
      if (REPEATS.has(name)) repeats--;
      else if (SEPARATORS.has(name)) reading.add(' ');
    },
  };
}

/** Word, Excel and PowerPoint since 2007. */
export async function readOfficeOpenXml(parts: Parts): Promise<boolean> {
  if (parts.has('xl/workbook.bin')) throw new CorruptData('binary Excel workbooks (.xlsb) are not read');
  const names = TEXT_PARTS.flatMap((pattern) => parts.named(pattern));
  if (names.length === 0) return false;
  await parts.readTitle('docProps/core.xml');
  for (const name of names) await parts.scan(name, textHandler(parts.reading));
  return true;
}
