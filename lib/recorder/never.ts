import { readFile } from 'node:fs/promises';
import { codeOf, FondsError } from '../errors.js';
import { decodeText } from '../formats/charset.js';
import { withScheme } from '../formats/surt.js';
import { hostOf } from '../formats/url.js';

/** The sites that are never recorded. An entry, even a whole URL, stands for its host and all under it. */
export class NeverList {
  private readonly hosts = new Set<string>();

  /** `place` says where the entry was written. */
  add(entry: string, place: string): void {
    const host = hostOf(withScheme(entry.replace(/^(\w+:\/\/)?\*?\./, '$1'))).replace(/^www\.(?=.*\.)/, '');
    if (!/^(?:[\w.-]+|\[[\da-f:]+\])$/.test(host))
      throw new FondsError('invalid', `${place}: ${JSON.stringify(entry)} is not a site such as bank.example.`);
    this.hosts.add(host);
  }

  /** Entries stand apart by lines, commas or spaces, and `#` begins a comment. */
  async addFile(path: string, mayBeAbsent: boolean): Promise<void> {
    const bytes = await readFile(path).catch((error) => {
      if (codeOf(error) === 'ENOENT' && mayBeAbsent) return Buffer.alloc(0);
      throw new FondsError('invalid', `${path} cannot be read (${codeOf(error)}).`);
    });
    for (const [index, line] of (await decodeText(bytes, 'utf-8')).split(/\r\n?|\n/).entries())
      for (const entry of line.replace(/#.*/, '').match(/[^\s,;"]+/g) ?? [])
        this.add(entry, `${path}, line ${index + 1}`);
  }

  covers(url: string): boolean {
    const labels = hostOf(url).split('.');
    return labels.some((_, index) => this.hosts.has(labels.slice(index).join('.')));
  }
}
