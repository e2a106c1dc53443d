import { isDesktopLitter } from '../../../formats/file-names.js';
import { METS_NAMESPACE, scanMets } from '../../../formats/mets/reader.js';
import { CorruptData } from '../../../formats/streams.js';
import { ExternalEntity, scanXml, type XmlElement, XmlError } from '../../../formats/xml.js';
import type { PackageTree, TreeFile } from '../../tree/tree.js';
import type { ValidationOptions } from '../options.js';
import type { Findings, Report } from '../report.js';
import { SchemaCheck } from '../xsd.js';
import { MetsDocument, type Profile } from './document.js';
import { FileSection } from './file-section.js';
import { checkFolders, representationsOf } from './folders.js';
import { checkHeader, checkRoot } from './header.js';
import { MetadataSections } from './metadata.js';
import { Provenance } from './premis.js';
import { checkAip, checkDip, profileOf } from './profiles.js';
import { References } from './references.js';
import { checkSip, FormatAttributes } from './sip.js';
import { StructMap } from './struct-map.js';

/** A METS document that has been read to its end. */
interface Described {
  document: MetsDocument;
  mets: XmlElement;
  header?: XmlElement;
  metadata: MetadataSections;
  pointedAt: Set<TreeFile>;
}

/** Empty files that only hold a folder open, and what desktops leave. */
const isLitter = ({ path, size }: TreeFile) =>
  isDesktopLitter(path) || (size === 0 && /(?:^|\/)\.(?:git)?keep$/.test(path));

class EarkValidation {
  profile?: Profile;
  private readonly references: References;
  private readonly formats = new FormatAttributes();
  private lowerCaseFolders?: Set<string>;

  constructor(
    private readonly tree: PackageTree,
    private readonly findings: Findings,
    private readonly schemas: SchemaCheck,
    private readonly options: ValidationOptions,
  ) {
    this.references = new References(tree, findings, options);
  }

  async run(): Promise<void> {
    const { tree, findings } = this;
    checkFolders(tree, findings);
    const rootFile = tree.files.get('METS.xml');
    const root = rootFile && (await this.readMets(rootFile));
    if (!root) {
      for (const name of ['CSIP', 'references', 'checksums']) findings.skipped(name, 'There is no readable METS.xml.');
      return;
    }
    const described = [root];
    const expected = representationsOf(tree).flatMap((folder) => tree.files.get(`${folder}/METS.xml`) ?? []);
    for (const file of expected.filter((each) => !root.pointedAt.has(each))) {
      findings.warning('CSIP105', file.path, "No div of the package's structMap points at it with an mptr.");
      if (this.profile?.kind === 'AIP') findings.error('AIP3', file.path, "An AIP's structMap must point at it.");
    }
    // The set grows as it is walked, and holds each document once.
    const documents = new Set([rootFile, ...root.pointedAt, ...expected]);
    for (const file of documents) {
      const next = file === rootFile ? undefined : await this.readMets(file);
      if (next) described.push(next);
      for (const further of next?.pointedAt ?? []) documents.add(further);
    }
    findings.ran('CSIP');
    this.checkKind(root);
    this.checkUnlisted(described, documents);
    await this.checkMetadataFiles(described);
    findings.ran('references');
    await this.references.verify();
  }

  private hasFolder = (path: string): boolean => {
    const folded = (text: string) => text.normalize().toLowerCase().replace(/\/$/, '');
    this.lowerCaseFolders ??= new Set([...this.tree.folders.keys()].map(folded));
    return this.lowerCaseFolders.has(folded(path));
  };

  /** False, and a finding, if the file is not XML that can be read safely. */
  private async reads(file: TreeFile, rule: string, read: () => Promise<void>): Promise<boolean> {
    this.options.signal?.throwIfAborted();
    try {
      await read();
      return true;
    } catch (error) {
      if (!(error instanceof CorruptData)) throw error;
      const broken =
        error instanceof ExternalEntity ? 'FONDS-ENTITY' : error instanceof XmlError ? rule : 'FONDS-ARCHIVE';
      this.findings.error(broken, file.path, `It cannot be read: ${error.message}.`);
      return false;
    }
  }

