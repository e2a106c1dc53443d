import type { Download } from '../archive/download.js';
import { FondsError } from '../errors.js';
import { ownCsvRows, SPREADSHEET_ROWS, spreadsheetLine } from '../formats/csv.js';
import type { ObjectStore } from '../ports/object-store.js';
import type { DatasetFile } from './results.js';
import { storedBytes } from './row-writer.js';

/** A dataset's CSV as a spreadsheet program can safely open it. It is made as it is sent. */
export function spreadsheetDownload(objects: ObjectStore, key: string, { dataset, rows }: DatasetFile): Download {
  if (rows > SPREADSHEET_ROWS)
    throw new FondsError(
      'too-large',
      `The dataset has ${rows} rows, and a spreadsheet holds ${SPREADSHEET_ROWS}. Use a sub-collection, or the dataset's own file.`,
    );
  async function* stream() {
    // Without the mark, Excel reads UTF-8 as the machine's code page.
    yield Buffer.from('\ufeff');
    for await (const batch of ownCsvRows(storedBytes(objects, [key])))
      if (batch.length > 0) yield Buffer.from(batch.map(spreadsheetLine).join(''));
  }
  return { name: `${dataset}.csv`, type: 'text/csv; charset=utf-8', stream };
}
