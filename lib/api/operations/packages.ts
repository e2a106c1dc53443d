import { validationOperations } from './validation.js';

export const packageOperations = { ...validationOperations };
