import { buffer } from 'node:stream/consumers';
import { type ByteSource, MIB, NO_BYTES, sliceStream } from '../bytes.js';
import { CorruptData } from '../streams.js';
import { zipEntries } from '../zip.js';
import { matchesSignature } from './signature.js';
import type { ContainerSignature } from './signature-files.js';

/** How much of an inner file is matched. */
const INNER_LIMIT = MIB;
/** An OLE2 file is read whole. */
const OLE2_LIMIT = 128 * MIB;

type InnerFiles = Map<string, () => Promise<Buffer>>;

async function filesOfZip(source: ByteSource, wanted: Set<string>): Promise<InnerFiles> {
  const files: InnerFiles = new Map();
  const folders = [...wanted].filter((path) => path.endsWith('/'));
  for await (const entry of zipEntries(source)) {
    if (wanted.has(entry.name)) files.set(entry.name, () => buffer(sliceStream(entry.stream(), 0, INNER_LIMIT)));
    // A folder need not have an entry of its own.
    for (const folder of folders) if (entry.name.startsWith(folder)) files.set(folder, async () => NO_BYTES);
  }
  return files;
}

async function filesOfOle2(source: ByteSource): Promise<InnerFiles> {
  if (source.size > OLE2_LIMIT) return new Map();
  const [{ default: cfb }, bytes] = await Promise.all([import('cfb'), source.read(0, source.size)]);
  try {
    const { FullPaths, FileIndex } = cfb.parse(bytes);
    return new Map(
      FullPaths.map((path, index) => [
        // Signatures leave out the root, and the control character that begins the names of system streams.
        path.slice(path.indexOf('/') + 1).replace(/\p{Cc}|\/$/gu, ''),
        async () => Buffer.from((FileIndex[index]?.content ?? NO_BYTES).slice(0, INNER_LIMIT)),
      ]),
    );
  } catch (error) {
    throw new CorruptData((error as Error).message);
  }
}

/** The PUIDs of the signatures that a ZIP or OLE2 file matches. One that cannot be opened matches none. */
export async function matchContainer(
  source: ByteSource,
  type: string,
  all: readonly ContainerSignature[],
): Promise<string[]> {
  const signatures = all.filter((signature) => signature.type === type);
  const matched = new Set<string>();
  try {
    const wanted = new Set(signatures.flatMap(({ files }) => files.map(({ path }) => path)));
    const inner = await (type === 'ZIP' ? filesOfZip(source, wanted) : filesOfOle2(source));
    const contents = new Map<string, string>();
    for (const { puid, files } of signatures.filter((each) => each.files.every(({ path }) => inner.has(path)))) {
      for (const { path, signatures: tests } of files)
        if (tests.length > 0 && !contents.has(path))
          contents.set(path, (await inner.get(path)?.())?.toString('latin1') ?? '');
      const passes = files.every(
        ({ path, signatures: tests }) =>
          tests.length === 0 || tests.some((test) => matchesSignature(test, contents.get(path) ?? '')),
      );
      if (passes) matched.add(puid);
    }
  } catch (error) {
    if (!(error instanceof CorruptData)) throw error;
  }
  return [...matched];
}
