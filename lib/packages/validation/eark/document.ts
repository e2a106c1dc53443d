import { CSIP_NAMESPACE, SIP_NAMESPACE, XLINK_NAMESPACE } from '../../../formats/mets/reader.js';
import { CorruptData } from '../../../formats/streams.js';
import type { XmlElement } from '../../../formats/xml.js';
import type { PackageTree, TreeFile } from '../../tree/tree.js';
import type { EarkVersion } from '../options.js';
import { detached, type Findings, type Level, quoted } from '../report.js';

const PREFIXES: Record<string, string> = { csip: CSIP_NAMESPACE, sip: SIP_NAMESPACE, xlink: XLINK_NAMESPACE };
const keys = new Map<string, string>();

/** An attribute by the name that the specifications use, such as `xlink:href`, whatever prefix the document has. */
export function attribute(element: XmlElement | undefined, name: string): string | undefined {
  let key = keys.get(name);
  if (!key) {
    key = name.replace(/^(\w+):/, (_, prefix) => `{${PREFIXES[prefix]}}`);
    keys.set(name, key);
  }
  return element?.attributes[key];
}

const DATE_TIME = /^(\d{4}-\d\d-(\d\d))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d|24:00:00)(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?$/;
const XML_ID = /^[\p{L}\p{Nl}_][\p{L}\p{N}\p{M}_.·-]*$/u;

const DEFERRED_LIMIT = 1_000_000;

export const ADMINISTRATIVE = ['amdSec', 'techMD', 'rightsMD', 'sourceMD', 'digiprovMD'];

export interface Profile {
  /** Whose rules apply besides the common ones. */
  kind: 'CSIP' | 'SIP' | 'AIP' | 'DIP';
  /** The versions that the package may be following. */
  versions: readonly EarkVersion[];
}

/** A rule that only some versions make mandatory is an error only if the package surely follows one of those. */
export const levelIn = ({ versions }: Profile, ...strict: EarkVersion[]): Level =>
  versions.every((version) => strict.includes(version)) ? 'error' : 'warning';

/** One METS document under validation, with the checks that many requirements share. */
export class MetsDocument {
  /** The folder that it lies in: '' for the package's own, else ending in a slash. */
  readonly folder: string;
  /** The name of the element that has each id. */
  readonly ids = new Map<string, string>();
  private readonly deferred: (() => void)[] = [];

  constructor(
    readonly file: TreeFile,
    readonly tree: PackageTree,
    readonly findings: Findings,
  ) {
    this.folder = file.path.slice(0, file.path.lastIndexOf('/') + 1);
  }

  get isRoot(): boolean {
    return this.folder === '';
  }

  /** `rules` may be several, with spaces between, where requirements overlap. */
  report(rules: string, level: Level, { line }: { line: number }, message: string): void {
    for (const rule of rules.split(' ')) this.findings.add(rule, level, this.file.path, `Line ${line}: ${message}`);
  }

  /** The attribute's value, or a finding if it has none. */
  needs(rule: string, element: XmlElement, name: string, level: Level = 'error'): string | undefined {
    const value = attribute(element, name);
    if (value?.trim()) return value;
    const fault = value === undefined ? `has no ${name}` : `has an empty ${name}`;
    this.report(rule, level, element, `${element.name} ${fault}.`);
    return undefined;
  }

  /** A value that is there but not one of `terms` is always an error; `absent` is the level for none at all. */
  needsTerm(rule: string, element: XmlElement, name: string, terms: string[], absent: Level = 'error') {
    const value = attribute(element, name);
    if (value === undefined) return this.needs(rule, element, name, absent);
    if (terms.includes(value)) return value;
    const wanted = terms.length > 8 ? 'a term of its vocabulary' : terms.join(' or ');
    this.report(rule, 'error', element, `${name} of ${element.name} is ${quoted(value)}, but must be ${wanted}.`);
    return undefined;
  }

  /** The time, in milliseconds since 1970. */
  needsDate(rule: string, element: XmlElement, name: string, absent: Level = 'error'): number | undefined {
    const value = this.needs(rule, element, name, absent)?.trim();
    if (value === undefined) return undefined;
    const [, date, day] = DATE_TIME.exec(value) ?? [];
    if (date && new Date(date).getUTCDate() === Number(day)) return Date.parse(value);
    this.report(rule, 'error', element, `${name} is ${quoted(value)}, not a date and time like 2024-05-17T09:30:00Z.`);
    return undefined;
  }

  /** Notes an element's id. Without a rule of its own the element need have none. */
  identify(element: XmlElement, rule?: string): string | undefined {
    const given = (rule ? this.needs(rule, element, 'ID') : element.attributes.ID)?.trim();
    if (!given) return undefined;
    const id = detached(given);
    const fault = (cause: string) =>
      this.report(rule ?? 'FONDS-XML', 'error', element, `The ID ${quoted(id)} ${cause}.`);
    if (!XML_ID.test(id)) fault('must begin with a letter or _, and hold only letters, digits and . - _');
    if (this.ids.has(id)) fault('is used twice');
    else this.ids.set(id, element.name === 'file' ? 'file' : detached(element.name));
    return id;
  }

  /** Checks that an attribute's ids are those of elements with one of `names`, and gives them. */
  refersTo(rule: string, element: XmlElement, name: string, names: string[]): string[] {
    const ids = attribute(element, name)?.split(/\s+/).filter(Boolean) ?? [];
    const { line } = element;
    for (const id of ids)
      this.once(id, (target) => {
        if (target && names.includes(target)) return;
        const fault = target ? `a ${target} element, which it cannot refer to` : 'the ID of no element';
        this.report(rule, 'error', { line }, `${name} names ${quoted(id)}, ${fault}.`);
      });
    return ids;
  }

  /** Calls back with the name of the element that has an id, as soon as that can be told. */
  once(id: string, check: (name: string | undefined) => void): void {
    if (this.ids.has(id)) check(this.ids.get(id));
    else if (this.deferred.push(() => check(this.ids.get(id))) > DEFERRED_LIMIT)
      throw new CorruptData(`it has over ${DEFERRED_LIMIT} references to IDs that it has not given`);
  }

  finish(): void {
    for (const check of this.deferred.splice(0)) check();
  }
}
