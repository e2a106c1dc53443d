import type { Registry } from '../archive/registry.js';

export const selectionsRegistry: Partial<Registry> = {};
