import type { Content } from '../archive/content.js';
import { reportIfCut } from '../archive/text.js';
import { NO_BYTES } from '../formats/bytes.js';
import { toUtf8 } from '../formats/charset.js';
import { httpDateTimestamp, timestampOf } from '../formats/dates.js';
import type { Link } from '../formats/html/open-elements.js';
import { type Page, readPage } from '../formats/html/page.js';
import { detectLanguage } from '../formats/language.js';
import { isHtmlType } from '../formats/sniff.js';
import { domainOf, domainsOf, hostOf, LinkResolver, pathOf } from '../formats/url.js';
import {
  CRAWL_DATE,
  DETECTED_TYPE,
  integer,
  LAST_MODIFIED,
  once,
  type RowContext,
  SERVED_TYPE,
  type Table,
  type Traits,
  text,
} from './dataset.js';

export function isPage({ status, mime, url }: Traits): boolean {
  if (status !== 200) return false;
  const path = pathOf(url).toLowerCase();
  return !path.endsWith('/robots.txt') && (isHtmlType(mime) || path.endsWith('.html') || path.endsWith('.htm'));
}

/** A page with its links made absolute, shared by the datasets of one pass. */
class ReadPage {
  private resolver: LinkResolver | undefined;
  private targets: string[] | undefined;

  constructor(
    private readonly url: string,
    readonly page: Page,
  ) {}

  resolve({ reference }: Link): string {
    this.resolver ??= new LinkResolver(this.url, this.page.base);
    return this.resolver.resolve(reference);
  }

  /** In the order of `page.links`; empty where a link is no URL. */
  get linkTargets(): string[] {
    this.targets ??= this.page.links.map((link) => this.resolve(link));
    return this.targets;
  }
}

async function readHtmlOf(content: Content, context: RowContext): Promise<Buffer> {
  const { pageLimit } = context.options;
  const { bytes, whole } = await content.body();
  if (pageLimit && bytes.length > pageLimit)
    context.report('cut', `only the first ${pageLimit} bytes of ${content.item.url} were read for text and links`);
  else if (!whole) await once(content, context, noteCut);
  return (await content.isBinary()) ? NO_BYTES : toUtf8(bytes.subarray(0, pageLimit), await content.encoding());
}

/** Says, once for an item, that its body is too large to be read whole. */
export const noteCut = (content: Content, { report }: RowContext): Promise<void> => reportIfCut(content, report);

/** As much of a page as is read, in UTF-8. */
export const htmlOf = (content: Content, context: RowContext): Promise<Buffer> => once(content, context, readHtmlOf);

async function readPageOf(content: Content, context: RowContext): Promise<ReadPage> {
  const { withLinks, options } = context;
  if (options.pageLimit) return new ReadPage(content.item.url, readPage(await htmlOf(content, context), withLinks));
  await once(content, context, noteCut);
  return new ReadPage(content.item.url, await content.page(withLinks));
}

export const pageOf = (content: Content, context: RowContext): Promise<ReadPage> => once(content, context, readPageOf);

export const lastModifiedOf = ({ http, payload }: Content): string =>
  httpDateTimestamp(http?.fields.get('last-modified') ?? payload.http?.fields.get('last-modified'));

async function textOfPage(content: Content, context: RowContext): Promise<Buffer> {
  const { elements, mainText } = context.options;
  if (!elements && !mainText) return (await pageOf(content, context)).page.text;
  const { chosenText } = await import('../formats/html/chosen-text.js');
  return chosenText(await htmlOf(content, context), { elements, mainText });
}

const siteOf = (url: string, { options }: RowContext): string =>
  options.groupBy === 'host' ? hostOf(url) : domainOf(url);

const OF_PAGES = { wants: isPage, telltale: 'page.html' };
const SOURCE = text('source', 'The URL of the page');

