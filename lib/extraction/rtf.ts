import { decodeText } from '../formats/charset.js';
import { CorruptData } from '../formats/streams.js';
import { wholeOf } from './access.js';
import { encodingOfCodePage } from './code-pages.js';
import type { Reader } from './reading.js';

const words = (list: string) => new Set(list.split(' '));

/** Groups that hold no text of the document, besides those that are marked as skippable. */
const UNREAD = words('colortbl stylesheet pict objdata fldinst filetbl listtext pntext xe tc nonshppict shprslt sn sv');
/** Groups that are marked as skippable, but hold text. */
const READ_ANYWAY = words('shpinst annotation footnote ud');
const SPACES = words('par line tab cell row page sect column nestcell emspace enspace footnote header footer shptxt');
const SYMBOLS = new Map(
  Object.entries({ emdash: '—', endash: '–', lquote: '‘', rquote: '’', ldblquote: '“', rdblquote: '”', bullet: '•' }),
);
const CONTROL_SYMBOLS: Record<string, string> = { '~': ' ', _: '-', '\n': ' ', '\r': ' ' };
/** The code page of each `\fcharset`. */
const CHARSETS: Record<number, number> = {
  77: 10000,
  128: 932,
  129: 949,
  134: 936,
  136: 950,
  161: 1253,
  162: 1254,
  163: 1258,
  177: 1255,
  178: 1256,
  186: 1257,
  204: 1251,
  222: 874,
  238: 1250,
};
const DEPTH_LIMIT = 10_000;

interface Group {
  /** Where text goes. In `fonts` and `info` it is dropped, but control words still count. */
  target: 'body' | 'title' | 'fonts' | 'info' | 'nowhere';
  font?: number;
  /** How many characters stand in for each Unicode one. */
  standIns: number;
  deleted?: boolean;
  /** Its next group is a plain version of the Unicode one after it. */
  isPair?: boolean;
}

/** Text, with a character for each byte if it has a code page. */
interface Run {
  text: string;
  page?: number;
  target: Group['target'];
}

const TOKEN = /\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([\da-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)|[\r\n]+/sy;

function* runsOf(source: string): Generator<Run> {
  const pattern = new RegExp(TOKEN);
  const fontPages = new Map<number | undefined, number>();
  const outer: Group[] = [];
  let group: Group = { target: 'body', standIns: 1 };
  let page = 1252;
  let toSkip = 0;
  let isSkippable = false;
  pattern.lastIndex = source.indexOf('{');
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    const [, word, digits, hex, symbol, brace, plain] = match;
    const number = Number(digits ?? 1);
    let bytes = '';
    let text = '';
    if (brace === '{') {
      if (outer.push(group) > DEPTH_LIMIT) throw new CorruptData(`its groups are nested over ${DEPTH_LIMIT} deep`);
      const parent = group;
      group = { ...parent, target: parent.isPair ? 'nowhere' : parent.target, isPair: false };
      parent.isPair = false;
      toSkip = 0;
    } else if (brace) {
      group = outer.pop() ?? group;
      toSkip = 0;
      if (outer.length === 0) return;
    } else if (word === 'bin') pattern.lastIndex += Math.max(0, number);
    else if (group.target === 'nowhere') continue;
    else if (symbol === '*') isSkippable = true;
    else if (word) {
      if (isSkippable ? !READ_ANYWAY.has(word) : UNREAD.has(word)) group.target = 'nowhere';
      else if (word === 'fonttbl') group.target = 'fonts';
      else if (word === 'info' || (word === 'title' && group.target === 'info')) group.target = word;
      else if (word === 'f' || word === 'deff') group.font = number;
      else if (word === 'fcharset' && CHARSETS[number]) fontPages.set(group.font, CHARSETS[number]);
      else if (word === 'ansicpg') page = number;
      else if (word === 'upr') group.isPair = true;
      else if (word === 'mac') page = 10000;
      else if (word === 'uc') group.standIns = number;
      else if (word === 'deleted' || word === 'plain') group.deleted = word === 'deleted' && number !== 0;
      else if (word === 'u') text = String.fromCharCode(number & 0xffff);
      else text = SPACES.has(word) ? ' ' : (SYMBOLS.get(word) ?? '');
      toSkip = word === 'u' ? group.standIns : 0;
      isSkippable = false;
    } else if (symbol && !'\\{}'.includes(symbol)) text = CONTROL_SYMBOLS[symbol] ?? '';
    else {
      const written = hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (symbol ?? plain ?? '');
      bytes = written.slice(Math.max(0, toSkip));
      toSkip = Math.max(0, toSkip - written.length);
    }
    const { target, deleted, font } = group;
    if (deleted || (target !== 'body' && target !== 'title')) continue;
    if (bytes) yield { text: bytes, page: fontPages.get(font) ?? page, target };
    else if (text) yield { text, target };
  }
  throw new CorruptData('it is cut short');
}

export const readRtf: Reader = async (body, reading) => {
  let title = '';
  // One character may be several bytes, each written on its own, so like runs are joined before they are decoded.
  let held: Run = { text: '', target: 'body' };
  async function flush() {
    const { text, page, target } = held;
    held = { ...held, text: '' };
    const isEncoded = page !== undefined && /[\x80-\xff]/.test(text);
    const decoded = isEncoded ? await decodeText(Buffer.from(text, 'latin1'), encodingOfCodePage(page)) : text;
    if (target === 'body') reading.add(decoded);
    else if (title.length < 2000) title += decoded;
  }
  try {
    for (const run of runsOf((await wholeOf(body)).toString('latin1'))) {
      const isAlike = run.target === held.target && (run.page === held.page || run.text === ' ');
      if (isAlike && held.text.length < 1 << 20) held.text += run.text;
      else {
        await flush();
        held = run;
      }
    }
  } finally {
    reading.entitle(title || undefined);
    await flush();
  }
  return true;
};
