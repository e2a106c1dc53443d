import { posix } from 'node:path';
import mediaTypes from 'mime-db';
import { BUFFER_LIMIT } from '../../../formats/bytes.js';
import { leavesFolder, pathText } from '../../../formats/file-names.js';
import { isRemote, readingsOf } from '../../../formats/mets/href.js';
import { collect } from '../../../formats/streams.js';
import type { XmlElement } from '../../../formats/xml.js';
import type { PackageTree, TreeFile } from '../../tree/tree.js';
import { Checksums, type Claim } from '../checksums.js';
import { FileFinder } from '../finder.js';
import { algorithmNamed, hashBytes } from '../hashing.js';
import type { ValidationOptions } from '../options.js';
import { detached, FINDINGS_PER_RULE, type Findings, quoted } from '../report.js';
import type { MetsDocument } from './document.js';
import { CHECKSUM_TYPES } from './vocabularies.js';

/** The requirements on the attributes that locate a file. */
export type LocatorRules = Record<'locatorType' | 'linkType' | 'href', string>;
/** The requirements on the attributes that describe one. */
export type FileRules = Record<'mediaType' | 'size' | 'created' | 'checksum' | 'checksumType', string>;

interface MetsClaim extends Claim {
  rule: string;
  /** The path of the document that makes it. */
  by: string;
}

