import { referenceOperations } from './reference.js';

export const toolOperations = { ...referenceOperations };
