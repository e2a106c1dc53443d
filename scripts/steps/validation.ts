import { readFile } from 'node:fs/promises';
import { type BuildOptions, build } from 'esbuild';
import { buildAsset } from '../assets.js';

/** The thread that takes checksums, in a bundle small enough to start at once, and the PDF engine. */
export default async function validationAssets(shared: BuildOptions): Promise<void> {
  await build({
    ...shared,
    entryPoints: ['lib/packages/validation/hash-worker.ts'],
    outfile: 'dist/assets/hash-worker.mjs',
  });
  await buildAsset('pdfium.wasm', import.meta.url, () =>
    readFile(new URL(import.meta.resolve('@hyzyla/pdfium/pdfium.wasm'))),
  );
}
