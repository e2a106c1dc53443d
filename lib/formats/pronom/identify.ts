import { posix } from 'node:path';
import type { ByteSource } from '../bytes.js';
import { NO_TYPE, sniffType } from '../sniff.js';
import { matchContainer } from './containers.js';
import { matchesSignature } from './signature.js';
import type { ByteSignatures, ContainerSignatures, Format } from './signature-files.js';

export interface Identification {
  mime: string;
  /** `text`: it is text, and its extension chose the PUID. `sniffed`: no PUID was found. */
  basis: 'signature' | 'container' | 'text' | 'sniffed' | 'empty';
  puid?: string;
  format?: string;
  version?: string;
  /** Further PUIDs that match as well. */
  others?: string[];
}

export interface Signatures {
  bytes?: ByteSignatures;
  containers?: ContainerSignatures;
}

/** How much is scanned at each end of a file. */
const WINDOW = 256 * 1024;
const PLAIN_TEXT = 'x-fmt/111';
/** Types that say only how a format is wrapped. */
const VAGUE = ['application/octet-stream', 'application/zip', 'application/x-cfb', 'application/xml', 'text/plain'];

async function endsOf(source: ByteSource): Promise<Buffer> {
  if (source.size <= 2 * WINDOW) return source.read(0, source.size);
  return Buffer.concat([await source.read(0, WINDOW), await source.read(source.size - WINDOW, WINDOW)]);
}

const unrivalled = (formats: Format[]) =>
  formats.filter(({ puid }) => !formats.some(({ outranks }) => outranks.includes(puid)));

/** Plain text has no signature. Its extension counts if just one text format without a signature has it. */
function textFormat(formats: Format[], extension: string): Format[] {
  const named = formats.filter(
    ({ signatures, extensions, mime }) =>
      signatures.length === 0 && extensions.includes(extension) && /^text\/|json|script/.test(mime ?? ''),
  );
  return named.length === 1 ? named : formats.filter(({ puid }) => puid === PLAIN_TEXT);
}

/** The name never overrules the bytes: it only chooses among equal matches, and among formats of plain text. */
export async function identifyFormat(
  { bytes, containers }: Signatures,
  source: ByteSource,
  name = '',
): Promise<Identification> {
  const ends = await endsOf(source);
  const sniffed = await sniffType(ends.subarray(0, source.size > ends.length ? WINDOW : undefined));
  if (sniffed === NO_TYPE) return { mime: 'application/x-empty', basis: 'empty' };
  if (!bytes) return { mime: sniffed, basis: 'sniffed' };

  const text = ends.toString('latin1');
  const matched = bytes.formats.filter(({ signatures }) => signatures.some((each) => matchesSignature(each, text)));
  let found = unrivalled(matched);
  let basis: Identification['basis'] = 'signature';
  const container = matched.map(({ puid }) => containers?.triggers[puid]).find(Boolean);
  if (containers && container) {
    const puids = await matchContainer(source, container, containers.signatures);
    const inner = bytes.formats.filter(({ puid }) => puids.includes(puid));
    if (inner.length > 0) [found, basis] = [unrivalled(inner), 'container'];
  }
  const extension = posix.extname(name).slice(1).toLowerCase();
  if (found.length === 0 && sniffed === 'text/plain') [found, basis] = [textFormat(bytes.formats, extension), 'text'];

  const best = found.find(({ extensions }) => extensions.includes(extension)) ?? found[0];
  if (!best) return { mime: sniffed, basis: 'sniffed' };
  const others = found.filter((format) => format !== best).map(({ puid }) => puid);
  return {
    mime: (VAGUE.includes(sniffed) && best.mime) || sniffed,
    basis,
    puid: best.puid,
    format: best.name,
    version: best.version,
    others: others.length > 0 ? others : undefined,
  };
}
