import type { XmlElement } from '../../../formats/xml.js';
import type { TreeFile } from '../../tree/tree.js';
import { type Level, quoted } from '../report.js';
import { ADMINISTRATIVE, attribute, levelIn, type MetsDocument, type Profile } from './document.js';
import type { FileGroup, GroupKind } from './file-section.js';
import type { MetadataSections } from './metadata.js';
import type { References } from './references.js';

/** For each division that points at file groups: the requirements on itself, its id, its label, its fptrs and their ids. */
const DIVISIONS: Record<GroupKind, Record<'division' | 'id' | 'label' | 'pointers' | 'target', string>> = {
  Documentation: { division: 'CSIP93', id: 'CSIP94', label: 'CSIP95', pointers: 'CSIP96', target: 'CSIP116' },
  Schemas: { division: 'CSIP97', id: 'CSIP98', label: 'CSIP99', pointers: 'CSIP100', target: 'CSIP118' },
  Representations: { division: 'CSIP101', id: 'CSIP102', label: 'CSIP103', pointers: 'CSIP104', target: 'CSIP119' },
};
const POINTER_RULES = { href: 'CSIP110', linkType: 'CSIP111', locatorType: 'CSIP112' };

const isGroupKind = (label = ''): label is GroupKind => Object.hasOwn(DIVISIONS, label);
const isCsipMap = (element: XmlElement | undefined) =>
  element?.name === 'structMap' && attribute(element, 'LABEL') === 'CSIP';

/** CSIP80 to CSIP112, CSIP116, CSIP118 and CSIP119: the structural map of one document. */
export class StructMap {
  /** The METS documents that it points at. */
  readonly pointedAt = new Set<TreeFile>();
  private readonly maps = { any: 0, csip: 0 };
  private mainDivisions = 0;
  private readonly labels = new Set<string>();
  private readonly usedGroups = new Set<string>();
  private readonly pointers = new WeakMap<XmlElement, number>();
  private metadata?: { line: number; administrative: Set<string>; descriptive: Set<string> };
  private main?: XmlElement;

  constructor(
    private readonly document: MetsDocument,
    private readonly references: References,
    private readonly groups: ReadonlyMap<string, FileGroup>,
  ) {}

  /** `ancestors` begin with the root and the map. */
  visit(element: XmlElement, ancestors: readonly XmlElement[]): void {
    const { document } = this;
    if (element.name === 'structMap') {
      this.visitMap(element);
      return;
    }
    // Other maps, and a second CSIP one, are the producer's own affair.
    const isOurs = isCsipMap(ancestors[1]) && this.maps.csip === 0;
    const level = isOurs && element.name === 'div' ? ancestors.length - 1 : undefined;
    if (level === 1) this.visitMain(element);
    else if (level === 2) this.visitDivision(element);
    else document.identify(element);
    if (!isOurs) return;
    if (element.name === 'fptr') this.visitFilePointer(element, ancestors);
    else if (element.name === 'mptr') this.visitMetsPointer(element, ancestors.at(-1) as XmlElement);
  }

  finish(mets: XmlElement, profile: Profile, current: MetadataSections['current']): void {
    const { document, main } = this;
    if (this.maps.csip === 0)
      document.report(this.maps.any ? 'CSIP80 CSIP82' : 'CSIP80', 'error', mets, 'No structMap has the LABEL CSIP.');
    if (!main) return;
    if (profile.versions.includes('2.0.4') && attribute(main, 'LABEL') !== attribute(mets, 'OBJID')) {
      const message = "Version 2.0.4 asks that the main division's LABEL be the OBJID.";
      document.report('CSIP86', levelIn(profile, '2.0.4'), main, message);
    }
    this.checkMetadata(main, current);
    for (const kind of Object.keys(DIVISIONS) as GroupKind[])
      this.checkGroups(main, kind, levelIn(profile, '2.0.4', '2.1.0'));
  }

  private visitMap(map: XmlElement): void {
    const { document } = this;
    this.maps.any++;
    document.identify(map, isCsipMap(map) ? 'CSIP83' : undefined);
    if (!isCsipMap(map)) return;
    if (++this.maps.csip > 1) {
      document.report('CSIP80', 'error', map, 'A second structMap has the LABEL CSIP.');
      return;
    }
    document.needsTerm('CSIP81', map, 'TYPE', ['PHYSICAL']);
    if (this.mainDivisions !== 1)
      document.report('CSIP84', 'error', map, `structMap must have one main div, but has ${this.mainDivisions}.`);
  }

  private visitMain(division: XmlElement): void {
    this.document.identify(division, 'CSIP85');
    this.mainDivisions++;
    this.main ??= division;
  }

