import {
  type BagField,
  fieldValues,
  isKnownEncoding,
  parseFetchLine,
  parseManifestLine,
  pathReadings,
  readBagInfo,
  tagLines,
} from '../../formats/bagit.js';
import { isDesktopLitter, leavesFolder, tidyPath } from '../../formats/file-names.js';
import { CorruptData, collect } from '../../formats/streams.js';
import type { PackageTree, TreeFile } from '../tree/tree.js';
import { Checksums, type Claim } from './checksums.js';
import { FileFinder } from './finder.js';
import { algorithmNamed, hashBytes } from './hashing.js';
import type { ValidationOptions } from './options.js';
import { type Findings, quoted, type Report } from './report.js';

// The sections of RFC 8493.
const DECLARATION = 'BAGIT-2.1.1';
const PAYLOAD_FOLDER = 'BAGIT-2.1.2';
const MANIFEST = 'BAGIT-2.1.3';
const TAG_MANIFEST = 'BAGIT-2.2.1';
const BAG_INFO = 'BAGIT-2.2.2';
const FETCH = 'BAGIT-2.2.3';
const TEXT_FORMAT = 'BAGIT-2.3';
const ALGORITHM = 'BAGIT-2.4';
const COMPLETE_AND_VALID = 'BAGIT-3';
const ESCAPING_PATH = 'BAGIT-5.1';
const NAME_CLASH = 'BAGIT-6.1.1';

const VERSIONS = ['0.93', '0.94', '0.95', '0.96', '0.97', '1.0'];
export const MANIFEST_NAME = /^(tag)?manifest-([\w-]+)\.txt$/;
/** What desktops make, remove and hide by themselves. Losing one loses nothing of the depositor's. */
const FOLDER_SETTINGS = /\/(?:\.DS_Store|Thumbs\.db|desktop\.ini)$/i;

const isPayload = (path: string) => path.startsWith('data/');

interface Manifest {
  file: TreeFile;
  ofTags: boolean;
  algorithm?: string;
  listed: Map<TreeFile, string>;
}

class BagValidation {
  private readonly finder: FileFinder;
  private readonly checksums: Checksums<Claim & { manifest: Manifest }>;
  private readonly toFetch = new Set<string>();
  private readonly unlistedFetches = new Set<string>();
  version?: string;
  private encoding = 'utf-8';
  /** Listed files whose absence is only warned of. */
  private readonly excused = new Set<string>();

  constructor(
    private readonly tree: PackageTree,
    private readonly findings: Findings,
    options: ValidationOptions,
  ) {
    this.finder = new FileFinder(tree.files);
    this.checksums = new Checksums(findings, options);
  }

  /** The RFC is stricter than the drafts before it. */
  private get isRfc(): boolean {
    return !this.version?.startsWith('0.');
  }

  async run(): Promise<void> {
    const { tree, findings } = this;
    await this.readDeclaration();
    const payload = [...tree.files.values()].filter(({ path }) => isPayload(path));
    if (!tree.folders.has('data')) findings.error(PAYLOAD_FOLDER, 'data', 'The bag has no data folder.');
    await this.readFetchList();
    const manifests = await this.readManifests();
    this.checkListing(manifests, payload);
    await this.checkBagInfo(payload);
    for (const name of ['structure', 'manifests', 'completeness']) findings.ran(name);
    for (const { file, claim, actual } of await this.checksums.verify(tree.files.values()))
      findings.error(
        COMPLETE_AND_VALID,
        file.path,
        `Its checksum is ${actual}, but ${claim.manifest.file.path} says ${claim.checksum}.`,
      );
  }

  private linesOf(file: TreeFile): AsyncIterable<string[]> {
    let told = false;
    return tagLines(file.stream(), this.encoding, () => {
      if (!told) this.findings.warning(TEXT_FORMAT, file.path, 'It is not in UTF-8, as bagit.txt says that it is.');
      told = true;
    });
  }

