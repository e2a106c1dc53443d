import { isUtf8 } from 'node:buffer';
import { type ByteSource, MIB, NO_BYTES } from './bytes.js';
import { CorruptData } from './streams.js';

export interface TarEntry {
  /** As stored, in no particular encoding. */
  rawName: Buffer;
  type: 'file' | 'folder' | 'link' | 'sparse' | 'special';
  size: number;
  /** Milliseconds since 1970. */
  modified: number;
  /** Where its bytes begin. */
  offset: number;
}

const BLOCK = 512;
const EXTENSION_LIMIT = MIB;
const TYPES: Record<string, TarEntry['type']> = {
  '\0': 'file',
  0: 'file',
  7: 'file',
  5: 'folder',
  1: 'link',
  2: 'link',
  S: 'sparse',
};

const padded = (size: number) => Math.ceil(size / BLOCK) * BLOCK;

function textField(bytes: Buffer, start: number, length: number): string {
  const end = bytes.indexOf(0, start);
  return bytes.toString('latin1', start, end < 0 ? start + length : Math.min(end, start + length));
}

/** Octal or, as GNU tar writes what does not fit, two's complement behind a marker bit. */
function numberField(header: Buffer, start: number, length: number): number {
  if ((header[start] as number) & 0x80) return Number(header.readBigInt64BE(start + length - 8));
  return Number(`0o0${textField(header, start, length).trim()}`);
}

/** The sums of a header's bytes, unsigned as the standard has it and signed as old programs did. */
function checksumsOf(header: Buffer): [number, number] {
  let sum = 0;
  let high = 0;
  for (let at = 0; at < BLOCK; at++) {
    const byte = at >= 148 && at < 156 ? 32 : (header[at] as number);
    sum += byte;
    high += byte >> 7;
  }
  return [sum, sum - high * 256];
}

export const isTar = (start: Buffer): boolean =>
  start.length >= BLOCK && checksumsOf(start).includes(numberField(start, 148, 8));

/** The `LENGTH key=value\n` records of a pax header, with a character for each byte. */
function paxRecords(bytes: Buffer, position: number): Record<string, string> {
  const records: Record<string, string> = {};
  for (let at = 0; at < bytes.length && bytes[at] !== 0; ) {
    const length = Number.parseInt(bytes.toString('latin1', at, at + 10), 10);
    const [, key, value = ''] = /^\d+ ([^=]+)=(.*)\n$/s.exec(bytes.toString('latin1', at, at + length)) ?? [];
    if (!key) throw new CorruptData(`the pax header at byte ${position} is damaged`);
    records[key] = value;
    at += length;
  }
  return records;
}

/** Lists a ustar, pax, GNU or V7 tar file, reading its headers only. Throws `CorruptData`. */
export async function* tarEntries(source: ByteSource): AsyncGenerator<TarEntry> {
  let extended: Record<string, string> = {};
  for (let at = 0; ; ) {
    const header = await source.read(at, BLOCK);
    if (header.length < BLOCK) throw new CorruptData(`the tar file is cut short at byte ${source.size}`);
    if (!isTar(header)) {
      // A wiped header would otherwise pass for the end, and hide all that follows it.
      if ((await source.read(at, 2 * BLOCK)).every((byte) => byte === 0)) return requireBlank(source, at);
      throw new CorruptData(`the tar header at byte ${at} is damaged`);
    }
    const flag = String.fromCharCode(header[156] as number);
    const isExtension = 'xXgLKV'.includes(flag);
    const stated = isExtension || !extended.size ? numberField(header, 124, 12) : Number(extended.size);
    const size = '123456'.includes(flag) ? 0 : stated;
    const offset = at + BLOCK;
    if (!Number.isSafeInteger(size) || size < 0 || (isExtension && size > EXTENSION_LIMIT))
      throw new CorruptData(`the tar header at byte ${at} has an impossible size`);
    if (offset + size > source.size) throw new CorruptData(`the tar file is cut short at byte ${source.size}`);
    if (flag === 'L') extended.path = textField(await source.read(offset, size), 0, size);
    else if (flag === 'x' || flag === 'X') Object.assign(extended, paxRecords(await source.read(offset, size), at));
    else if (!isExtension) {
      const prefix = header.toString('latin1', 257, 263) === 'ustar\0' ? textField(header, 345, 155) : '';
      const name =
        extended['GNU.sparse.name'] || extended.path || (prefix ? `${prefix}/` : '') + textField(header, 0, 100);
      const isSparse = Object.keys(extended).some((key) => key.startsWith('GNU.sparse.'));
      const type = isSparse ? 'sparse' : (TYPES[flag] ?? 'special');
      yield {
        rawName: Buffer.from(name, 'latin1'),
        type: type === 'file' && size === 0 && name.endsWith('/') ? 'folder' : type,
        size,
        modified: Math.round(Number(extended.mtime ?? numberField(header, 136, 12)) * 1000) || 0,
        offset,
      };
      extended = {};
    }
    at = offset + padded(size);
    // The header of a GNU sparse file may go on in further blocks, which its size does not count.
    for (let more = flag === 'S' && header[482], next = offset; more; next += BLOCK, at += BLOCK)
      more = (await source.read(next, BLOCK))[504];
  }
}

