import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { build, type Metafile } from 'esbuild';
import { usesQuery } from '../../lib/api/operation.js';
import { OPERATIONS } from '../../lib/api/operations.js';
import type { Route } from '../../lib/api/route.js';

const OUT = 'dist/web';

/** The notices of the libraries, fonts and map that the bundle carries. */
async function licences({ inputs }: Metafile): Promise<string> {
  const folders = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = [...new Set(folders)].sort().map(async (folder) => {
    const file = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.replace(/^.*node_modules\//, '')}\n\n${file ? await readFile(`${folder}/${file}`, 'utf8') : ''}`;
  });
  return (await Promise.all(notices)).join('\n\n');
}

/** Bundles the browser app. Its table of routes comes from the operations themselves. */
export default async function buildWebApp(): Promise<void> {
  const routes = Object.entries(OPERATIONS).map(([name, operation]): [string, Route] => [
    name,
    { method: operation.method, path: operation.path, inQuery: usesQuery(operation) },
  ]);
  await rm(OUT, { recursive: true, force: true });
  const { metafile } = await build({
    entryPoints: ['web/main.tsx', 'web/styles/app.css'],
    outdir: OUT,
    publicPath: '/app',
    entryNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    target: ['chrome123', 'firefox128', 'safari17.5'],
    minify: true,
    loader: { '.woff2': 'file', '.svg': 'file', '.json': 'file' },
    define: { ROUTES: JSON.stringify(Object.fromEntries(routes)) },
    metafile: true,
    logLevel: 'warning',
  });
  const built = Object.keys(metafile.outputs).map((path) => basename(path));
  // The page names each entry point as `/app/NAME.EXTENSION`, without its hash.
  const page = (await readFile('web/index.html', 'utf8')).replace(/\/app\/(\w+)(\.\w+)/g, (whole, name, extension) => {
    const file = built.find((each) => each.startsWith(`${name}-`) && each.endsWith(extension));
    if (!file) throw new Error(`web/index.html names ${whole}, which is not built`);
    return `/app/${file}`;
  });
  await writeFile(`${OUT}/index.html`, page);
  await writeFile(`${OUT}/licences.txt`, await licences(metafile));
}