  private async reading(file: TreeFile, read: () => Promise<void>): Promise<void> {
    await read().catch((error) => {
      if (!(error instanceof CorruptData)) throw error;
      this.findings.error(TEXT_FORMAT, file.path, `It cannot be read: ${error.message}.`);
    });
  }

  private eachLine(file: TreeFile, take: (line: string, number: number) => void): Promise<void> {
    return this.reading(file, async () => {
      let number = 0;
      for await (const lines of this.linesOf(file))
        for (const line of lines) {
          number++;
          if (line.trim()) take(line, number);
        }
    });
  }

  private async readDeclaration(): Promise<void> {
    const file = this.tree.files.get('bagit.txt');
    const fault = (message: string) => this.findings.error(DECLARATION, 'bagit.txt', message);
    if (!file) return fault('The bag has no bagit.txt.');
    if (file.size > 4096) return fault('It is far too long for its two lines.');
    await this.reading(file, async () => {
      const bytes = Buffer.concat(await collect(file.stream()));
      if (bytes[0] === 0xff || bytes[0] === 0xfe || bytes.includes(0)) return fault('It must be in UTF-8, not UTF-16.');
      if (bytes[0] === 0xef) fault('It must not begin with a byte-order mark.');
      const lines = bytes
        .toString()
        .trim()
        .split(/\r\n|\r|\n/);
      const value = (label: string) =>
        lines
          .map((line) => line.split(':'))
          .find(([name]) => name?.trim() === label)?.[1]
          ?.trim();
      const version = value('BagIt-Version');
      const encoding = value('Tag-File-Character-Encoding');
      if (!version) fault('It does not state a BagIt-Version.');
      else if (!VERSIONS.includes(version)) fault(`${quoted(version)} is not a version of BagIt.`);
      else this.version = version;
      if (!encoding) fault('It does not state a Tag-File-Character-Encoding.');
      else if (!isKnownEncoding(encoding)) fault(`The encoding ${quoted(encoding)} is not known.`);
      else this.encoding = encoding;
      const exact = `BagIt-Version: ${version}\nTag-File-Character-Encoding: ${encoding}`;
      if (version && encoding && lines.map((line) => line.trimEnd()).join('\n') !== exact)
        this.findings.add(
          DECLARATION,
          this.isRfc ? 'error' : 'warning',
          file.path,
          'It must be just two lines, the version and then the encoding, with one space after each colon and none before.',
        );
    });
  }

  /** False, and a finding, if a listed path is not where the list's files belong. */
  private admits(list: TreeFile, number: number, path: string, rule: string): boolean {
    const fault = (broken: string, cause: string) =>
      this.findings.error(broken, list.path, `Line ${number}: ${quoted(path)} ${cause}.`);
    if (leavesFolder(path) || /^(?:~[^/]*\/|%\w+%[/\\])/.test(path)) fault(ESCAPING_PATH, 'leads out of the bag');
    else if (rule === TAG_MANIFEST || isPayload(tidyPath(path))) return true;
    else if (path.startsWith('data\\')) fault(rule, 'separates folders with \\ instead of /');
    else fault(rule, 'is not in the data folder');
    return false;
  }

  /** Nothing is ever fetched. */
  private async readFetchList(): Promise<void> {
    const file = this.tree.files.get('fetch.txt');
    if (!file) return;
    await this.eachLine(file, (line, number) => {
      const path = parseFetchLine(line);
      if (path === undefined)
        this.findings.error(FETCH, file.path, `Line ${number} is not a URL, a length and a path.`);
      else if (this.admits(file, number, path, FETCH))
        for (const paths of [this.toFetch, this.unlistedFetches]) paths.add(tidyPath(path));
    });
  }