/** Writers fill their last record with zeros. Anything else after the end is content that would be lost. */
async function requireBlank(source: ByteSource, start: number): Promise<void> {
  for (let at = start; at < source.size; at += MIB) {
    const bytes = await source.read(at, MIB);
    if (!bytes.equals(Buffer.alloc(bytes.length)))
      throw new CorruptData(`the tar file goes on after its end at byte ${start}`);
  }
}

const LARGEST_OCTAL = 8 ** 11 - 1;

function ustarHeader(name: Buffer, flag: string, size: number, seconds: number): Buffer {
  const header = Buffer.alloc(BLOCK);
  const put = (value: number, at: number, digits: number) => header.write(value.toString(8).padStart(digits, '0'), at);
  name.copy(header, 0, 0, 100);
  put(flag === '5' ? 0o755 : 0o644, 100, 7);
  put(0, 108, 7);
  put(0, 116, 7);
  put(size > LARGEST_OCTAL ? 0 : size, 124, 11);
  put(Math.min(Math.max(seconds, 0), LARGEST_OCTAL), 136, 11);
  header.write(flag, 156);
  header.write('ustar\x0000', 257);
  put(checksumsOf(header)[0], 148, 6);
  header[155] = 32;
  return header;
}

function paxRecord(key: string, value: string): string {
  const rest = ` ${key}=${value}\n`;
  // The length counts its own digits.
  return rest.length + String(rest.length + String(rest.length).length).length + rest;
}

/** What comes before an entry's bytes in a pax tar file. The same entry always gives the same bytes. */
export function tarHeader(entry: { name: string | Buffer; size?: number; modified: number; folder?: boolean }): Buffer {
  const { size = 0, folder } = entry;
  const name = Buffer.concat([Buffer.from(entry.name), Buffer.from(folder ? '/' : '')]);
  const seconds = Math.floor(entry.modified / 1000);
  const header = ustarHeader(name, folder ? '5' : '0', size, seconds);
  const records = [
    isUtf8(name) ? '' : paxRecord('hdrcharset', 'BINARY'),
    name.length > 100 || name.some((byte) => byte > 127) ? paxRecord('path', name.toString('latin1')) : '',
    size > LARGEST_OCTAL ? paxRecord('size', String(size)) : '',
    seconds < 0 || seconds > LARGEST_OCTAL ? paxRecord('mtime', String(seconds)) : '',
  ].join('');
  if (!records) return header;
  const extension = ustarHeader(Buffer.from('PaxHeader'), 'x', records.length, seconds);
  return Buffer.concat([extension, Buffer.from(records, 'latin1'), tarPadding(records.length), header]);
}

/** What comes after an entry's bytes. */
export const tarPadding = (size: number): Buffer => (size % BLOCK ? Buffer.alloc(padded(size) - size) : NO_BYTES);

export const TAR_END: Buffer = Buffer.alloc(2 * BLOCK);
