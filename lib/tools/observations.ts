import { childAt, childrenNamed, type XmlElement } from '../formats/xml.js';
import { descendantsNamed, type Report } from './values.js';

export const VALIDITIES = ['valid', 'readable', 'warnings', 'invalid', 'disputed', 'not checked'] as const;
export type Validity = (typeof VALIDITIES)[number];

/** What one source says of a file. */
export interface Observation {
  source: string;
  mime?: string;
  puid?: string;
  format?: string;
  version?: string;
  validity?: Validity;
}

export interface Described {
  name?: string;
  size?: number;
  observations: Observation[];
}

const VERSION_TAGS = ['PDFVersion', 'JFIFVersion', 'GIFVersion', 'FlashVersion', 'SVGVersion'];
const UNITS: Record<string, number> = {
  bytes: 1,
  kB: 1e3,
  KiB: 1024,
  MB: 1e6,
  MiB: 1024 ** 2,
  GB: 1e9,
  GiB: 1024 ** 3,
};

function fromExifTool(record: object): Described {
  // With -G, a tag's name begins with its group.
  const tags = new Map(Object.entries(record).map(([name, value]) => [name.replace(/.*:/, ''), String(value)]));
  const error = tags.get('Error');
  const isUnread = !tags.has('FileType') && !/format error/i.test(error ?? '');
  const [amount, unit = 'bytes'] = tags.get('FileSize')?.split(' ') ?? [];
  const version = VERSION_TAGS.map((tag) => tags.get(tag)).find(Boolean);
  const observation: Observation = {
    source: 'exiftool',
    mime: tags.get('MIMEType'),
    format: tags.get('FileType'),
    // JSON has no way to write the number 1.0.
    version: tags.has('PDFVersion') && /^\d$/.test(version ?? '') ? `${version}.0` : version,
    validity: isUnread ? undefined : error ? 'invalid' : tags.has('Warning') ? 'warnings' : 'readable',
  };
  const size = Math.round(Number(amount) * (UNITS[unit] ?? Number.NaN));
  return { name: tags.get('SourceFile'), size: Number.isFinite(size) ? size : undefined, observations: [observation] };
}

function fromFits(fits: XmlElement): Described {
  const sourceOf = (element?: XmlElement) => element?.attributes.toolname ?? 'FITS';
  const observations: Observation[] = [];
  for (const identity of childrenNamed(childAt(fits, 'identification'), 'identity')) {
    const { format, mimetype: mime } = identity.attributes;
    const tools = childrenNamed(identity, 'tool');
    const puids = childrenNamed(identity, 'externalIdentifier').filter(({ attributes }) => attributes.type === 'puid');
    observations.push(
      ...(tools.length > 0 ? tools : [undefined]).map((tool) => ({ source: sourceOf(tool), format, mime })),
      ...childrenNamed(identity, 'version').map((each) => ({ source: sourceOf(each), version: each.text.trim() })),
      ...puids.map((each) => ({ source: sourceOf(each), puid: each.text.trim() })),
    );
  }
  const verdicts = new Map<string, Validity>();
  for (const verdict of childAt(fits, 'filestatus')?.children ?? []) {
    if (verdict.name !== 'valid' && verdict.name !== 'well-formed') continue;
    const source = sourceOf(verdict);
    if (verdict.text.trim() === 'false') verdicts.set(source, 'invalid');
    else if (verdict.text.trim() === 'true' && (verdicts.get(source) ?? 'readable') === 'readable')
      verdicts.set(source, verdict.name === 'valid' ? 'valid' : 'readable');
  }
  for (const [source, validity] of verdicts) observations.push({ source, validity });
  const size = Number(childAt(fits, 'fileinfo', 'size')?.text.trim() || Number.NaN);
  return {
    name: (childAt(fits, 'fileinfo', 'filepath') ?? childAt(fits, 'fileinfo', 'filename'))?.text.trim(),
    size: Number.isFinite(size) ? size : undefined,
    observations,
  };
}

/** The files that FITS XML or ExifTool JSON describes. Any other report describes none. */
export function describedIn(report: Report): Described[] {
  if ('xml' in report) return descendantsNamed(report.xml, 'fits').map(fromFits);
  const records = 'json' in report ? [report.json].flat() : [];
  return records.filter((each): each is object => each instanceof Object && 'SourceFile' in each).map(fromExifTool);
}
