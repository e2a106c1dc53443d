import type { Registry } from '../archive/registry.js';

export const replayRegistry: Partial<Registry> = {};
