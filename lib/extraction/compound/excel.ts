import { decodeText } from '../../formats/charset.js';
import { wholeOf } from '../access.js';
import { encodingOfCodePage } from '../code-pages.js';
import { encrypted, type Reader, type Reading } from '../reading.js';

// Record types ([MS-XLS] 2.3).
const LABEL_2 = 0x004;
const FORMULA = 0x006;
const FILE_PASS = 0x02f;
const CONTINUE = 0x03c;
const CODE_PAGE = 0x042;
const SHEET = 0x085;
const MANY_RK = 0x0bd;
const RICH_LABEL = 0x0d6;
const SHARED_STRINGS = 0x0fc;
const TEXT_OBJECT = 0x1b6;
const NUMBER = 0x203;
const LABEL = 0x204;
const FORMULA_STRING = 0x207;
const RK = 0x27e;

/** Each record with those that continue it. */
function* recordsOf(stream: Buffer): Generator<{ type: number; data: Buffer; more: Buffer[] }> {
  let record: { type: number; data: Buffer; more: Buffer[] } | undefined;
  for (let at = 0; at + 4 <= stream.length; ) {
    const type = stream.readUInt16LE(at);
    const data = stream.subarray(at + 4, at + 4 + stream.readUInt16LE(at + 2));
    at += 4 + data.length;
    if (type !== CONTINUE) {
      if (record) yield record;
      record = { type, data, more: [] };
    } else if (data.length > 0 && record && record.more.length < 1_000_000) record.more.push(data);
  }
  if (record) yield record;
}

/** Characters behind a byte whose lowest bit says whether they take two bytes each. */
const flagged = (data: Buffer, at: number, count: number) =>
  (data[at] ?? 0) & 1
    ? data.toString('utf16le', at + 1, at + 1 + 2 * count)
    : data.toString('latin1', at + 1, at + 1 + count);

/** A string may run on into the next record, which then says afresh how wide its characters are. */
function addSharedStrings(records: Buffer[], reading: Reading): void {
  let index = 0;
  let at = 8;
  const current = (): Buffer | undefined => {
    for (; index < records.length && at >= (records[index] as Buffer).length; index++)
      at -= (records[index] as Buffer).length;
    return records[index];
  };
  for (let data = current(); data && at + 3 <= data.length; data = current()) {
    let left = data.readUInt16LE(at);
    const flags = data.readUInt8(at + 2);
    at += 3;
    const formatting = flags & 8 ? 4 * data.readUInt16LE(at) : 0;
    if (flags & 8) at += 2;
    const phonetics = flags & 4 ? data.readUInt32LE(at) : 0;
    if (flags & 4) at += 4;
    for (let isWide = flags & 1; data; isWide = (data?.[at++] ?? 0) & 1) {
      const count = Math.min(left, (data.length - at) >> isWide);
      reading.add(data.toString(isWide ? 'utf16le' : 'latin1', at, at + (count << isWide)));
      at += count << isWide;
      left -= count;
      if (left === 0) break;
      data = records[++index];
      at = 0;
    }
    at += formatting + phonetics;
    reading.add(' ');
  }
}

const scratch = Buffer.alloc(8);

/** An integer or the top of a double, perhaps in hundredths, in 30 bits. */
function rkNumber(bits: number): number {
  scratch.writeInt32LE(bits & ~3, 4);
  return (bits & 2 ? bits >> 2 : scratch.readDoubleLE(0)) / (bits & 1 ? 100 : 1);
}

/** The records of Excel 2 to 2003. */
export async function readWorkbook(stream: Buffer, reading: Reading): Promise<void> {
  const hasUnicode = stream.readUInt16LE(0) === 0x809 && stream.readUInt16LE(4) === 0x600;
  let encoding = encodingOfCodePage();
  const addString = async (data: Buffer, at: number, lengthSize: number) => {
    const count = data.readUIntLE(at, lengthSize);
    const start = at + lengthSize;
    reading.addWords(
      hasUnicode ? flagged(data, start, count) : await decodeText(data.subarray(start, start + count), encoding),
    );
  };
  const addNumber = (value: number) => Number.isFinite(value) && reading.addWords(String(value));
  for (const { type, data, more } of recordsOf(stream)) {
    if (type === FILE_PASS) throw encrypted();
    if (type === CODE_PAGE) encoding = encodingOfCodePage(data.readUInt16LE(0));
    else if (type === SHARED_STRINGS) addSharedStrings([data, ...more], reading);
    else if (type === SHEET && data.length > 7) await addString(data, 6, 1);
    else if (type === LABEL || type === RICH_LABEL) await addString(data, 6, 2);
    else if (type === LABEL_2) await addString(data, 7, 1);
    else if (type === FORMULA_STRING) await addString(data, 0, 2);
    // A formula whose result is no number has a NaN here.
    else if (type === NUMBER || (type === FORMULA && stream[1] !== 0)) addNumber(data.readDoubleLE(6));
    else if (type === RK || type === MANY_RK)
      for (let at = 6; at + 4 <= data.length; at += 6) addNumber(rkNumber(data.readInt32LE(at)));
    else if (type === TEXT_OBJECT && more[0]) reading.addWords(flagged(more[0], 0, data.readUInt16LE(10)));
  }
}

/** Excel 2 to 4, which had no compound file around them. */
export const readEarlyExcel: Reader = async (body, reading) => {
  await readWorkbook(await wholeOf(body), reading);
  return true;
};
