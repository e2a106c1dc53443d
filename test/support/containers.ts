import { hash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import { hrefOf } from '../../lib/formats/mets/href.js';
import { TAR_END, tarHeader, tarPadding } from '../../lib/formats/tar.js';

// Packages and their containers, made by hand so that tests can make them wrongly too.

export type Files = Record<string, string | Buffer>;

interface ZipMember {
  name: string | Buffer;
  content?: string | Buffer;
  /** Without one, the entry is as a Windows program writes it. */
  mode?: number;
  flags?: number;
  /** What the directory says, if not the truth. */
  size?: number;
}

const membersOf = (files: Files | ZipMember[]): ZipMember[] =>
  Array.isArray(files) ? files : Object.entries(files).map(([name, content]) => ({ name, content }));

function littleEndian(...fields: [size: number, value: number][]) {
  return Buffer.concat(fields.map(([size, value]) => Buffer.from(new Uint32Array([value]).buffer, 0, size)));
}

export function zipOf(files: Files | ZipMember[]) {
  const bodies: Buffer[] = [];
  const directory: Buffer[] = [];
  let offset = 0;
  for (const { name: given, content = '', mode, flags = 0, size } of membersOf(files)) {
    const [name, bytes] = [Buffer.from(given), Buffer.from(content)];
    const packed = deflateRawSync(bytes, { level: 1 });
    const common = Buffer.concat([
      littleEndian([2, 20], [2, flags], [2, 8], [4, 0x58210000], [4, crc32(bytes)], [4, packed.length]),
      littleEndian([4, size ?? bytes.length], [2, name.length], [2, 0]),
    ]);
    const opening = littleEndian([4, 0x02014b50], [2, mode ? 0x314 : 20]);
    directory.push(opening, common, Buffer.alloc(6), littleEndian([4, (mode ?? 0) << 16], [4, offset]), name);
    bodies.push(littleEndian([4, 0x04034b50]), common, name, packed);
    offset += 30 + name.length + packed.length;
  }
  const [listing, count] = [Buffer.concat(directory), directory.length / 5];
  const end = littleEndian([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, listing.length], [4, offset], [2, 0]);
  return Buffer.concat([...bodies, listing, end]);
}

export const tarOf = (files: Files | ZipMember[]) =>
  Buffer.concat([
    ...membersOf(files).flatMap(({ name, content = '' }) => {
      const bytes = Buffer.from(content);
      return [tarHeader({ name, size: bytes.length, modified: 1e12 }), bytes, tarPadding(bytes.length)];
    }),
    TAR_END,
  ]);

export const under = (folder: string, files: Files): Files =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]));

/** A name that ends in a slash makes an empty folder. */
export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(join(folder, name.slice(0, name.lastIndexOf('/') + 1)), { recursive: true });
    if (!name.endsWith('/')) writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function bagOf(payload: Files, version = '1.0'): Files {
  const files = under('data', payload);
  const listed = (name: string) => (version === '1.0' ? name.replace(/[%\r\n]/g, encodeURIComponent) : name);
  return {
    'bagit.txt': `BagIt-Version: ${version}\nTag-File-Character-Encoding: UTF-8\n`,
    'manifest-sha256.txt': Object.entries(files)
      .map(([name, content]) => `${hash('sha256', content)}  ${listed(name)}\n`)
      .join(''),
    ...files,
  };
}

const DATE = '2024-05-17T09:30:00Z';
const located = (path: string) => `LOCTYPE="URL" xlink:type="simple" xlink:href="${hrefOf(path)}"`;
export const described = (
  content: string | Buffer,
  checksum = hash('sha256', content),
  size = Buffer.byteLength(content),
) => `MIMETYPE="text/plain" SIZE="${size}" CREATED="${DATE}" CHECKSUM="${checksum}" CHECKSUMTYPE="SHA-256"`;
export const fileElement = (id: string, path: string, description: string) =>
  `<file ID="${id}" ${description}><FLocat ${located(path)}/></file>\n`;

const PROFILES = {
  SIP: 'https://earksip.dilcis.eu/profile/E-ARK-SIP-v2-2-0.xml',
  AIP: 'https://earkdip.dilcis.eu/profile/E-ARK-AIP-v2-2-0.xml',
  DIP: 'https://earkdip.dilcis.eu/profile/E-ARK-DIP.xml',
};

