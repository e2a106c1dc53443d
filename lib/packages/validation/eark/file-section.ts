import { childrenNamed, type XmlElement } from '../../../formats/xml.js';
import { quoted } from '../report.js';
import { ADMINISTRATIVE, attribute, type MetsDocument } from './document.js';
import { CONTENT_INFORMATION, checkOther } from './header.js';
import type { References } from './references.js';

const FILE_RULES = {
  mediaType: 'CSIP68',
  size: 'CSIP69',
  created: 'CSIP70',
  checksum: 'CSIP71',
  checksumType: 'CSIP72',
  locatorType: 'CSIP77',
  linkType: 'CSIP78',
  href: 'CSIP79',
};

export type GroupKind = 'Documentation' | 'Schemas' | 'Representations';

export interface FileGroup {
  line: number;
  use: string;
  kind?: GroupKind;
  /** The id of the group that it lies in. */
  parent?: string;
}

const REQUIRED_GROUPS: Record<GroupKind, string> = {
  Documentation: 'CSIP60',
  Schemas: 'CSIP113',
  Representations: 'CSIP114',
};
const HOMES: Record<string, [rule: string, folder: string]> = {
  Documentation: ['CSIPSTR16', 'documentation'],
  Schemas: ['CSIPSTR15', 'schemas'],
};

const kindOf = (use = '') =>
  /^(?:Documentation|Schemas|Representations)(?=\/|$)/.exec(use)?.[0] as GroupKind | undefined;

/** CSIP58 to CSIP79, CSIP113 and CSIP114: the file section of one document. */
export class FileSection {
  readonly groups = new Map<string, FileGroup>();
  private readonly kinds = new Set<GroupKind | undefined>();
  private readonly filled = new WeakSet<XmlElement>();
  private sections = 0;

  constructor(
    private readonly document: MetsDocument,
    private readonly references: References,
    /** Tells whether the package has a folder, whatever the letter case. */
    private readonly hasFolder: (path: string) => boolean,
  ) {}

  visitSection(section: XmlElement): void {
    this.document.identify(section, 'CSIP59');
    if (++this.sections === 2) this.document.report('CSIP58', 'error', section, 'There is more than one fileSec.');
  }

  visitGroup(group: XmlElement, ancestors: readonly XmlElement[]): void {
    const { document } = this;
    const parent = ancestors.at(-1) as XmlElement;
    const isNested = parent.name === 'fileGrp';
    const id = document.identify(group, isNested ? undefined : 'CSIP65');
    const use = (isNested ? attribute(group, 'USE') : document.needs('CSIP64', group, 'USE')) ?? '';
    const kind = kindOf(use);
    if (id)
      this.groups.set(id, { line: group.line, use, kind, parent: isNested ? attribute(parent, 'ID') : undefined });
    document.refersTo('CSIP61', group, 'ADMID', ADMINISTRATIVE);
    if (this.filled.has(group)) this.filled.add(parent);
    else document.report('CSIP66', 'error', group, 'fileGrp has no file.');
    if (isNested) return;
    this.kinds.add(kind);
    if (use && use !== kind && ![use, document.folder + use].some(this.hasFolder)) {
      const message = `USE is ${quoted(use)}, but must be Documentation, Schemas or the path of a folder of the package.`;
      document.report('CSIP64', document.isRoot ? 'error' : 'warning', group, message);
    }
    const { name, terms } = CONTENT_INFORMATION;
    if (kind === 'Representations' || attribute(group, name) !== undefined)
      document.needsTerm('CSIP62', group, name, terms, attribute(ancestors[0], name) === 'MIXED' ? 'error' : 'warning');
    checkOther(document, group, CONTENT_INFORMATION, { whenAbsent: 'CSIP63', otherwise: 'CSIP63' });
  }

  visitFile(element: XmlElement, ancestors: readonly XmlElement[]): void {
    const { document, references } = this;
    const parent = ancestors.at(-1) as XmlElement;
    // A file within a file is a part of it, such as an entry of a ZIP, and not a file of the package.
    const isPart = parent.name === 'file';
    document.identify(element, isPart ? undefined : 'CSIP67');
    if (isPart) return;
    this.filled.add(parent);
    document.refersTo('CSIP74', element, 'ADMID', ADMINISTRATIVE);
    document.refersTo('CSIP75', element, 'DMDID', ['dmdSec']);
    const locators = childrenNamed(element, 'FLocat');
    if (locators.length !== 1)
      document.report('CSIP76', 'error', element, `file must have one FLocat, but has ${locators.length}.`);
    const [file] = locators.map((locator) => references.follow(document, locator, FILE_RULES));
    references.describe(document, element, file, FILE_RULES);
    const [rule, folder] = HOMES[kindOf(attribute(parent, 'USE')) ?? ''] ?? [];
    if (file && rule && !`/${file.path}`.includes(`/${folder}/`))
      document.findings.warning(rule, file.path, `It should be in a folder named ${folder}.`);
  }

  /** `hasContent` is false for a package of metadata alone, which needs no file section. */
  finish(mets: XmlElement, hasContent: boolean): void {
    const { document } = this;
    if (this.sections === 0 && hasContent) document.report('CSIP58', 'warning', mets, 'There is no fileSec.');
    if (!document.isRoot || (this.sections === 0 && !hasContent)) return;
    // These are mandatory only where there are such files to list.
    for (const [kind, rule] of Object.entries(REQUIRED_GROUPS))
      if (!this.kinds.has(kind as GroupKind)) document.report(rule, 'warning', mets, `No fileGrp has the USE ${kind}.`);
  }
}
