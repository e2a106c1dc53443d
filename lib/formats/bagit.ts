import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, normalizeEncoding } from '@exodus/bytes/encoding-lite.js';
import { MIB } from './bytes.js';
import { pathText } from './file-names.js';
import { CorruptData } from './streams.js';

const LINE_LIMIT = MIB;
const LINE_BREAK = /\r\n|\r|\n/;

export const isKnownEncoding = (label: string): boolean =>
  ![null, undefined, 'replacement'].includes(normalizeEncoding(label));

/** Decodes a piece at a time. Lines that should be UTF-8 and are not are read as file names are. */
async function decoderFor(encoding: string, onMisencoded?: () => void): Promise<(bytes?: Buffer) => string> {
  if (encoding !== 'utf-8') {
    const decoder = new (await import('@exodus/bytes/encoding.js')).TextDecoder(encoding);
    return (bytes) => decoder.decode(bytes, { stream: bytes !== undefined });
  }
  let held: Buffer = Buffer.alloc(0);
  return (bytes) => {
    const all = bytes ? Buffer.concat([held, bytes]) : held;
    const end = bytes && all.length < LINE_LIMIT ? Math.max(all.lastIndexOf(10), all.lastIndexOf(13)) + 1 : all.length;
    const whole = all.subarray(0, end);
    held = all.subarray(end);
    if (isUtf8(whole)) return whole.toString();
    onMisencoded?.();
    return whole.toString('latin1').replace(/[^\r\n]+/g, (line) => pathText(Buffer.from(line, 'latin1')));
  };
}

/** The lines of a tag file of any size, some at a time. Throws `CorruptData`. */
export async function* tagLines(
  input: AsyncIterable<Buffer>,
  declared = 'utf-8',
  onMisencoded?: () => void,
): AsyncGenerator<string[]> {
  let decode: ((bytes?: Buffer) => string) | undefined;
  let rest = '';
  let atStart = true;
  for await (const chunk of input) {
    // Without a mark, UTF-16 has its big end first.
    const unmarked = /^utf-?16$/i.test(declared) ? 'utf-16be' : (normalizeEncoding(declared) ?? 'utf-8');
    decode ??= await decoderFor(getBOMEncoding(chunk) ?? unmarked, onMisencoded);
    for (let at = 0; at < chunk.length; at += 256 * 1024) {
      let text = rest + decode(chunk.subarray(at, at + 256 * 1024));
      if (atStart && text) [text, atStart] = [text.replace(/^\ufeff/, ''), false];
      // A carriage return at the end may be half of a line break.
      const half = text.endsWith('\r') ? '\r' : '';
      const lines = text.slice(0, text.length - half.length).split(LINE_BREAK);
      rest = lines.pop() + half;
      if (rest.length >= LINE_LIMIT / 4) throw new CorruptData(`a line is over ${LINE_LIMIT / 4} characters long`);
      yield lines;
    }
  }
  const last = rest + (decode?.() ?? '');
  yield (atStart ? last.replace(/^\ufeff/, '') : last).split(LINE_BREAK);
}

export interface BagField {
  label: string;
  value: string;
}

export const BAG_INFO_LIMIT = 16 * MIB;

/** The fields of bag-info.txt in their order, and the numbers of lines that are no field. Throws `CorruptData`. */
export async function readBagInfo(lines: AsyncIterable<string[]>): Promise<{ fields: BagField[]; faulty: number[] }> {
  const fields: BagField[] = [];
  const faulty: number[] = [];
  let number = 0;
  let size = 0;
  for await (const batch of lines)
    for (const line of batch) {
      number++;
      size += line.length + 16;
      if (size > BAG_INFO_LIMIT) throw new CorruptData(`it is over ${BAG_INFO_LIMIT / MIB} MiB`);
      if (line.trim() === '') continue;
      const previous = fields.at(-1);
      const colon = line.indexOf(':');
      if (previous && /^[ \t]/.test(line)) previous.value = `${previous.value} ${line.trim()}`;
      else if (colon > 0) fields.push({ label: line.slice(0, colon).trim(), value: line.slice(colon + 1).trim() });
      else faulty.push(number);
    }
  return { fields, faulty };
}

export const fieldValues = (fields: BagField[], label: string): string[] =>
  fields.filter((field) => field.label.toLowerCase() === label.toLowerCase()).map(({ value }) => value);

/** `starred` is md5sum's mark for binary mode, which BagIt does not have. */
export function parseManifestLine(line: string): { checksum: string; path: string; starred: boolean } | undefined {
  const [, checksum, star, path] = /^[ \t]*([^ \t]+)[ \t]+(\*?)(.+)$/s.exec(line) ?? [];
  return checksum && path ? { checksum: checksum.toLowerCase(), path, starred: star === '*' } : undefined;
}

/** The path on a line of fetch.txt. */
export const parseFetchLine = (line: string): string | undefined =>
  /^[a-z][a-z\d+.-]*:\S+[ \t]+(?:\d+|-)[ \t]+(.+)$/is.exec(line)?.[1];

/**
 * The names that a listed path may mean, the one that the bag's version prescribes first. BagIt 1.0 escapes line
 * breaks and `%`, though not all of its writers do; earlier versions escape nothing, though some writers did.
 */
export function pathReadings(path: string, escapes: boolean): string[] {
  if (!path.includes('%')) return [path];
  const decode = (pattern: RegExp) => path.replace(pattern, decodeURIComponent);
  const readings = [decode(/%(?:0A|0D|25)/gi), path, decode(/%0[AD]/gi)];
  return escapes ? readings : [path, ...readings.reverse()];
}
