import { chmod, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { type BuildOptions, build } from 'esbuild';

const { dependencies, optionalDependencies } = JSON.parse(await readFile('package.json', 'utf8'));

/** Bundled libraries load several times faster. Those in `dependencies` have native code or files of their own, and stay outside. */
const shared: BuildOptions = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  // zod is a dependency only for the library's types.
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => name !== 'zod'),
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  // Top-level constants of a bundle become variables, which the engine cannot fold; this inlines them.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  logLevel: 'warning',
};

await mkdir('dist/assets', { recursive: true });
for (const name of await readdir('dist')) if (name.endsWith('.js')) await rm(`dist/${name}`);
// The worker is built apart, since what the two share would be cut into many more, and slower, small files.
const entryPoints = { main: ['bin/fonds.ts', 'bin/library.ts'], worker: ['bin/worker.ts'] };
for (const [name, files] of Object.entries(entryPoints)) {
  await build({ ...shared, entryPoints: files, outdir: 'dist', splitting: true, chunkNames: `${name}-[hash]` });
}
await chmod('dist/fonds.js', 0o755);

// Each file of scripts/steps makes something more that the product needs at run time.
for (const name of (await readdir('scripts/steps')).sort()) await (await import(`./steps/${name}`)).default(shared);
