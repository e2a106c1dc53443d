import type { Registry } from '../archive/registry.js';

export const extractionRegistry: Partial<Registry> = {
  extractors: [() => import('./extractor.js').then(({ documentExtractor }) => documentExtractor)],
};
