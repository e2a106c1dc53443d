import { MIB } from '../../formats/bytes.js';
import { CorruptData } from '../../formats/streams.js';
import { readXml, scanXml, type XmlElement, XmlError, type XmlHandler } from '../../formats/xml.js';
import type { ZipEntry } from '../../formats/zip.js';
import type { Reading } from '../reading.js';

export const EXPANSION_LIMIT = 256 * MIB;

const byNumber = new Intl.Collator('en', { numeric: true }).compare;

/** The files inside a zipped document, read within a limit on what they expand to. */
export class Parts {
  private expanded = 0;

  constructor(
    /** By name in lower case, since writers disagree about it. */
    private readonly entries: Map<string, ZipEntry>,
    readonly reading: Reading,
  ) {}

  has(name: string): boolean {
    return this.entries.has(name.toLowerCase());
  }

  /** With slide2 before slide10. */
  named(pattern: RegExp): string[] {
    return [...this.entries.keys()].filter((name) => pattern.test(name)).sort(byNumber);
  }

  async *stream(name: string): AsyncGenerator<Buffer> {
    const entry = this.entries.get(name.toLowerCase());
    if (!entry) throw new CorruptData(`its part ${name} is missing`);
    for await (const chunk of entry.stream()) {
      this.expanded += chunk.length;
      if (this.expanded > EXPANSION_LIMIT) this.reading.stop(`it expands past ${EXPANSION_LIMIT / MIB} MiB`);
      this.reading.timeLeft();
      yield chunk;
    }
  }

  async scan(name: string, handler: XmlHandler): Promise<void> {
    await scanXml(this.stream(name), handler).catch((error) => Promise.reject(naming(name, error)));
    this.reading.add(' ');
  }

  tree(name: string): Promise<XmlElement> {
    return readXml(this.stream(name)).catch((error) => Promise.reject(naming(name, error)));
  }

  /** Takes the title from a part that holds Dublin Core. Damage there costs only the title. */
  async readTitle(name: string): Promise<void> {
    if (!this.has(name)) return;
    let title: string | undefined;
    await scanXml(this.stream(name), {
      open(tag) {
        title = tag.name === 'title' ? '' : undefined;
      },
      text(text) {
        if (title !== undefined) title += text;
      },
      close: () => this.reading.entitle(title),
    }).catch((error) => {
      if (!(error instanceof CorruptData)) throw error;
    });
  }
}

const naming = (name: string, error: unknown) =>
  error instanceof XmlError ? new CorruptData(`${name}, ${error.message}`) : error;