  private async readManifests(): Promise<Manifest[]> {
    const manifests: Manifest[] = [];
    for (const file of this.tree.files.values()) {
      const [, tag, name] = MANIFEST_NAME.exec(file.path) ?? [];
      if (!name) continue;
      const manifest = { file, ofTags: Boolean(tag), algorithm: algorithmNamed(name), listed: new Map() };
      if (!manifest.algorithm)
        this.findings.warning(ALGORITHM, file.path, `Checksums of the kind ${name} cannot be verified.`);
      manifests.push(manifest);
      await this.readManifest(manifest);
    }
    return manifests;
  }

  private async readManifest(manifest: Manifest): Promise<void> {
    const { findings } = this;
    const { file: list, algorithm, listed } = manifest;
    const rule = manifest.ofTags ? TAG_MANIFEST : MANIFEST;
    const digits = algorithm && hashBytes(algorithm, Buffer.alloc(0)).length;
    const strays: { path: string; checksum: string }[] = [];
    const add = (file: TreeFile, checksum: string) => {
      listed.set(file, checksum);
      if (algorithm && checksum.length === digits) this.checksums.add(file, { algorithm, checksum, manifest });
    };
    await this.eachLine(list, (line, number) => {
      const entry = parseManifestLine(line);
      if (!entry) return findings.error(rule, list.path, `Line ${number} is not a checksum and a path.`);
      const { checksum } = entry;
      if (!this.admits(list, number, entry.path, rule)) return;
      const path = tidyPath(entry.path);
      if (entry.starred || path !== entry.path)
        findings.warning(rule, list.path, `Line ${number}: write the path plainly, as ${quoted(path)}.`);
      if (manifest.ofTags && isPayload(path))
        findings.add(rule, this.isRfc ? 'error' : 'warning', list.path, `Line ${number} lists a file of the payload.`);
      if (digits && checksum.length !== digits)
        findings.error(rule, path, `${list.path} gives it ${quoted(checksum)}, which is not ${digits} hex digits.`);
      this.unlistedFetches.delete(path);
      const file = this.find(path, (reading) => this.finder.exact(reading));
      const earlier = file && listed.get(file);
      if (!file) strays.push({ path, checksum });
      else if (earlier === undefined) add(file, checksum);
      else if (earlier !== checksum)
        findings.error(rule, path, `${list.path} lists it twice, with different checksums.`);
      else findings.add(rule, this.isRfc ? 'error' : 'warning', path, `${list.path} lists it twice.`);
      if (strays.length > this.tree.files.size + 100_000) throw new CorruptData('it lists too many absent files');
    });
    // Only now is it known which files no exact name claims.
    for (const { path, checksum } of strays) {
      const renamed = this.find(path, (each) => this.finder.inOtherForm(each) ?? this.finder.exact(`${each}\r`));
      const twin = renamed ?? this.find(path, (reading) => this.finder.inOtherCase(reading));
      if (twin && listed.get(twin) === checksum) {
        this.excused.add(path);
        findings.warning(NAME_CLASH, twin.path, `${list.path} also lists it under the like name ${quoted(path)}.`);
      } else if (twin && !listed.has(twin)) {
        add(twin, checksum);
        if (renamed) findings.warning(NAME_CLASH, twin.path, `${list.path} encodes its name in another way.`);
        else
          findings.error(
            COMPLETE_AND_VALID,
            twin.path,
            `${list.path} lists it in other letter case, as ${quoted(path)}.`,
          );
      } else if (FOLDER_SETTINGS.test(path)) {
        this.excused.add(path);
        findings.warning(COMPLETE_AND_VALID, path, `${list.path} lists this file of a desktop's, but it is gone.`);
      } else {
        const hint = this.toFetch.has(path) ? ' Fetch it from where fetch.txt says: Fonds never does.' : '';
        findings.error(COMPLETE_AND_VALID, path, `${list.path} lists it, but it is not in the bag.${hint}`);
      }
    }
  }

