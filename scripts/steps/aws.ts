import { readdir, rm } from 'node:fs/promises';
import { type BuildOptions, build } from 'esbuild';

/** The code of the functions and containers, and the constructs that deploy it. */
export default async function buildAws(shared: BuildOptions): Promise<void> {
  await rm('dist/aws', { recursive: true, force: true });
  const functions = (await readdir('functions')).map((name) => `functions/${name}`);
  await Promise.all([
    build({
      ...shared,
      entryPoints: [...functions, 'bin/task.ts'],
      entryNames: '[name]',
      outdir: 'dist/aws',
      splitting: true,
      target: 'node24',
    }),
    build({
      ...shared,
      entryPoints: ['bin/cdk.ts'],
      outdir: 'dist',
      external: ['aws-cdk-lib', 'constructs', 'cdk-nag'],
    }),
  ]);
}