const MEDIA_TYPE = /^([a-z]+)\/([a-z\d][\w!#$&^.+-]*)\s*(?:;.*)?$/is;
const TOP_LEVEL_TYPES = /^(?:application|audio|chemical|font|haptics|image|message|model|multipart|text|video)$/i;
/** RFC 6838 allows 127 characters on each side of the slash. */
const MEDIA_TYPE_LIMIT = 255;

function checkMediaType(document: MetsDocument, rule: string, element: XmlElement): void {
  const value = document.needs(rule, element, 'MIMETYPE');
  if (!value || Object.hasOwn(mediaTypes, value)) return;
  const [, top = '', subtype = ''] = MEDIA_TYPE.exec(value) ?? [];
  const says = `MIMETYPE is ${quoted(value)}, which is`;
  if (value.length > MEDIA_TYPE_LIMIT) document.report(rule, 'warning', element, `${says} too long for a media type.`);
  else if (!TOP_LEVEL_TYPES.test(top)) document.report(rule, 'error', element, `${says} not a media type.`);
  else if (!/^x[-.]/i.test(subtype) && !Object.hasOwn(mediaTypes, `${top}/${subtype}`.toLowerCase()))
    document.report(rule, 'warning', element, `${says} not a registered media type.`);
}

/** Follows the references of a package's METS documents to its files, and checks what they say of them. */
export class References {
  readonly listed = new Set<TreeFile>();
  private readonly finder: FileFinder;
  private readonly checksums: Checksums<MetsClaim>;
  private readonly wrongSizes: { file: TreeFile; size: number; rule: string; by: string }[] = [];

  constructor(
    private readonly tree: PackageTree,
    private readonly findings: Findings,
    options: ValidationOptions,
  ) {
    this.finder = new FileFinder(tree.files);
    this.checksums = new Checksums(findings, options);
  }

  /** The file that an FLocat, mdRef or mptr points at. */
  follow(document: MetsDocument, locator: XmlElement, rules: LocatorRules): TreeFile | undefined {
    document.needsTerm(rules.locatorType, locator, 'LOCTYPE', ['URL']);
    document.needsTerm(rules.linkType, locator, 'xlink:type', ['simple']);
    return this.locate(document, locator, rules.href);
  }

  locate(document: MetsDocument, locator: XmlElement, rule: string): TreeFile | undefined {
    const href = document.needs(rule, locator, 'xlink:href');
    if (href === undefined) return undefined;
    if (isRemote(href)) {
      const level = locator.name === 'mdRef' ? 'warning' : 'error';
      document.report(rule, level, locator, `${quoted(href)} is not in the package, so it cannot be checked.`);
      return undefined;
    }
    const file = this.resolve(document, locator, href, rule);
    if (file) this.listed.add(file);
    return file;
  }

  /** Checks the attributes with which a file or mdRef element describes its file. */
  describe(document: MetsDocument, element: XmlElement, file: TreeFile | undefined, rules: FileRules): void {
    checkMediaType(document, rules.mediaType, element);
    document.needsDate(rules.created, element, 'CREATED');
    document.needs(rules.size, element, 'SIZE');
    document.needs(rules.checksum, element, 'CHECKSUM');
    document.needsTerm(rules.checksumType, element, 'CHECKSUMTYPE', CHECKSUM_TYPES);
    this.compare(document, element, file, rules);
  }

  /** Holds a file to whatever size and checksum an element gives. */
  compare(
    document: MetsDocument,
    element: XmlElement,
    file: TreeFile | undefined,
    rules: Pick<FileRules, 'size' | 'checksum'>,
  ): void {
    const by = document.file.path;
    const size = element.attributes.SIZE?.trim();
    if (size && !/^\+?\d+$/.test(size))
      document.report(rules.size, 'error', element, `SIZE is ${quoted(size)}, not a number of bytes.`);
    else if (size && file && Number(size) !== file.size)
      this.wrongSizes.push({ file, size: Number(size), rule: rules.size, by });
    const checksum = element.attributes.CHECKSUM?.trim().toLowerCase();
    const type = element.attributes.CHECKSUMTYPE;
    if (!checksum || !type) return;
    const algorithm = algorithmNamed(type);
    if (!algorithm)
      document.report(rules.checksum, 'warning', element, `Checksums of the kind ${quoted(type)} cannot be verified.`);
    else if (!/^[\da-f]{1,128}$/.test(checksum))
      document.report(rules.checksum, 'error', element, `CHECKSUM is ${quoted(checksum)}, not hex digits.`);
    else if (file)
      this.checksums.add(file, { algorithm, checksum: detached(checksum.padStart(8, '0')), rule: rules.checksum, by });
  }

  /** Reports every size and checksum that is not the file's. */
  async verify(): Promise<void> {
    const mismatches = await this.checksums.verify(this.tree.files.values());
    const hints = new Map<TreeFile, string>();
    for (const { file, claim } of mismatches.slice(0, FINDINGS_PER_RULE))
      if (await differsInLineEndings(file, claim))
        hints.set(file, ' Only its line endings have changed, as when a file is copied as text.');
    for (const { file, size, rule, by } of this.wrongSizes)
      this.findings.error(
        rule,
        file.path,
        `It has ${file.size} bytes, but ${by} says ${size}.${hints.get(file) ?? ''}`,
      );
    for (const { file, claim, actual } of mismatches) {
      const message = `Its checksum is ${actual}, but ${claim.by} says ${claim.checksum}.`;
      this.findings.error(claim.rule, file.path, message + (hints.get(file) ?? ''));
    }
  }

  private resolve(document: MetsDocument, locator: XmlElement, href: string, rule: string): TreeFile | undefined {
    const { finder, findings } = this;
    const { path: own, rawPath } = document.file;
    const folder = document.isRoot ? '' : `${posix.dirname(rawPath ? pathText(rawPath) : own)}/`;
    const readings = readingsOf(href);
    const from = (base: string, paths = readings) =>
      paths.map((path) => (posix.isAbsolute(path) ? path : posix.normalize(base + path)));
    const first = (paths: string[], find: 'exact' | 'inOtherForm' | 'inOtherCase') =>
      paths.reduce<TreeFile | undefined>((found, path) => found ?? finder[find](path), undefined);
    const paths = from(folder);
    const exact = first(paths, 'exact');
    if (exact) return exact;
    const where = `${own} refers to it on line ${locator.line}`;
    const renamed = first(paths, 'inOtherForm');
    if (renamed) {
      findings.warning(rule, renamed.path, `${where} with its accents encoded in another way.`);
      return renamed;
    }
    if (leavesFolder(paths[0] as string)) {
      document.report(`${rule} FONDS-PATH`, 'error', locator, `${quoted(href)} leads out of the package.`);
      return undefined;
    }
    // What was meant is still checked, so that one slip gives one finding.
    const slashed = readings.map((path) => path.replaceAll('\\', '/'));
    const meant = first([...from(folder, slashed), ...from('', slashed)], 'inOtherCase');
    if (meant)
      findings.error(rule, meant.path, `${where} as ${quoted(href)}, which is not exactly its path from there.`);
    else findings.error(rule, paths[0] as string, `${where}, but it is not in the package.`);
    return meant;
  }
}

async function differsInLineEndings(file: TreeFile, { algorithm, checksum }: Claim): Promise<boolean> {
  if (file.size > BUFFER_LIMIT / 4) return false;
  const text = Buffer.concat(await collect(file.stream())).toString('latin1');
  return ['\n', '\r\n'].some(
    (ending) => hashBytes(algorithm, Buffer.from(text.replace(/\r?\n/g, ending), 'latin1')) === checksum,
  );
}
