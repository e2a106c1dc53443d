import type { CompoundFile } from '../../formats/compound-file.js';
import { encrypted, type Reading } from '../reading.js';

// Record types ([MS-PPT] 2.13.24).
const DOCUMENT = 0x03e8;
const MASTER = 0x03f8;
const WIDE_TEXT = 0x0fa0;
const NARROW_TEXT = 0x0fa8;
/** What stands where a date or a slide's number will be shown. */
const FIELD = /^\*$/;
const CONTAINER = 0xf;
const ENCRYPTED_TOKEN = 0xf3d1c4df;

/** The layout of PowerPoint 4 and 95 is not published, but their text stands in the clear. */
function addLegibleRuns(stream: Buffer, reading: Reading): void {
  for (const [run] of stream.toString('latin1').matchAll(/[ -~\r\t]{8,10000}/g))
    if (/\b[a-z]{2,20} [a-z]{2}/i.test(run)) reading.addWords(run);
}

export async function readPowerPoint(file: CompoundFile, reading: Reading, name: string): Promise<void> {
  const user = await file.read('Current User');
  if (user && user.length >= 16 && user.readUInt32LE(12) === ENCRYPTED_TOKEN) throw encrypted();
  const stream = (await file.read(name)) as Buffer;
  let isKnown = false;
  for (let at = 0; at + 8 <= stream.length; ) {
    const isContainer = (stream.readUInt8(at) & 0xf) === CONTAINER;
    const type = stream.readUInt16LE(at + 2);
    const end = at + 8 + stream.readUInt32LE(at + 4);
    isKnown ||= isContainer && type === DOCUMENT;
    if (type === WIDE_TEXT || type === NARROW_TEXT)
      reading.addWords(stream.toString(type === WIDE_TEXT ? 'utf16le' : 'latin1', at + 8, end).replace(FIELD, ''));
    // A container's records follow its header. A master holds only placeholders.
    at = isContainer && type !== MASTER ? at + 8 : end;
  }
  if (!isKnown) addLegibleRuns(stream, reading);
}
