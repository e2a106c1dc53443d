import { decodeText } from '../../formats/charset.js';
import { CompoundFile } from '../../formats/compound-file.js';
import { CorruptData } from '../../formats/streams.js';
import { withSource } from '../access.js';
import { encodingOfCodePage } from '../code-pages.js';
import { encrypted, type Reader, type Reading } from '../reading.js';
import { readWorkbook } from './excel.js';
import { readOutlook } from './outlook.js';
import { readPowerPoint } from './powerpoint.js';
import { readWord } from './word.js';

const CODE_PAGE = 1;
const TITLE = 2;
const WIDE_STRING = 31;

/** The title in a document's summary ([MS-OLEPS]). Damage there costs only the title. */
async function titleOf(file: CompoundFile): Promise<string | undefined> {
  try {
    const summary = await file.read('\x05SummaryInformation');
    if (!summary) return undefined;
    const section = summary.subarray(summary.readUInt32LE(44));
    const places = new Map<number, number>();
    for (let index = Math.min(section.readUInt32LE(4), 100); index > 0; index--)
      places.set(section.readUInt32LE(8 * index), section.readUInt32LE(8 * index + 4));
    const [at, pageAt] = [places.get(TITLE), places.get(CODE_PAGE)];
    if (!at) return undefined;
    const isWide = section.readUInt16LE(at) === WIDE_STRING;
    const bytes = section.subarray(at + 8, at + 8 + Math.min(section.readUInt32LE(at + 4), 2000) * (isWide ? 2 : 1));
    const encoding = isWide ? 'utf-16le' : encodingOfCodePage(pageAt && section.readUInt16LE(pageAt + 4));
    return (await decodeText(bytes, encoding)).split('\0', 1)[0];
  } catch (error) {
    if (error instanceof RangeError || error instanceof CorruptData) return undefined;
    throw error;
  }
}

const byStream =
  (read: (bytes: Buffer, reading: Reading) => Promise<void>) =>
  async (file: CompoundFile, reading: Reading, name: string) =>
    read((await file.read(name)) as Buffer, reading);

/** By the name, in lower case, of the stream that shows the format. */
const READERS = new Map<string, (file: CompoundFile, reading: Reading, name: string) => Promise<void>>([
  ['encryptedpackage', () => Promise.reject(encrypted())],
  ['worddocument', readWord],
  ['workbook', byStream(readWorkbook)],
  ['book', byStream(readWorkbook)],
  ['powerpoint document', readPowerPoint],
  ['pp40', readPowerPoint],
  ['__properties_version1.0', readOutlook],
]);

/** Word, Excel and PowerPoint before 2007, and Outlook's messages. */
export const readCompound: Reader = (body, reading) =>
  withSource(body, async (source) => {
    const file = await CompoundFile.open(source);
    const names = new Map([...file.streams.keys()].map((name) => [name.toLowerCase(), name]));
    for (const [key, read] of READERS) {
      const name = names.get(key);
      if (!name) continue;
      reading.entitle(await titleOf(file));
      await read(file, reading, name).catch((error) => {
        // An offset or a length in the document points outside it.
        throw error instanceof RangeError ? new CorruptData('it is damaged') : error;
      });
      return true;
    }
    return false;
  });
