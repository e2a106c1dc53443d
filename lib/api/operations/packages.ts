import { fixityOperations } from './fixity.js';
import { packageIngestOperations } from './package-ingest.js';
import { packageMakingOperations } from './package-making.js';
import { packageReadingOperations } from './package-reading.js';
import { validationOperations } from './validation.js';

export const packageOperations = {
  ...packageReadingOperations,
  ...packageIngestOperations,
  ...packageMakingOperations,
  ...validationOperations,
  ...fixityOperations,
};
