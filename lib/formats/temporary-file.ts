import { randomUUID } from 'node:crypto';
import { mkdirSync, openSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The descriptor of a file that has no name, so that it goes when it is closed or the process dies. */
export function temporaryFile(folder = tmpdir()): number {
  mkdirSync(folder, { recursive: true });
  const path = join(folder, `fonds-${randomUUID()}`);
  const handle = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return handle;
}