  private visitDivision(division: XmlElement): void {
    const { document } = this;
    const label = attribute(division, 'LABEL') ?? '';
    const isSecond = this.labels.has(label);
    const second = (rules: string) =>
      isSecond && document.report(rules, 'error', division, `A second div has the LABEL ${label}.`);
    if (label === 'Metadata') {
      this.labels.add(label);
      document.identify(division, 'CSIP89');
      second('CSIP88 CSIP90');
      this.metadata ??= {
        line: division.line,
        administrative: new Set(document.refersTo('CSIP91', division, 'ADMID', ADMINISTRATIVE)),
        descriptive: new Set(document.refersTo('CSIP92', division, 'DMDID', ['dmdSec'])),
      };
    } else if (isGroupKind(label)) {
      this.labels.add(label);
      document.identify(division, DIVISIONS[label].id);
      second(`${DIVISIONS[label].division} ${DIVISIONS[label].label}`);
    } else if (this.pointers.has(division) || /^representations\//i.test(label))
      this.visitRepresentation(division, label);
    else document.identify(division);
  }

  private visitRepresentation(division: XmlElement, label: string): void {
    const { document } = this;
    this.labels.add('a representation');
    document.identify(division, 'CSIP106');
    const pointers = this.pointers.get(division) ?? 0;
    const described = document.tree.files.has(`representations${label.slice('representations'.length)}/METS.xml`);
    if (pointers > 1 || (pointers === 0 && described && document.isRoot))
      document.report('CSIP109', 'error', division, `This div must have one mptr, but has ${pointers}.`);
  }

  private visitMetsPointer(pointer: XmlElement, division: XmlElement): void {
    const { document } = this;
    this.pointers.set(division, (this.pointers.get(division) ?? 0) + 1);
    const file = this.references.follow(document, pointer, POINTER_RULES);
    if (file) this.pointedAt.add(file);
    const label = attribute(division, 'LABEL') ?? '';
    const wanted = file?.path.replace(/^representations(.*)\/[^/]*$/s, 'Representations$1');
    if (
      document.isRoot &&
      (wanted ? label.normalize() !== wanted.normalize() : !label.startsWith('Representations/'))
    ) {
      const level = label.toLowerCase() === wanted?.toLowerCase() ? 'warning' : 'error';
      const message = `LABEL is ${quoted(label)}, but must be ${quoted(wanted ?? 'Representations/NAME')}.`;
      document.report('CSIP107', level, division, message);
    }
    if (!document.needs('CSIP108', pointer, 'xlink:title')) return;
    for (const id of document.refersTo('CSIP108', pointer, 'xlink:title', ['fileGrp'])) this.usedGroups.add(id);
  }

  private visitFilePointer(pointer: XmlElement, ancestors: readonly XmlElement[]): void {
    const { document } = this;
    const label = attribute(ancestors[3], 'LABEL');
    const isDirect = ancestors.length === 4 && isGroupKind(label);
    const { pointers, target } = DIVISIONS[isGroupKind(label) ? label : 'Representations'];
    if (isDirect) document.needs(target, pointer, 'FILEID');
    const { line } = pointer;
    const id = attribute(pointer, 'FILEID')?.trim();
    if (!id) return;
    document.once(id, (name) => {
      const group = this.groups.get(id);
      const says = `FILEID names ${quoted(id)}`;
      if (name !== 'fileGrp' && (isDirect || name !== 'file'))
        document.report(`${pointers} ${target}`, 'error', { line }, `${says}, which is not the ID of a fileGrp.`);
      else if (group?.kind && isDirect && group.kind !== label)
        document.report(
          `${pointers} ${target}`,
          'error',
          { line },
          `${says}, a group of ${group.kind}, not of ${label}.`,
        );
      else if (group) this.usedGroups.add(id);
    });
  }

  private checkMetadata(main: XmlElement, current: MetadataSections['current']): void {
    const { document, metadata } = this;
    if (!metadata) {
      document.report('CSIP88 CSIP90', 'error', main, 'No div has the LABEL Metadata.');
      return;
    }
    for (const { id, parent = id } of current.administrative)
      if (!metadata.administrative.has(id) && !metadata.administrative.has(parent))
        document.report('CSIP91', 'warning', metadata, `ADMID should name the current section ${quoted(id)}.`);
    for (const id of current.descriptive)
      if (!metadata.descriptive.has(id))
        document.report('CSIP92', 'warning', metadata, `DMDID should name the current section ${quoted(id)}.`);
  }

  private checkGroups(main: XmlElement, kind: GroupKind, level: Level): void {
    const { document } = this;
    const rules = DIVISIONS[kind];
    const unused = [...this.groups].filter(
      ([id, group]) => group.kind === kind && !group.parent && !this.usedGroups.has(id),
    );
    if (unused.length === 0) return;
    const hasDivision = this.labels.has(kind) || (kind === 'Representations' && this.labels.has('a representation'));
    if (!hasDivision)
      document.report(`${rules.division} ${rules.label}`, 'warning', main, `No div has the LABEL ${kind}.`);
    for (const [id, group] of unused) {
      const message = `No fptr of the structMap points at the fileGrp ${quoted(id)}.`;
      document.report(`${rules.pointers} ${rules.target}`, hasDivision ? level : 'warning', group, message);
    }
  }
}
