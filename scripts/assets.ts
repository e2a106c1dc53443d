import { statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';

const changed = (path: string | URL) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Writes `dist/assets/NAME`, unless it is newer than both the step that makes it and the dependencies. */
export async function buildAsset(
  name: string,
  stepUrl: string,
  make: () => Promise<Uint8Array | string>,
): Promise<void> {
  const path = `dist/assets/${name}`;
  if (changed(path) <= Math.max(changed(new URL(stepUrl)), changed('package-lock.json')))
    await writeFile(path, await make());
}