  private find(path: string, lookUp: (reading: string) => TreeFile | undefined): TreeFile | undefined {
    for (const reading of pathReadings(path, this.isRfc)) {
      const file = lookUp(reading);
      if (file) return file;
    }
    return undefined;
  }

  private checkListing(manifests: Manifest[], payload: TreeFile[]): void {
    const { findings } = this;
    const ofPayload = manifests.filter(({ ofTags }) => !ofTags);
    if (ofPayload.length === 0) {
      findings.error(MANIFEST, '.', 'The bag has no manifest-ALGORITHM.txt.');
      return;
    }
    if (!ofPayload.some(({ algorithm }) => algorithm))
      findings.error(ALGORITHM, '.', 'No manifest has checksums of a kind that can be verified.');
    for (const file of payload) {
      const lacking = ofPayload.filter(({ listed }) => !listed.has(file));
      if (lacking.length === 0) continue;
      const hint = isDesktopLitter(file.path) ? ' A desktop probably added it after the bag was made.' : '';
      findings.add(
        COMPLETE_AND_VALID,
        this.isRfc || lacking.length === ofPayload.length ? 'error' : 'warning',
        file.path,
        `It is not listed in ${lacking.map((manifest) => manifest.file.path).join(' or ')}.${hint}`,
      );
    }
    for (const path of this.unlistedFetches) findings.error(FETCH, path, 'It is in fetch.txt, but in no manifest.');
    for (const tags of manifests.filter(({ ofTags }) => ofTags))
      for (const { file } of ofPayload.filter((manifest) => !tags.listed.has(manifest.file)))
        findings.add(
          TAG_MANIFEST,
          this.isRfc ? 'error' : 'warning',
          file.path,
          `It is not listed in ${tags.file.path}.`,
        );
  }

  private async checkBagInfo(payload: TreeFile[]): Promise<void> {
    const { findings } = this;
    const file = bagInfoFile(this.tree);
    if (!file) return;
    await this.reading(file, async () => {
      const { fields, faulty } = await readBagInfo(this.linesOf(file));
      for (const number of faulty) findings.error(BAG_INFO, file.path, `Line ${number} is not a label and a value.`);
      const [oxum, second] = fieldValues(fields, 'Payload-Oxum');
      if (oxum === undefined) return;
      if (second !== undefined)
        findings.add(BAG_INFO, this.isRfc ? 'error' : 'warning', file.path, 'It has more than one Payload-Oxum.');
      const size = payload.reduce((sum, each) => sum + each.size, 0);
      const [, bytes, files] = /^(\d+)\.(\d+)$/.exec(oxum)?.map(Number) ?? [];
      if (bytes === size && files === payload.length) return;
      const isExplained = this.excused.size > 0 && files === payload.length + this.excused.size;
      findings.add(
        BAG_INFO,
        isExplained ? 'warning' : 'error',
        file.path,
        `Payload-Oxum is ${quoted(oxum)}, but the payload's bytes and files make it ${size}.${payload.length}.`,
      );
    });
  }
}

/** It had another name before version 0.96. */
const bagInfoFile = ({ files }: PackageTree) => files.get('bag-info.txt') ?? files.get('package-info.txt');

/** The fields of a valid bag's bag-info.txt. */
export async function bagInfoOf(tree: PackageTree): Promise<BagField[]> {
  const fieldsOf = async (file: TreeFile | undefined, encoding?: string) =>
    file ? (await readBagInfo(tagLines(file.stream(), encoding))).fields : [];
  const [encoding] = fieldValues(await fieldsOf(tree.files.get('bagit.txt')), 'Tag-File-Character-Encoding');
  return fieldsOf(bagInfoFile(tree), encoding);
}

export async function validateBag(tree: PackageTree, findings: Findings, options: ValidationOptions): Promise<Report> {
  const validation = new BagValidation(tree, findings, options);
  await validation.run();
  return findings.report({ kind: 'BagIt', version: validation.version });
}
