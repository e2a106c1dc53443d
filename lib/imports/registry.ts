import type { Registry } from '../archive/registry.js';

export const importsRegistry: Partial<Registry> = {};
