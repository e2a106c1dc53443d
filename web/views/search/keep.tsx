import type { Collection } from '../collection.js';
import type { Question } from './question.js';

export function Keep(_: { collection: Collection; question: Question; picked: string[]; hasFiles?: boolean }) {
  return null;
}
