import type { Registry } from '../archive/registry.js';

export const extractionRegistry: Partial<Registry> = {};
