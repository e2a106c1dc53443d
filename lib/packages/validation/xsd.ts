import type { XsdValidator } from 'libxml2-wasm';
import { MIB } from '../../formats/bytes.js';
import { decodeText } from '../../formats/charset.js';
import { CSIP_NAMESPACE, METS_NAMESPACE, SIP_NAMESPACE, XLINK_NAMESPACE } from '../../formats/mets/reader.js';
import { collect } from '../../formats/streams.js';
import { xmlEncodingOf } from '../../formats/xml.js';
import type { TreeFile } from '../tree/tree.js';
import type { ValidationOptions } from './options.js';
import type { Findings, Level } from './report.js';

export const PREMIS_NAMESPACE = 'http://www.loc.gov/premis/v3';

/** libxml2 needs about twelve times a document's size in memory. */
export const XSD_SIZE_LIMIT = 16 * MIB;

const SCHEMA_FILES: Record<string, string> = {
  [XLINK_NAMESPACE]: 'xlink.xsd',
  [METS_NAMESPACE]: 'mets.xsd',
  [CSIP_NAMESPACE]: 'DILCISExtensionMETS.xsd',
  [SIP_NAMESPACE]: 'DILCISExtensionSIPMETS.xsd',
  [PREMIS_NAMESPACE]: 'premis-v3-0.xsd',
  'http://ead3.archivists.org/schema/': 'ead3.xsd',
  'urn:isbn:1-931666-22-9': 'ead2002.xsd',
};

/** By the namespace of a document's root: those whose schemas it needs, and those that are used if installed. */
const COMPANIONS: Record<string, { needed: string[]; optional?: string[] }> = {
  [METS_NAMESPACE]: { needed: [XLINK_NAMESPACE], optional: [CSIP_NAMESPACE, SIP_NAMESPACE] },
  'urn:isbn:1-931666-22-9': { needed: [XLINK_NAMESPACE] },
};

/**
 * Faults that are not the document's. Wrapped metadata may name types from schemas that are not loaded, and the CSIP
 * schema lags behind its own vocabulary, against which that attribute is checked instead.
 */
const NO_FAULT = /of the xsi:type attribute does not resolve|The type definition is absent|}CONTENTINFORMATIONTYPE'/;

/** Applies installed XSDs, and never those that a package brings or points to. */
export class SchemaCheck {
  private readonly validators = new Map<string, XsdValidator | undefined>();
  private readonly notes = new Set<string>();
  private applied = 0;

  constructor(
    private readonly findings: Findings,
    private readonly read: ValidationOptions['schemas'],
  ) {}

  /** The file must have been read by `scanXml`, which refuses what is unsafe. */
  async check(file: TreeFile, namespace: string, level: Level): Promise<void> {
    if (!Object.hasOwn(SCHEMA_FILES, namespace)) return;
    if (!this.validators.has(namespace)) this.validators.set(namespace, await this.compile(namespace));
    const validator = this.validators.get(namespace);
    if (!validator) return;
    if (file.size > XSD_SIZE_LIMIT) {
      if (this.notes.size < 20) this.notes.add(`${file.path} is over ${XSD_SIZE_LIMIT / MIB} MiB, and was left out.`);
      return;
    }
    const { ParseOption, XmlDocument, XmlLibError } = await import('libxml2-wasm');
    const stored = Buffer.concat(await collect(file.stream()));
    const encoding = xmlEncodingOf(stored);
    const bytes = encoding === 'utf-8' ? stored : Buffer.from(await decodeText(stored, encoding));
    const { XML_PARSE_NOENT, XML_PARSE_NO_XXE, XML_PARSE_NONET, XML_PARSE_BIG_LINES, XML_PARSE_HUGE } = ParseOption;
    const safely = XML_PARSE_NOENT | XML_PARSE_NO_XXE | XML_PARSE_NONET | XML_PARSE_BIG_LINES | XML_PARSE_HUGE;
    let document: InstanceType<typeof XmlDocument> | undefined;
    this.applied++;
    try {
      document = XmlDocument.fromBuffer(bytes, { option: safely | ParseOption.XML_PARSE_IGNORE_ENC });
      validator.validate(document);
    } catch (error) {
      if (!(error instanceof XmlLibError)) throw error;
      for (const { line, message } of error.details.filter((detail) => !NO_FAULT.test(detail.message))) {
        const cause = message.replace(/\{[^{}' ]*[/:][^{}' ]*\}/g, '').trim();
        const says = `Line ${line} breaks ${SCHEMA_FILES[namespace]}: ${cause.slice(0, 500)}`;
        this.findings.add('FONDS-XSD', level, file.path, says);
      }
    } finally {
      document?.dispose();
    }
  }

  /** Frees the schemas, and says in the report what was done. */
  finish(): void {
    for (const validator of this.validators.values()) validator?.dispose();
    const note = [...this.notes].join(' ') || undefined;
    if (this.applied > 0) this.findings.ran('xsd', note);
    else this.findings.skipped('xsd', note ?? 'No document could be read.');
  }

  private async compile(root: string): Promise<XsdValidator | undefined> {
    const { needed = [], optional = [] } = COMPANIONS[root] ?? {};
    const files: Record<string, Buffer> = {};
    let imports = '';
    // A namespace is imported only once, so those that come first are never sought where other schemas say.
    for (const namespace of [...needed, root, ...optional]) {
      const name = SCHEMA_FILES[namespace] as string;
      const bytes = await this.read?.(name);
      if (bytes) {
        files[name] = bytes;
        imports += `<import namespace="${namespace}" schemaLocation="${name}"/>`;
        continue;
      }
      this.notes.add(`${name} is not installed; see: fonds reference install.`);
      if (!optional.includes(namespace)) return undefined;
    }
    const libxml2 = await import('libxml2-wasm');
    // Each error's XPath would be found by counting siblings, which takes quadratic time in a list of faulty files.
    (await import('libxml2-wasm/lib/libxml2.mjs')).XmlErrorStruct.node = () => 0;
    libxml2.xmlRegisterInputProvider(new libxml2.XmlBufferInputProvider(files));
    const wrapper = libxml2.XmlDocument.fromString(
      `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:fonds:schemas">${imports}</schema>`,
    );
    try {
      return libxml2.XsdValidator.fromDoc(wrapper);
    } catch (error) {
      if (!(error instanceof libxml2.XmlError)) throw error;
      this.notes.add(`The installed ${SCHEMA_FILES[root]} cannot be used: ${error.message.trim().slice(0, 200)}`);
      return undefined;
    } finally {
      wrapper.dispose();
      libxml2.xmlCleanupInputProvider();
    }
  }
}
