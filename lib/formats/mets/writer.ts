import { VERSION } from '../../version.js';
import { type Attributes, element, startTag, textElement, XML_DECLARATION, XSI } from '../xml-writer.js';
import { CSIP_NAMESPACE as CSIP, METS_NAMESPACE as METS, XLINK_NAMESPACE } from './reader.js';

export interface MetsFile {
  /** From the folder of the METS file, escaped as a URL. One that ends in a slash is an empty folder. */
  href: string;
  size: number;
  sha256: string;
  mime: string;
  modified: string;
}

export interface MetadataFile extends MetsFile {
  /** From METS's list, such as `DC`, `EAD` or `PREMIS`. */
  type: string;
  typeVersion?: string;
  superseded?: boolean;
}

export interface FileGroup {
  /** `Documentation`, `Schemas`, or `Representations` and a path. */
  use: string;
  files: AsyncIterable<MetsFile> | Iterable<MetsFile>;
  /** The representation's own METS file, which is among the files. */
  pointer?: string;
}

export interface MetsAgent {
  role: 'ARCHIVIST' | 'CREATOR' | 'PRESERVATION';
  name: string;
}

/** What the METS files of a package and of its representations have in common. */
export interface MetsHeader {
  type: 'SIP' | 'AIP' | 'DIP';
  label: string;
  /** From the specification's vocabulary. */
  category: string;
  /** What it is, if that is `OTHER`. */
  otherCategory?: string;
  created: string;
  modified?: string;
  /** Organisations. */
  agents: MetsAgent[];
  agreement?: string;
  referenceCode?: string;
}

export interface MetsDocument extends MetsHeader {
  id: string;
  descriptive?: MetadataFile[];
  provenance?: MetadataFile[];
  groups: FileGroup[];
  parent?: string;
  children?: string[];
  /** Where the schema that `metsSchema` gives lies. */
  schema: string;
}

const PROFILES = {
  SIP: 'https://earksip.dilcis.eu/profile/E-ARK-SIP-v2-2-0.xml',
  // The AIP's profile does name this host.
  AIP: 'https://earkdip.dilcis.eu/profile/E-ARK-AIP-v2-2-0.xml',
  DIP: 'https://earkdip.dilcis.eu/profile/E-ARK-DIP.xml',
};

/** A schema that brings together those that the METS files use, from where they are published. */
export const metsSchema = (): string =>
  XML_DECLARATION +
  element(
    'xs:schema',
    { 'xmlns:xs': 'http://www.w3.org/2001/XMLSchema', targetNamespace: METS },
    element('xs:include', { schemaLocation: 'https://www.loc.gov/standards/mets/mets.xsd' }),
    element('xs:import', {
      namespace: CSIP,
      schemaLocation: 'https://earkcsip.dilcis.eu/schema/DILCISExtensionMETS.xsd',
    }),
  );

const link = (href: string): Attributes => ({ LOCTYPE: 'URL', 'xlink:type': 'simple', 'xlink:href': href });

const factsOf = ({ mime, size, modified, sha256 }: MetsFile): Attributes => ({
  MIMETYPE: mime,
  SIZE: size,
  CREATED: modified,
  CHECKSUM: sha256,
  CHECKSUMTYPE: 'SHA-256',
});

function headerOf(mets: MetsDocument): string {
  const software = element(
    'agent',
    { ROLE: 'CREATOR', TYPE: 'OTHER', OTHERTYPE: 'SOFTWARE' },
    textElement('name', 'Fonds'),
    textElement('note', VERSION, { 'csip:NOTETYPE': 'SOFTWARE VERSION' }),
  );
  return element(
    'metsHdr',
    {
      CREATEDATE: mets.created,
      LASTMODDATE: mets.modified ?? mets.created,
      RECORDSTATUS: mets.modified ? 'VERSION' : 'NEW',
      'csip:OAISPACKAGETYPE': mets.type,
    },
    software,
    ...mets.agents.map(({ role, name }) =>
      element('agent', { ROLE: role, TYPE: 'ORGANIZATION' }, textElement('name', name)),
    ),
    textElement('altRecordID', mets.agreement, { TYPE: 'SUBMISSIONAGREEMENT' }),
    textElement('altRecordID', mets.referenceCode, { TYPE: 'REFERENCECODE' }),
  );
}

