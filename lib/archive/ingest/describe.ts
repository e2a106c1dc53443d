import { digestOf } from '../../formats/digest.js';
import { detectLanguage } from '../../formats/language.js';
import type { Content } from '../content.js';
import type { Registry } from '../registry.js';
import { type ItemReport, textOf } from '../text.js';

/** Adds to an item what only its body can tell: size, digests, type, title and language. Gives its text. */
export async function describe(registry: Registry, content: Content, report: ItemReport): Promise<string> {
  const { item, payload } = content;
  const body = await content.body();
  const fault = await content.fault();
  if (fault) report('damaged', fault);
  if (body.whole) item.size = body.bytes.length;
  item.detected = await content.detectedType();
  item.digest ??= await digestOf(payload.stored, 'sha1');
  // One digest by which the same content can be found, and closed, however it was sent or recorded.
  if (body.bytes !== payload.stored.bytes || !item.digest.startsWith('sha1:'))
    item.contentDigest = await digestOf(body, 'sha1');
  const { title, text } = await textOf(registry, content, report);
  item.title ??= title || undefined;
  item.language = detectLanguage(text) || undefined;
  return text;
}
