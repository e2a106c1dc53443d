import type { View } from '../archive/view.js';
import { listFiles } from './listing.js';
import { bytesOf, parseFileUrl, SUBMISSION } from './names.js';
import type { StoredPackage } from './records.js';
import { inChunks } from './writing/files.js';

const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r' };

/** The checksum and name of each delivered file, as `sha256sum --check` reads them. */
export function checksumList(view: View, record: StoredPackage): AsyncIterable<Buffer> {
  async function* lines() {
    for await (const { item } of listFiles(view, record, { representation: SUBMISSION })) {
      if (!item) continue;
      const name = bytesOf(parseFileUrl(item.url)).toString('latin1');
      const escaped = name.replace(/[\\\n\r]/g, (character) => ESCAPES[character] as string);
      yield Buffer.from(
        `${escaped === name ? '' : '\\'}${item.digest?.slice('sha256:'.length)}  ${escaped}\n`,
        'latin1',
      );
    }
  }
  return inChunks(lines());
}