/** The sections that refer to metadata files, and the ids of those that are current. */
function metadataSections(name: string, files: MetadataFile[] = []): { xml: string; current: string } {
  const sections = files.map((file, index) =>
    element(
      name,
      { ID: `${name}-${index + 1}`, CREATED: file.modified, STATUS: file.superseded ? 'SUPERSEDED' : 'CURRENT' },
      element('mdRef', { ...link(file.href), MDTYPE: file.type, MDTYPEVERSION: file.typeVersion, ...factsOf(file) }),
    ),
  );
  const current = files.flatMap(({ superseded }, index) => (superseded ? [] : `${name}-${index + 1}`));
  return { xml: sections.join(''), current: current.join(' ') };
}

function divisionOf({ use, pointer }: FileGroup, index: number): string {
  const [ID, group] = [`div-${index + 1}`, `group-${index + 1}`];
  return pointer
    ? element('div', { ID, LABEL: use }, element('mptr', { ...link(pointer), 'xlink:title': group }))
    : element('div', { ID, LABEL: use.split('/')[0] }, element('fptr', { FILEID: group }));
}

function logicalMap(label: string, divisions: string[]): string {
  const map = element(
    'structMap',
    { TYPE: 'LOGICAL', LABEL: label },
    element('div', { LABEL: label }, divisions.join('')),
  );
  return divisions.length > 0 ? map : '';
}

const relative = (id: string) =>
  element(
    'div',
    { TYPE: 'Package', LABEL: id },
    element('mptr', {
      ...link(encodeURI(id.toWellFormed()).replace(/[#[\]]/g, encodeURIComponent)),
      LOCTYPE: 'OTHER',
      OTHERLOCTYPE: 'OBJID',
    }),
  );

/** A METS file to E-ARK 2.2.0, in pieces, so that it may list any number of files. */
export async function* writeMets(mets: MetsDocument): AsyncGenerator<string> {
  const mixed = { 'csip:CONTENTINFORMATIONTYPE': 'MIXED' };
  yield XML_DECLARATION;
  yield startTag('mets', {
    xmlns: METS,
    'xmlns:csip': CSIP,
    'xmlns:xlink': XLINK_NAMESPACE,
    'xmlns:xsi': XSI,
    'xsi:schemaLocation': `${METS} ${mets.schema}`,
    OBJID: mets.id,
    LABEL: mets.label,
    TYPE: mets.category,
    'csip:OTHERTYPE': mets.otherCategory,
    ...mixed,
    PROFILE: PROFILES[mets.type],
  });
  yield headerOf(mets);
  const descriptive = metadataSections('dmdSec', mets.descriptive);
  const provenance = metadataSections('digiprovMD', mets.provenance);
  yield descriptive.xml;
  if (provenance.xml) yield element('amdSec', { ID: 'amdSec' }, provenance.xml);
  yield startTag('fileSec', { ID: 'fileSec' });
  const emptyFolders: string[] = [];
  let count = 0;
  for (const [index, { use, files }] of mets.groups.entries()) {
    yield startTag('fileGrp', { ID: `group-${index + 1}`, USE: use, ...(use.startsWith('Representations') && mixed) });
    for await (const file of files) {
      if (file.href.endsWith('/')) emptyFolders.push(element('div', { TYPE: 'Directory', LABEL: file.href }));
      else yield element('file', { ID: `file-${++count}`, ...factsOf(file) }, element('FLocat', link(file.href)));
    }
    yield '</fileGrp>\n';
  }
  yield '</fileSec>\n';
  const metadata = element('div', {
    ID: 'div-metadata',
    LABEL: 'Metadata',
    DMDID: descriptive.current,
    ADMID: provenance.current,
  });
  yield element(
    'structMap',
    { ID: 'structMap', TYPE: 'PHYSICAL', LABEL: 'CSIP' },
    element('div', { ID: 'div', LABEL: mets.id }, metadata, ...mets.groups.map(divisionOf)),
  );
  yield logicalMap('Empty folders', emptyFolders);
  yield logicalMap('Parent package', mets.parent ? [relative(mets.parent)] : []);
  yield logicalMap('Child packages', (mets.children ?? []).map(relative));
  yield '</mets>\n';
}
