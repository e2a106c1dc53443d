import type { Registry } from '../archive/registry.js';

export const toolsRegistry: Partial<Registry> = {};
