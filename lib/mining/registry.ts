import type { Registry } from '../archive/registry.js';

export const miningRegistry: Partial<Registry> = {};
