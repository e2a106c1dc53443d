import { parse } from 'csv-parse/sync';
import { FondsError, messageOf } from '../../errors.js';
import { decodeText, encodingOfDocument } from '../../formats/charset.js';

/** The names that a column may have. A row's example is in the first of these that it fills. */
const SOURCES = {
  text: /^(?:text|content)$/,
  id: /^(?:id|item|item id)$/,
  url: /^(?:url|uri)$/,
  file: /^(?:file|path|file ?name)$/,
};
const CATEGORY = /^(?:category|label|class|topic)$/;
const SEPARATORS = [',', ';', '\t', '|'];
/** Spreadsheets often have a title above the header. */
const HEADER_LINES = 30;

export interface Label {
  /** As a spreadsheet numbers it. */
  row: number;
  category: string;
  source: keyof typeof SOURCES;
  value: string;
}

const SOURCE_NAMES = Object.keys(SOURCES) as Label['source'][];

function findHeader(text: string) {
  const lines = text.split(/(?<=\n|\r(?!\n))/, HEADER_LINES);
  for (const [index, line] of lines.entries()) {
    for (const delimiter of SEPARATORS) {
      const names = line.split(delimiter).map((cell) =>
        cell
          .replace(/[\s"_]+/g, ' ')
          .trim()
          .toLowerCase(),
      );
      const columnOf = (pattern: RegExp) => names.findIndex((name) => pattern.test(name));
      const sources = SOURCE_NAMES.map((source) => ({ source, column: columnOf(SOURCES[source]) })).filter(
        ({ column }) => column >= 0,
      );
      if (columnOf(CATEGORY) < 0 || sources.length === 0) continue;
      const start = lines.slice(0, index + 1).join('').length;
      // Beside another source, `id` only numbers the rows.
      const used = sources.filter(({ source }) => source !== 'id' || sources.length === 1);
      return { delimiter, start, row: index + 1, width: names.length, category: columnOf(CATEGORY), sources: used };
    }
  }
  return undefined;
}

/** Reads a CSV file of examples. `skip` is told of each row that is only partly filled. */
export async function readLabels(name: string, bytes: Buffer, skip: (cause: string) => void): Promise<Label[]> {
  const refuse = (fault: string) => new FondsError('invalid', `${name}: ${fault}.`, 'labels');
  if (/^(?:504b0304|d0cf11e0)/.test(bytes.toString('hex', 0, 4)))
    throw refuse('this is a workbook or a ZIP file; save the sheet as CSV');
  const text = await decodeText(bytes, await encodingOfDocument(bytes, undefined, false));
  const header = findHeader(text.slice(0, 100_000));
  if (!header) throw refuse('no header row has a column named category and one named text, url, id or file');
  const { delimiter, sources } = header;
  let rows: string[][];
  try {
    rows = parse(text.slice(header.start), {
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      ltrim: delimiter !== '\t',
    });
  } catch (error) {
    throw refuse(`it is not valid CSV, counting lines from the header: ${messageOf(error).slice(0, 200)}`);
  }
  return rows.flatMap((written, index) => {
    const row = header.row + index + 1;
    const cells = written.map((cell) => cell.trim());
    if (cells.slice(header.width).some(Boolean))
      throw refuse(
        `row ${row} has more cells than the header; put quotes around a text that holds ${JSON.stringify(delimiter)}`,
      );
    const category = cells[header.category];
    const filled = sources.find(({ column }) => cells[column]);
    const value = filled && (cells[filled.column] as string);
    // Two exports that were joined have the header twice.
    if (category && filled && value)
      return CATEGORY.test(category.toLowerCase()) && SOURCES[filled.source].test(value.toLowerCase())
        ? []
        : { row, category, source: filled.source, value };
    if (cells.some(Boolean))
      skip(`row ${row} has no ${category ? sources.map(({ source }) => source).join(' or ') : 'category'}`);
    return [];
  });
}
