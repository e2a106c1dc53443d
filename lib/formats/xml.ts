import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { SaxesParser } from 'saxes';
import { MIB } from './bytes.js';
import { CorruptData } from './streams.js';

export interface XmlTag {
  /** Without its prefix. */
  name: string;
  /** The namespace's URI, or '' for none. */
  namespace: string;
  /** By plain name, or by `{URI}name` for those in a namespace. Declarations of namespaces are left out. */
  attributes: Record<string, string | undefined>;
  line: number;
}

export interface XmlElement extends XmlTag {
  children: XmlElement[];
  /** The text directly inside the element, as written. */
  text: string;
  /** Where in its parent's `text` the element stands. */
  position: number;
}

export interface XmlHandler {
  open?(tag: XmlTag): void;
  text?(text: string): void;
  close?(tag: XmlTag): void;
}

export type XmlInput = Buffer | AsyncIterable<Buffer>;

/** XML that is not well-formed, or that is refused. The message gives the line, but not the file. */
export class XmlError extends CorruptData {
  constructor(
    cause: string,
    readonly line: number,
  ) {
    super(`line ${line}: ${cause}`);
  }
}

/** The document asks for another file's content to be included. */
export class ExternalEntity extends XmlError {}

const DEPTH_LIMIT = 256;
const EXPANSION_LIMIT = 10 * MIB;
/** The most bytes between two tags. */
const NODE_LIMIT = 64 * MIB;
export const XML_TREE_LIMIT = 32 * MIB;
const ELEMENT_LIMIT = 1_000_000;
const SLICE = 64 * 1024;

/** As appendix F of the XML specification finds it. */
export function xmlEncodingOf(start: Buffer): string {
  const marked = getBOMEncoding(start);
  if (marked) return marked;
  if (start[0] === 0 || start[1] === 0) return start[0] === 0 ? 'utf-16be' : 'utf-16le';
  const declared = /^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)/.exec(start.toString('latin1', 0, 256))?.[1];
  // A declaration that could be read as ASCII is not in UTF-16.
  return !declared || /^utf-?(?:8|16)/i.test(declared) ? 'utf-8' : declared;
}

async function decoderFor(encoding: string): Promise<InstanceType<typeof TextDecoder>> {
  if (encoding === 'utf-8') return new TextDecoder(encoding, { fatal: true });
  const { TextDecoder: Decoder } = await import('@exodus/bytes/encoding.js');
  try {
    return new Decoder(encoding, { fatal: true });
  } catch {
    throw new XmlError(`the encoding ${encoding} is not known`, 1);
  }
}

/** Pieces small enough to decode cheaply. The first is long enough to show the encoding. */
async function* slices(input: XmlInput): AsyncGenerator<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (let chunk of Buffer.isBuffer(input) ? [input] : input) {
    if (start) {
      start = chunk = start.length > 0 ? Buffer.concat([start, chunk]) : chunk;
      if (start.length < 256) continue;
      start = undefined;
    }
    for (let at = 0; at < chunk.length; at += SLICE) yield chunk.subarray(at, at + SLICE);
  }
  if (start?.length) yield start;
}

/** Adds the entities that a document type declares as plain text. No DTD or other file is ever read. */
function declareEntities(doctype: string, entities: Record<string, string>, line: () => number): void {
  let expanded = 0;
  const declarations = /<!--[\s\S]*?(?:-->|$)|<!ENTITY\s+(%\s+)?([^\s<]+)\s+(?:"([^"]*)"|'([^']*)'|([^<>]*))/g;
  for (const [, parameter, name, double, single, external] of doctype.matchAll(declarations)) {
    if (name === undefined || /\sNDATA\s/.test(external ?? '')) continue;
    const literal = double ?? single;
    if (literal === undefined) throw new ExternalEntity(`the external entity ${name} is refused`, line());
    if (parameter || name in entities) continue;
    const value = literal.replace(/&(?:#x([\da-f]{1,5})|#(\d{1,6})|([^\s&;]+));/gi, (whole, hex, decimal, other) =>
      other ? (entities[other] ?? whole) : String.fromCodePoint(hex ? Number.parseInt(hex, 16) : Number(decimal)),
    );
    Object.defineProperty(entities, name, {
      get() {
        expanded += value.length;
        if (expanded > EXPANSION_LIMIT) throw new XmlError(`entities expand past ${EXPANSION_LIMIT / MIB} MiB`, line());
        return value;
      },
    });
  }
}

