import { FondsError, messageOf } from '../errors.js';
import { BUFFER_LIMIT, MIB } from '../formats/bytes.js';
import { type Page, readPage } from '../formats/html/page.js';
import { isXmlType } from '../formats/sniff.js';
import type { ProblemLevel } from '../jobs/problems.js';
import type { Content } from './content.js';
import type { Extracted, Registry } from './registry.js';

export type ItemReport = (level: ProblemLevel, cause: string) => void;

/** The most characters of one item that are searched. */
export const TEXT_LIMIT = 2_000_000;
const TITLE_LIMIT = 500;

/** Code and styles are not prose, and would bury the pages that use them. */
const CODE = /css|javascript|ecmascript|text\/dns/;

export async function reportIfCut(content: Content, report: ItemReport): Promise<void> {
  if (!(await content.body()).whole)
    report('cut', `only the first ${BUFFER_LIMIT / MIB} MiB of ${content.item.url} were read for text and links`);
}

const extractedOf = ({ title, text }: Page): Extracted => ({ title, text: text.toString() });

async function extract(registry: Registry, content: Content, report: ItemReport): Promise<Extracted> {
  const detected = await content.detectedType();
  if (!(await content.isHtml())) {
    for (const load of registry.extractors) {
      const extracted = await (await load()).extract(content, detected);
      if (extracted?.cut) report('cut', `only some text was taken from ${content.item.url}: ${extracted.cut}`);
      if (extracted) return extracted;
    }
    if (CODE.test(content.item.mime) || (await content.isBinary())) return { text: '' };
    if (!isXmlType(detected)) {
      await reportIfCut(content, report);
      return { text: (await content.source()).replace(/\s+/g, ' ').trim() };
    }
    // Every XML element separates words, and CDATA in feeds holds HTML.
    await reportIfCut(content, report);
    return extractedOf(
      readPage(Buffer.from((await content.source()).replace(/<!\[CDATA\[|\]\]>/g, '').replaceAll('<', ' <')), false),
    );
  }
  await reportIfCut(content, report);
  return extractedOf(await content.page(false));
}

/** The title and the text of any item, on one line. A document that cannot be read is reported, and gives none. */
export async function textOf(
  registry: Registry,
  content: Content,
  report: ItemReport,
): Promise<{ title: string; text: string }> {
  const { title = '', text } = await extract(registry, content, report).catch((error): Extracted => {
    if (error instanceof FondsError && error.kind === 'unavailable') throw error;
    report('skipped', `no text was taken from ${content.item.url}: ${messageOf(error)}`);
    return { text: '' };
  });
  if (text.length > TEXT_LIMIT)
    report('cut', `only the first ${TEXT_LIMIT} characters of ${content.item.url} can be searched`);
  return {
    title: title.slice(0, TITLE_LIMIT).toWellFormed(),
    text: text.length > TEXT_LIMIT ? text.slice(0, TEXT_LIMIT).toWellFormed() : text,
  };
}
