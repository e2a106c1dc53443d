import { inCollection } from '../addresses.js';

/** A lasting address for the replay of a capture. That on the content origin may hold a grant, which runs out. */
export const replayAddress = ({ collection, url, date }: { collection: string; url: string; date: string }): string =>
  inCollection(collection, ['replay'], { url, at: date });
