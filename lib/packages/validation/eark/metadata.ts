import { childAt, childrenNamed, type XmlElement } from '../../../formats/xml.js';
import type { TreeFile } from '../../tree/tree.js';
import { attribute, type MetsDocument } from './document.js';
import type { References } from './references.js';
import { METADATA_TYPES, STATUSES } from './vocabularies.js';

/** The three kinds of section have the same requirements in the same order, from that on STATUS onwards. */
function rulesFrom(id: number, status: number) {
  const rule = (offset: number) => `CSIP${status + offset}`;
  return {
    id: `CSIP${id}`,
    status: rule(0),
    reference: rule(1),
    locatorType: rule(2),
    linkType: rule(3),
    href: rule(4),
    metadataType: rule(5),
    mediaType: rule(6),
    size: rule(7),
    created: rule(8),
    checksum: rule(9),
    checksumType: rule(10),
  };
}

const RULES: Record<string, ReturnType<typeof rulesFrom>> = {
  dmdSec: rulesFrom(18, 20),
  digiprovMD: rulesFrom(33, 34),
  rightsMD: rulesFrom(46, 47),
};
/** CSIP says nothing of techMD and sourceMD, but what they refer to must be intact all the same. */
const OTHER_SECTIONS = 'CSIP31';

export interface MetadataFile {
  file: TreeFile;
  section: string;
}

/** CSIP17 to CSIP57: the metadata sections of one document. */
export class MetadataSections {
  /** The ids of sections that are not superseded. For an administrative one, with that of its amdSec. */
  readonly current = { descriptive: [] as string[], administrative: [] as { id: string; parent?: string }[] };
  readonly xmlFiles: MetadataFile[] = [];
  /** What an AIP or a DIP is asked about. */
  readonly seen = { description: false, currentDescription: false, provenance: false, premis: false, premis3: false };
  private readonly counts: Record<string, number> = {};
  /** The names of sections of which one has metadata to show. */
  private readonly filled = new Set<string>();
  private readonly empty: XmlElement[] = [];

  constructor(
    private readonly document: MetsDocument,
    private readonly references: References,
  ) {}

  visitAdministrative(element: XmlElement): void {
    this.document.identify(element);
    if (this.count('amdSec') === 2)
      this.document.report('CSIP31', 'warning', element, 'All administrative metadata should be in one amdSec.');
  }

  visitSection(section: XmlElement, parent: XmlElement | undefined): void {
    const { document, seen } = this;
    const { name } = section;
    const rules = RULES[name];
    this.count(name);
    const id = document.identify(section, rules?.id);
    if (name === 'dmdSec') document.needsDate('CSIP19', section, 'CREATED');
    if (rules) document.needsTerm(rules.status, section, 'STATUS', STATUSES, 'warning');
    const status = attribute(section, 'STATUS');
    if (id && status !== 'SUPERSEDED') {
      if (name === 'dmdSec') this.current.descriptive.push(id);
      else this.current.administrative.push({ id, parent: attribute(parent, 'ID') });
    }
    seen.description ||= name === 'dmdSec';
    seen.currentDescription ||= name === 'dmdSec' && status === 'CURRENT';
    const locators = childrenNamed(section, 'mdRef');
    const isWrapped = childAt(section, 'mdWrap') !== undefined;
    if (isWrapped) this.filled.add(name);
    if (rules && locators.length > 1)
      document.report(rules.reference, 'error', section, `${name} has more than one mdRef.`);
    if (rules && locators.length === 0) {
      if (name === 'dmdSec' && !isWrapped) this.empty.length < 100 && this.empty.push(section);
      else document.report(rules.reference, 'warning', section, `${name} should refer to a file with an mdRef.`);
    }
    for (const locator of locators) if (rules || attribute(locator, 'xlink:href')) this.visitReference(name, locator);
  }

  /** `unlisted` are the files in the document's own metadata folder to which nothing refers. Gives those it reported. */
  finish(mets: XmlElement, unlisted: TreeFile[]): TreeFile[] {
    const { document, filled, counts } = this;
    const within = (folder: string) =>
      unlisted.filter(({ path }) => path.startsWith(`${document.folder}metadata/${folder}/`));
    const [descriptive, preservation] = [within('descriptive'), within('preservation')];
    const hasAdministrative = [...filled].some((name) => name !== 'dmdSec');
    const orphan = (rule: string, isOnlyOne: boolean, { path }: TreeFile, section: string) =>
      document.findings.add(rule, isOnlyOne ? 'error' : 'warning', path, `No ${section} refers to this metadata.`);
    for (const file of descriptive) orphan('CSIP17', !filled.has('dmdSec'), file, 'dmdSec');
    for (const file of preservation) {
      if (!hasAdministrative) orphan('CSIP31', true, file, 'amdSec');
      orphan('CSIP32', !filled.has('digiprovMD'), file, 'digiprovMD');
    }
    for (const section of descriptive.length > 0 ? this.empty : [])
      document.report('CSIP21', 'error', section, 'dmdSec has no mdRef, though there is descriptive metadata.');
    const warn = (rule: string, message: string) => document.report(rule, 'warning', mets, message);
    if (descriptive.length === 0 && counts.dmdSec && !filled.has('dmdSec'))
      warn('CSIP17', 'No dmdSec leads to descriptive metadata in the package.');
    if (preservation.length === 0 && (document.isRoot || counts.amdSec)) {
      if (!hasAdministrative) warn('CSIP31', 'No amdSec leads to administrative metadata in the package.');
      if (!filled.has('digiprovMD')) warn('CSIP32', 'No digiprovMD leads to preservation metadata in the package.');
    }
    return [...descriptive, ...preservation];
  }

  private count(name: string): number {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
    return this.counts[name];
  }

  private visitReference(section: string, locator: XmlElement): void {
    const { document, references, seen } = this;
    const rules = RULES[section];
    const file = rules
      ? references.follow(document, locator, rules)
      : references.locate(document, locator, OTHER_SECTIONS);
    if (rules) {
      document.needsTerm(rules.metadataType, locator, 'MDTYPE', METADATA_TYPES);
      references.describe(document, locator, file, rules);
    } else references.compare(document, locator, file, { size: OTHER_SECTIONS, checksum: OTHER_SECTIONS });
    if (section === 'digiprovMD') {
      const isPremis = attribute(locator, 'MDTYPE')?.startsWith('PREMIS') ?? false;
      seen.provenance = true;
      seen.premis ||= isPremis;
      seen.premis3 ||= isPremis && attribute(locator, 'MDTYPEVERSION')?.startsWith('3') === true;
    }
    if (!file) return;
    this.filled.add(section);
    if (/\.xml$/i.test(file.path) || /[/+]xml$/.test(attribute(locator, 'MIMETYPE') ?? ''))
      this.xmlFiles.push({ file, section });
    const home = { dmdSec: ['CSIPSTR7', 'descriptive'], digiprovMD: ['CSIPSTR6', 'preservation'] }[section];
    if (home && !`/${file.path}`.includes(`/metadata/${home[1]}/`))
      document.findings.warning(home[0] as string, file.path, `This metadata should be in metadata/${home[1]}.`);
  }
}
