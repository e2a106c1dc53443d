import { decodeText } from '../../formats/charset.js';
import type { CompoundFile } from '../../formats/compound-file.js';
import { CorruptData } from '../../formats/streams.js';
import { wholeOf } from '../access.js';
import { encodingOfLanguage } from '../code-pages.js';
import { encrypted, type Reader, type Reading } from '../reading.js';

// Flags of the File Information Block ([MS-DOC] 2.5.2).
const FAST_SAVED = 0x4;
const ENCRYPTED = 0x100;
const SECOND_TABLE = 0x200;
const WORD_97 = 0xc0;
const SINGLE_BYTES = 0x40000000;

interface Piece {
  bytes: Buffer;
  encoding: string;
}

/** The pieces that make up the text, in order. Before Word 97 all are in `legacy`. */
function* piecesOf(document: Buffer, clx: Buffer, legacy?: string): Generator<Piece> {
  let at = 0;
  while (clx[at] === 1) at += 3 + clx.readUInt16LE(at + 1);
  if (clx[at] !== 2) throw new CorruptData('its table of text is damaged');
  const table = clx.subarray(at + 5, at + 5 + clx.readUInt32LE(at + 1));
  const count = Math.floor((table.length - 4) / 12);
  for (let index = 0; index < count; index++) {
    const length = table.readUInt32LE(4 * index + 4) - table.readUInt32LE(4 * index);
    const place = table.readUInt32LE(4 * (count + 1) + 8 * index + 2);
    const [start, width, encoding] = legacy
      ? [place, 1, legacy]
      : place & SINGLE_BYTES
        ? [(place & ~SINGLE_BYTES) >>> 1, 1, 'windows-1252']
        : [place, 2, 'utf-16le'];
    yield { bytes: document.subarray(start, start + Math.max(0, length) * width), encoding };
  }
}

async function addPieces(pieces: Iterable<Piece>, reading: Reading): Promise<void> {
  // A field is \x13, its instruction, \x14, its result, \x15. Only results are text, and fields nest.
  const inInstruction: boolean[] = [];
  let hidden = 0;
  for (const { bytes, encoding } of pieces)
    for (let at = 0; at < bytes.length; at += 1 << 20) {
      reading.timeLeft();
      for (const run of (await decodeText(bytes.subarray(at, at + (1 << 20)), encoding)).split(/([\x13-\x15])/)) {
        if (run === '\x13') {
          inInstruction.push(true);
          hidden++;
        } else if (run === '\x14' || run === '\x15') {
          const ended = inInstruction.pop();
          if (ended) hidden--;
          if (run === '\x14' && ended !== undefined) inInstruction.push(false);
        } else if (hidden === 0) reading.add(run.replaceAll('\x1e', '-').replaceAll('\x1f', ''));
      }
    }
}

/** Word 1 to 95, which keep everything in one stream and in the code page of their language. */
function earlyPieces(document: Buffer): Iterable<Piece> {
  const isMac = document.readUInt16LE(20) === 256;
  const encoding = isMac ? 'macintosh' : encodingOfLanguage(document.readUInt16LE(6));
  if (document.readUInt16LE(10) & FAST_SAVED && document.readUInt16LE(2) > 100) {
    const start = document.readUInt32LE(0x160);
    return piecesOf(document, document.subarray(start, start + document.readUInt32LE(0x164)), encoding);
  }
  return [{ bytes: document.subarray(document.readUInt32LE(24), document.readUInt32LE(28)), encoding }];
}

function requirePlain(document: Buffer): Buffer {
  if (document.length < 32) throw new CorruptData('it is cut short');
  if (document.readUInt16LE(10) & ENCRYPTED) throw encrypted();
  return document;
}

export async function readWord(file: CompoundFile, reading: Reading, name: string): Promise<void> {
  const document = requirePlain((await file.read(name)) as Buffer);
  if (document.readUInt16LE(2) < WORD_97) return addPieces(earlyPieces(document), reading);
  const table = await file.read(document.readUInt16LE(10) & SECOND_TABLE ? '1Table' : '0Table');
  if (!table) throw new CorruptData('its table of text is missing');
  const start = document.readUInt32LE(0x1a2);
  await addPieces(piecesOf(document, table.subarray(start, start + document.readUInt32LE(0x1a6))), reading);
}

/** Word for Windows 1 and 2, which had no compound file around them. */
export const readEarlyWord: Reader = async (body, reading) => {
  await addPieces(earlyPieces(requirePlain(await wholeOf(body))), reading);
  return true;
};
