import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { builtFile } from '../assets.js';
import { FondsError } from '../errors.js';

const folders = new Map<string, string>();

/** A folder laid out as the package is, so that the bundles find their files. With `image`, a Docker build context. */
export function codeFolder(image = ''): string {
  const known = folders.get(image);
  if (known) return known;
  if (!existsSync(builtFile('aws'))) throw new FondsError('not-found', 'The code is not built. Run: npm run build');
  const folder = mkdtempSync(join(tmpdir(), 'fonds-code-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const copy = (from: string, to: string) => cpSync(builtFile(from), join(folder, to), { recursive: true });
  copy('aws', 'dist');
  copy('assets', 'dist/assets');
  if (image) copy(`../containers/${image}`, '.');
  else if (existsSync(builtFile('web'))) copy('web', 'dist/web');
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }\n');
  folders.set(image, folder);
  return folder;
}
