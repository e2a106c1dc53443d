import { CorruptData } from '../../formats/streams.js';
import type { XmlHandler } from '../../formats/xml.js';
import { encrypted, type Reading } from '../reading.js';
import type { Parts } from './parts.js';

const PARAGRAPHS = new Set(['p', 'h']);
const SPACES = new Set(['s', 'tab', 'tab-stop', 'line-break']);
/** Deleted text, embedded bytes, and what a note or comment has besides its words. */
const UNREAD = new Set(['tracked-changes', 'binary-data', 'note-citation', 'ruby-text', 'creator', 'sheet-name']);

/** With `only`, the text outside elements whose names match it is left out. */
function textHandler(reading: Reading, only?: RegExp): XmlHandler {
  let paragraphs = 0;
  let unread = 0;
  let wanted = only ? 0 : 1;
  const step = (name: string, by: number) => {
    if (PARAGRAPHS.has(name)) paragraphs += by;
    else if (UNREAD.has(name)) unread += by;
    else if (only?.test(name)) wanted += by;
    if (PARAGRAPHS.has(name) || SPACES.has(name) || name === 'annotation') reading.add(' ');
  };
  return {
    open: ({ name }) => step(name, 1),
    text(text) {
      if (paragraphs > 0 && unread === 0 && wanted > 0) reading.add(text);
    },
    close: ({ name }) => step(name, -1),
  };
}

async function isEncrypted(parts: Parts): Promise<boolean> {
  const { children } = await parts.tree('META-INF/manifest.xml');
  return children.some((entry) => entry.children.some(({ name }) => name === 'encryption-data'));
}

/** OpenDocument texts, spreadsheets, presentations and drawings, and those of OpenOffice.org 1. */
export async function readOpenDocument(parts: Parts): Promise<boolean> {
  await parts.readTitle('meta.xml');
  try {
    await parts.scan('content.xml', textHandler(parts.reading));
  } catch (error) {
    throw error instanceof CorruptData && (await isEncrypted(parts)) ? encrypted() : error;
  }
  if (parts.has('styles.xml')) await parts.scan('styles.xml', textHandler(parts.reading, /^(?:header|footer)(?:-|$)/));
  return true;
}