  private async readMets(file: TreeFile): Promise<Described | undefined> {
    const { tree, references } = this;
    const document = new MetsDocument(file, tree, this.findings);
    const metadata = new MetadataSections(document, references);
    const files = new FileSection(document, references, this.hasFolder);
    const map = new StructMap(document, references, files.groups);
    let mets: XmlElement | undefined;
    let header: XmlElement | undefined;
    const visit = (element: XmlElement, ancestors: readonly XmlElement[]) => {
      switch (element.name) {
        case 'mets':
          mets = element;
          return document.identify(element);
        case 'metsHdr':
          if (header) document.report('CSIP117', 'error', element, 'There is more than one metsHdr.');
          header ??= element;
          return document.identify(element);
        case 'amdSec':
          return metadata.visitAdministrative(element);
        case 'fileSec':
          return files.visitSection(element);
        case 'fileGrp':
          return files.visitGroup(element, ancestors);
        case 'file':
          this.formats.visitFile(document, element);
          return files.visitFile(element, ancestors);
        case 'structMap':
        case 'div':
        case 'fptr':
        case 'mptr':
          return map.visit(element, ancestors);
        default:
          return metadata.visitSection(element, ancestors.at(-1));
      }
    };
    const rule = document.isRoot ? 'CSIPSTR4' : 'CSIPSTR12';
    if (!(await this.reads(file, rule, () => scanMets(file.stream(), visit))) || !mets) return undefined;
    document.finish();
    this.profile ??= profileOf(document, mets, header, this.options.version);
    checkRoot(document, mets);
    if (header) checkHeader(document, header);
    else document.report('CSIP117', 'error', mets, 'There is no metsHdr.');
    files.finish(mets, this.hasContent(document.folder));
    map.finish(mets, this.profile, metadata.current);
    document.ids.clear();
    await this.schemas.check(file, METS_NAMESPACE, 'error');
    return { document, mets, header, metadata, pointedAt: map.pointedAt };
  }

  private hasContent(folder: string): boolean {
    return this.tree.folders.has(folder ? `${folder}data` : 'representations');
  }

  private checkKind({ document, mets, header, metadata }: Described): void {
    const profile = this.profile as Profile;
    if (profile.kind === 'SIP') {
      checkSip(document, mets, header, profile);
      this.formats.finish(document);
    } else if (profile.kind === 'AIP') checkAip(document, mets, profile, metadata.seen);
    else if (profile.kind === 'DIP') checkDip(document, mets, metadata.seen);
    this.findings.ran(profile.kind);
  }

  private checkUnlisted(described: Described[], documents: Set<TreeFile>): void {
    const { findings } = this;
    const unlisted = new Set<TreeFile>();
    const byFolder = new Map<string, TreeFile[]>(described.map(({ document }) => [document.folder, []]));
    for (const file of this.tree.files.values()) {
      if (this.references.listed.has(file) || documents.has(file)) continue;
      if (isLitter(file)) findings.add('FONDS-LITTER', 'info', file.path, 'No METS lists it, but it is not content.');
      else {
        unlisted.add(file);
        byFolder.get(/^(.*?\/)??metadata\//s.exec(file.path)?.[1] ?? '')?.push(file);
      }
    }
    for (const { document, mets, metadata } of described)
      for (const file of metadata.finish(mets, byFolder.get(document.folder) ?? [])) unlisted.delete(file);
    for (const { path } of unlisted) {
      const rule = /^(?:representations\/[^/]+\/)?schemas\/.*\.xsd$/is.test(path) ? 'CSIP113' : 'CSIP58';
      findings.warning(rule, path, 'No METS lists it, so it has no checksum.');
    }
  }

  private async checkMetadataFiles(described: Described[]): Promise<void> {
    const provenance = this.profile?.kind === 'AIP' ? new Provenance(this.findings) : undefined;
    const sections = new Map<TreeFile, string>();
    for (const { metadata } of described)
      for (const { file, section } of metadata.xmlFiles)
        if (sections.get(file) !== 'digiprovMD') sections.set(file, section);
    for (const [file, section] of sections) {
      const events = section === 'digiprovMD' ? provenance?.reader(file.path) : undefined;
      let namespace: string | undefined;
      const read = () =>
        scanXml(file.stream(), {
          ...events,
          open(tag) {
            namespace ??= tag.namespace;
            events?.open?.(tag);
          },
        });
      // CSIP asks that a METS document be valid, but sets no such condition for the metadata that it refers to.
      if (await this.reads(file, 'FONDS-XML', read)) await this.schemas.check(file, namespace ?? '', 'warning');
    }
    provenance?.finish();
  }
}

export async function validateEark(tree: PackageTree, findings: Findings, options: ValidationOptions): Promise<Report> {
  const schemas = new SchemaCheck(findings, options.schemas);
  const validation = new EarkValidation(tree, findings, schemas, options);
  try {
    await validation.run();
  } finally {
    schemas.finish();
  }
  const { kind = 'CSIP', versions = [] } = validation.profile ?? {};
  return findings.report({ kind, version: versions.length === 1 ? versions[0] : undefined });
}
