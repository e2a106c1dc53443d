import type { Content } from '../archive/content.js';
import { reportIfCut } from '../archive/text.js';
import { httpDateTimestamp, timestampOf } from '../formats/dates.js';
import type { Link } from '../formats/html/open-elements.js';
import type { Page } from '../formats/html/page.js';
import { detectLanguage } from '../formats/language.js';
import { isHtmlType } from '../formats/sniff.js';
import { domainOf, domainsOf, LinkResolver, pathOf } from '../formats/url.js';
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

async function readPageOf(content: Content, { withLinks, report }: RowContext): Promise<ReadPage> {
  await reportIfCut(content, report);
  return new ReadPage(content.item.url, await content.page(withLinks));
}

export const pageOf = (content: Content, context: RowContext): Promise<ReadPage> => once(content, context, readPageOf);

export const lastModifiedOf = ({ http, payload }: Content): string =>
  httpDateTimestamp(http?.fields.get('last-modified') ?? payload.http?.fields.get('last-modified'));

const SOURCE = text('source', 'The URL of the page');

export const domainFrequency: Table = {
  id: 'domain-frequency',
  title: 'Domain frequency',
  category: 'Collection',
  description: 'How many captures of pages each domain has.',
  columns: [text('domain', 'The registrable domain'), integer('count', 'Captures of pages')],
  countAbove: () => 0,
  wants: isPage,
  rows: async ({ item }, emit) => emit([domainOf(item.url)]),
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
    text('content', 'All the text of the page, title and menus included, on one line'),
  ],
  wants: isPage,
  async rows(content, emit, context) {
    const { date, url, mime } = content.item;
    const { page } = await pageOf(content, context);
    emit([
      timestampOf(date),
      lastModifiedOf(content),
      domainOf(url),
      url,
      mime,
      await content.detectedType(),
      detectLanguage(page.text),
      page.text,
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
  wants: isPage,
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
  wants: isPage,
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
  countAbove: ({ threshold }) => threshold,
  wants: isPage,
  async rows(content, emit, context) {
    const source = domainOf(content.item.url);
    const day = timestampOf(content.item.date).slice(0, 8);
    for (const target of source ? domainsOf((await pageOf(content, context)).linkTargets) : [])
      emit([day, source, target]);
  },
};
