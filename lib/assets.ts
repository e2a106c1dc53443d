import { fileURLToPath } from 'node:url';

/** A file made by the build. Both this source file and the bundles lie one folder below the package root. */
export const builtFile = (name: string): string => fileURLToPath(new URL(`../dist/${name}`, import.meta.url));
