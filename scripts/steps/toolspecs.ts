import { readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readToolspec } from '../../lib/formats/toolspec/toolspec.js';

const FOLDER = 'containers/tools/toolspecs';

/** The built-in toolspecs travel with the code, so that every host knows them without being told. */
export default async function build(): Promise<void> {
  const files = (await readdir(FOLDER)).sort();
  const specs = files.map(async (file) => readToolspec(basename(file, '.xml'), await readFile(join(FOLDER, file))));
  await writeFile('dist/assets/toolspecs.json', JSON.stringify(await Promise.all(specs)));
}