/** Reads XML of any size in one pass. Throws `XmlError`; what the input or the handler throws passes through. */
export async function scanXml(input: XmlInput, handler: XmlHandler): Promise<void> {
  const parser = new SaxesParser({ xmlns: true });
  const open: XmlTag[] = [];
  let sinceTag = 0;
  let line = 1;
  parser.on('error', (error) => {
    throw new XmlError(error.message.replace(/^\d+:\d+: |\.$/g, ''), parser.line);
  });
  parser.on('doctype', (doctype) => declareEntities(doctype, parser.ENTITIES, () => parser.line));
  parser.on('opentagstart', () => {
    // The character that ended the name has been read, and may have been a line break.
    line = parser.column === 0 ? parser.line - 1 : parser.line;
  });
  parser.on('opentag', (read) => {
    const attributes: XmlTag['attributes'] = {};
    for (const key in read.attributes) {
      const { uri, local, value } = read.attributes[key] as { uri: string; local: string; value: string };
      if (uri !== 'http://www.w3.org/2000/xmlns/') attributes[uri ? `{${uri}}${local}` : local] = value;
    }
    const tag = { name: read.local, namespace: read.uri, attributes, line };
    if (open.push(tag) > DEPTH_LIMIT) throw new XmlError(`elements are nested more than ${DEPTH_LIMIT} deep`, line);
    sinceTag = 0;
    handler.open?.(tag);
  });
  parser.on('closetag', () => {
    const tag = open.pop() as XmlTag;
    handler.close?.(tag);
  });
  if (handler.text) {
    const text = (value: string) => open.length > 0 && handler.text?.(value);
    parser.on('text', text);
    parser.on('cdata', text);
  }
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (bytes?: Buffer) => {
    try {
      return decoder?.decode(bytes, { stream: bytes !== undefined }) ?? '';
    } catch {
      const before = bytes?.toString().split('\ufffd')[0] ?? '';
      throw new XmlError(`the text is not valid ${decoder?.encoding}`, parser.line + before.split('\n').length - 1);
    }
  };
  for await (const slice of slices(input)) {
    decoder ??= await decoderFor(xmlEncodingOf(slice));
    sinceTag += slice.length;
    if (sinceTag > NODE_LIMIT) throw new XmlError(`one text or tag is over ${NODE_LIMIT / MIB} MiB`, parser.line);
    parser.write(decode(slice));
  }
  if (!decoder) throw new XmlError('the file is empty', 1);
  parser.write(decode()).close();
}

/** Reads a document of up to `XML_TREE_LIMIT` bytes, and gives its root. Throws `XmlError`. */
export async function readXml(input: XmlInput): Promise<XmlElement> {
  const top = { children: [], text: '' } as unknown as XmlElement;
  const open = [top];
  let current = top;
  let count = 0;
  async function* limited() {
    let size = 0;
    for await (const chunk of Buffer.isBuffer(input) ? [input] : input) {
      size += chunk.length;
      if (size > XML_TREE_LIMIT) throw new XmlError(`the file is over ${XML_TREE_LIMIT / MIB} MiB`, current.line ?? 1);
      yield chunk;
    }
  }
  await scanXml(limited(), {
    open({ name, namespace, attributes, line }) {
      if (++count > ELEMENT_LIMIT) throw new XmlError(`there are over ${ELEMENT_LIMIT} elements`, line);
      const element = { name, namespace, attributes, line, children: [], text: '', position: current.text.length };
      current.children.push(element);
      open.push(element);
      current = element;
    },
    text(text) {
      current.text += text;
    },
    close() {
      open.pop();
      current = open.at(-1) ?? top;
    },
  });
  return top.children[0] as XmlElement;
}

/** The children with a name, in any namespace. */
export const childrenNamed = (parent: XmlElement | undefined, name: string): XmlElement[] =>
  parent?.children.filter((child) => child.name === name) ?? [];

/** The first element down a path of names, in any namespace. */
export const childAt = (parent: XmlElement | undefined, ...path: string[]): XmlElement | undefined =>
  path.reduce((element, name) => element?.children.find((child) => child.name === name), parent);

/** All the text inside an element, its descendants' included, in the order of the document. */
export function textWithin({ text, children }: XmlElement): string {
  let whole = '';
  let at = 0;
  for (const child of children) {
    whole += text.slice(at, child.position) + textWithin(child);
    at = child.position;
  }
  return whole + text.slice(at);
}

const ESCAPES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\t': '&#9;',
  '\n': '&#10;',
  '\r': '&#13;',
};

/** For text and for attributes in double quotes. What XML 1.0 cannot hold at all becomes U+FFFD. */
export const escapeXml = (text: string): string =>
  text.toWellFormed().replace(/[&<>"\0-\x1f\ufffe\uffff]/g, (character) => ESCAPES[character] ?? '\ufffd');
