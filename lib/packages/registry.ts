import type { Registry } from '../archive/registry.js';

export const packagesRegistry: Partial<Registry> = {};