export function metsOf(id: string, type: keyof typeof PROFILES, sections: string, groups: string, divisions: string) {
  return `<?xml version="1.0" encoding="UTF-8"?>
<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink"
 xmlns:csip="https://DILCIS.eu/XML/METS/CSIPExtensionMETS"
 OBJID="${id}" TYPE="Mixed" csip:CONTENTINFORMATIONTYPE="MIXED" PROFILE="${PROFILES[type]}">
<metsHdr CREATEDATE="${DATE}" LASTMODDATE="${DATE}" csip:OAISPACKAGETYPE="${type}">
<agent ROLE="CREATOR" TYPE="OTHER" OTHERTYPE="SOFTWARE"><name>Packer</name><note csip:NOTETYPE="SOFTWARE VERSION">1</note></agent>
<agent ROLE="CREATOR" TYPE="ORGANIZATION"><name>Town hall</name></agent>
</metsHdr>
${sections}
<fileSec ID="files">${groups}</fileSec>
<structMap ID="map" TYPE="PHYSICAL" LABEL="CSIP"><div ID="main" LABEL="${id}">${divisions}</div></structMap>
</mets>`;
}

export const representationMets = (type: keyof typeof PROFILES, fileElements: string) =>
  metsOf(
    'one',
    type,
    '',
    `<fileGrp ID="data" USE="data">${fileElements}</fileGrp>`,
    '<div ID="d-meta" LABEL="Metadata"/><div ID="d-data" LABEL="data"><fptr FILEID="data"/></div>',
  );

export const PREMIS = `<premis xmlns="http://www.loc.gov/premis/v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" version="3.0">
<object xsi:type="intellectualEntity"><objectIdentifier><objectIdentifierType>local</objectIdentifierType><objectIdentifierValue>o</objectIdentifierValue></objectIdentifier></object>
<event><eventIdentifier><eventIdentifierType>local</eventIdentifierType><eventIdentifierValue>e</eventIdentifierValue></eventIdentifier><eventType>creation</eventType><eventDateTime>${DATE}</eventDateTime>
<linkingAgentIdentifier><linkingAgentIdentifierType>local</linkingAgentIdentifierType><linkingAgentIdentifierValue>packer</linkingAgentIdentifierValue></linkingAgentIdentifier></event>
<agent><agentIdentifier><agentIdentifierType>local</agentIdentifierType><agentIdentifierValue>packer</agentIdentifierValue></agentIdentifier></agent>
</premis>`;

interface EarkOptions {
  type?: keyof typeof PROFILES;
  payload?: Files;
  premis?: string;
  /** Changes the representation's METS before the package's own describes it. */
  inner?: (mets: string) => string;
}

/** An E-ARK package named `pack` that draws no error and no warning. */
export function earkOf({
  type = 'SIP',
  payload = { 'letter.txt': 'Dear all\n' },
  premis = PREMIS,
  inner = String,
}: EarkOptions = {}): Files {
  const data = under('data', payload);
  const elements = Object.entries(data).map(([path, content], index) =>
    fileElement(`f${index}`, path, described(content)),
  );
  const files: Files = {
    'metadata/descriptive/dc.xml': '<dc><title>Letters</title></dc>',
    'metadata/preservation/premis.xml': premis,
    'documentation/readme.txt': 'About',
    'schemas/dc.xsd': '<schema/>',
    'representations/one/METS.xml': inner(representationMets(type, elements.join(''))),
  };
  const reference = (path: string, kind: string) => `<mdRef ${located(path)} ${kind} ${described(files[path] ?? '')}/>`;
  const group = (id: string, use: string, path: string, more = '') =>
    `<fileGrp ID="${id}" USE="${use}"${more}>${fileElement(`${id}-file`, path, described(files[path] ?? ''))}</fileGrp>`;
  const mets = metsOf(
    'pack',
    type,
    `<dmdSec ID="dc" CREATED="${DATE}" STATUS="CURRENT">${reference('metadata/descriptive/dc.xml', 'MDTYPE="DC"')}</dmdSec>
<amdSec><digiprovMD ID="events" STATUS="CURRENT">${reference('metadata/preservation/premis.xml', 'MDTYPE="PREMIS" MDTYPEVERSION="3.0"')}</digiprovMD></amdSec>`,
    group('docs', 'Documentation', 'documentation/readme.txt') +
      group('xsds', 'Schemas', 'schemas/dc.xsd') +
      group('rep', 'Representations/one', 'representations/one/METS.xml', ' csip:CONTENTINFORMATIONTYPE="MIXED"'),
    `<div ID="d-meta" LABEL="Metadata" ADMID="events" DMDID="dc"/>
<div ID="d-docs" LABEL="Documentation"><fptr FILEID="docs"/></div>
<div ID="d-xsds" LABEL="Schemas"><fptr FILEID="xsds"/></div>
<div ID="d-rep" LABEL="Representations/one"><mptr ${located('representations/one/METS.xml')} xlink:title="rep"/></div>`,
  );
  return { 'METS.xml': mets, ...files, ...under('representations/one', data), 'representations/one/metadata/': '' };
}