export const domainFrequency: Table = {
  id: 'domain-frequency',
  title: 'Domain frequency',
  category: 'Collection',
  description: 'How many captures of pages each domain has.',
  columns: [text('domain', 'The registrable domain, or the host'), integer('count', 'Captures of pages')],
  countAbove: () => 0,
  chart: { kind: 'bars' },
  ...OF_PAGES,
  rows: async ({ item }, emit, context) => emit([siteOf(item.url, context)]),
};

export const webPages: Table = {
  id: 'web-pages',
  title: 'Plain text of web pages',
  category: 'Text',
  description: 'The text of each capture of a page, with its language.',
  columns: [
    CRAWL_DATE,
    LAST_MODIFIED,
    text('domain', 'The registrable domain'),
    text('url', 'The URL of the page'),
    SERVED_TYPE,
    DETECTED_TYPE,
    text('language', 'The ISO 639-1 code of the language detected; empty if there is no text'),
    text('content', 'The text on one line: by default all of it, title and menus included'),
  ],
  ...OF_PAGES,
  async rows(content, emit, context) {
    const { date, url, mime } = content.item;
    const words = await textOfPage(content, context);
    emit([
      timestampOf(date),
      lastModifiedOf(content),
      domainOf(url),
      url,
      mime,
      await content.detectedType(),
      detectLanguage(words),
      words,
    ]);
  },
};

export const webGraph: Table = {
  id: 'web-graph',
  title: 'Web graph',
  category: 'Network',
  description: 'Every link of every page, with its text.',
  columns: [
    CRAWL_DATE,
    SOURCE,
    text('target', 'The absolute URL that the link leads to'),
    text('anchor_text', 'The text of the link'),
  ],
  usesLinks: true,
  chart: { kind: 'network', source: 1, target: 2 },
  ...OF_PAGES,
  async rows(content, emit, context) {
    const { page, linkTargets } = await pageOf(content, context);
    const date = timestampOf(content.item.date);
    linkTargets.forEach((target, index) => {
      if (target) emit([date, content.item.url, target, page.links[index]?.text ?? '']);
    });
  },
};

export const imageGraph: Table = {
  id: 'image-graph',
  title: 'Image graph',
  category: 'Network',
  description: 'Every image of every page, with its alternative text.',
  columns: [CRAWL_DATE, SOURCE, text('url', 'The absolute URL of the image'), text('alt_text', 'The alternative text')],
  usesLinks: true,
  chart: { kind: 'network', source: 1, target: 2 },
  ...OF_PAGES,
  async rows(content, emit, context) {
    const read = await pageOf(content, context);
    const date = timestampOf(content.item.date);
    for (const image of read.page.images) {
      const target = image.reference.trim() && read.resolve(image);
      if (target) emit([date, content.item.url, target, image.text]);
    }
  },
};

export const domainGraph: Table = {
  id: 'domain-graph',
  title: 'Domain graph',
  category: 'Network',
  description:
    'For each day, how many pages of one domain link to another. Pairs at or below the threshold (5) are left out.',
  columns: [
    text('crawl_date', 'The day of capture: YYYYMMDD, in UTC'),
    text('source', 'The domain of the pages'),
    text('target', 'The domain that they link to'),
    integer('count', 'Captures of pages with at least one such link'),
  ],
  usesLinks: true,
  chart: { kind: 'network', source: 1, target: 2, weight: 3 },
  countAbove: ({ threshold }) => threshold,
  ...OF_PAGES,
  async rows(content, emit, context) {
    const source = siteOf(content.item.url, context);
    if (!source) return;
    const day = timestampOf(content.item.date).slice(0, 8);
    const { linkTargets } = await pageOf(content, context);
    const targets = context.options.groupBy === 'host' ? new Set(linkTargets.map(hostOf)) : domainsOf(linkTargets);
    for (const target of targets) if (target) emit([day, source, target]);
  },
};

export const PAGE_DATASETS = [domainFrequency, webPages, webGraph, imageGraph, domainGraph];
