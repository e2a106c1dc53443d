import { timestampOf } from '../formats/dates.js';
import { surt, surtHost } from '../formats/surt.js';
import { LinkResolver } from '../formats/url.js';
import { integer, type RowSource, type Table, text } from './dataset.js';
import type { Scratch } from './row-writer.js';
import { ascending, BOUNDS, type Bounds, descending, folded, fromAscending, Sorter } from './sorter.js';
import { outlineOf } from './wat.js';

// Ids are ranks, and so known only when all URLs are counted; there may be more of those than fit in memory. So the
// pages are taken in blocks, each URL gets a number within its block, and only those numbers go through the sorts.

const LINK_PATHS = new Set(['A@/href', 'AREA@/href', 'FORM@/action']);

/** A row holds a timestamp, then the page's URL and its distinct targets, with spaces between. */
const urlsOf = ([, urls = '']: string[]) => urls.split(' ');
const withoutBlanks = (url: string) => url.replace(/[\0- ]/g, encodeURIComponent);

/** Numbers the URLs of each page the same way each time that the rows are read. */
class Numbering {
  block = 0;
  numbers = new Map<string, number>();
  private characters = 0;

  constructor(private readonly bounds: Bounds) {}

  get isFull(): boolean {
    return this.numbers.size >= this.bounds.lines || this.characters >= this.bounds.characters;
  }

  numberOf(url: string): number {
    let number = this.numbers.get(url);
    if (number === undefined) {
      number = this.numbers.size;
      // A slice would keep its whole batch of rows in memory.
      this.numbers.set(Buffer.from(url).toString(), number);
      this.characters += url.length;
    }
    return number;
  }

  nextBlock(): void {
    this.block++;
    [this.numbers, this.characters] = [new Map(), 0];
  }
}

/** Lines of `host, SURT, then "mentions block:number URL"`. */
async function listUrls(rows: RowSource, scratch: Scratch, bounds: Bounds): Promise<Sorter> {
  const listed = new Sorter(scratch, bounds);
  const numbering = new Numbering(bounds);
  let mentions: number[] = [];
  async function endBlock() {
    for (const [url, number] of numbering.numbers) {
      const key = surt(url);
      listed.add(`${surtHost(key)}\t${key}\t${mentions[number]} ${ascending(numbering.block)}:${number} ${url}`);
    }
    numbering.nextBlock();
    mentions = [];
    await listed.drain();
  }
  for await (const batch of rows()) {
    for (const row of batch) {
      if (numbering.isFull) await endBlock();
      for (const url of urlsOf(row)) {
        const number = numbering.numberOf(url);
        mentions[number] = (mentions[number] ?? 0) + 1;
      }
    }
  }
  await endBlock();
  return listed;
}

interface Node {
  mentions: number;
  url: string;
  places: string;
}

function addSpelling(spelling: string, node: Node | undefined): Node {
  const [mentions, place = '', url = ''] = spelling.split(' ');
  if (!node) return { mentions: Number(mentions), url, places: place };
  const isShorter = url.length < node.url.length || (url.length === node.url.length && url < node.url);
  return {
    mentions: node.mentions + Number(mentions),
    url: isShorter ? url : node.url,
    places: `${node.places} ${place}`,
  };
}

/** A line for each SURT, in the order of ids: by its host's mentions, its host, its own mentions and itself. */
async function rankUrls(listed: Sorter, scratch: Scratch, bounds: Bounds): Promise<Sorter> {
  const ranked = new Sorter(scratch, bounds);
  // A host's URLs wait for its total, and a large site's may not fit in memory.
  let site = { host: '', total: 0, urls: new Sorter(scratch, bounds) };
  async function endSite() {
    const rank = `${descending(site.total)}\t${site.host}\t`;
    for await (const lines of site.urls.sorted()) {
      for (const line of lines) ranked.add(rank + line);
      await ranked.drain();
    }
  }
  for await (const nodes of folded(listed.sorted(), addSpelling)) {
    for (const [name, { mentions, url, places }] of nodes) {
      const [host = '', key] = name.split('\t');
      if (host !== site.host) {
        await endSite();
        site = { host, total: 0, urls: new Sorter(scratch, bounds) };
      }
      site.total += mentions;
      site.urls.add(`${descending(mentions)}\t${key}\t${url}\t${places}`);
    }
    await site.urls.drain();
  }
  await endSite();
  return ranked;
}

/** The ids of each block's URLs, by their numbers. */
const idsByBlock = (places: Sorter) =>
  folded<number[]>(places.sorted(), (entry, ids = []) => {
    const [number, id] = entry.split(' ');
    ids[Number(number)] = Number(id);
    return ids;
  });

/** Lines of `id, timestamp, then the ids of the targets`. */
async function translate(rows: RowSource, places: Sorter, scratch: Scratch, bounds: Bounds): Promise<Sorter> {
  async function* blocks() {
    for await (const batch of idsByBlock(places)) for (const [, ids] of batch) yield ids;
  }
  const captures = new Sorter(scratch, bounds);
  const numbering = new Numbering(bounds);
  const source = blocks();
  let ids = (await source.next()).value ?? [];
  for await (const batch of rows()) {
    for (const row of batch) {
      if (numbering.isFull) {
        numbering.nextBlock();
        ids = (await source.next()).value ?? [];
      }
      const [own = 0, ...targets] = urlsOf(row).map((url) => ids[numbering.numberOf(url)] as number);
      captures.add(`${ascending(own)}\t${row[0]}\t${targets.join(' ')}`);
    }
    await captures.drain();
  }
  return captures;
}

export function lgaFiles(rows: RowSource, scratch: Scratch, bounds = BOUNDS) {
  const places = new Sorter(scratch, bounds);
  async function* map(tally: { rows: number }) {
    const ranked = await rankUrls(await listUrls(rows, scratch, bounds), scratch, bounds);
    for await (const lines of ranked.sorted()) {
      const entries = lines.map((line) => {
        const [, , , key, url, found = ''] = line.split('\t');
        const id = tally.rows++;
        for (const place of found.split(' ')) places.add(`${place.replace(':', '\t')} ${id}`);
        return `${JSON.stringify({ surt_url: key, url, id })}\n`;
      });
      await places.drain();
      yield entries.join('');
    }
  }
  async function* graph(tally: { rows: number }) {
    const captures = await translate(rows, places, scratch, bounds);
    for await (const batch of folded<string>(captures.sorted(), (ids, more) => (more ? `${more} ${ids}` : ids))) {
      tally.rows += batch.length;
      const entries = batch.map(([capture, targets]) => {
        const [id = '', timestamp] = capture.split('\t');
        const outlinks = [...new Set(targets.split(' ').map(Number))].sort((a, b) => a - b);
        return `${JSON.stringify({ id: fromAscending(id), timestamp, outlink_ids: outlinks })}\n`;
      });
      yield entries.join('');
    }
  }
  return [
    { name: 'id.map.gz', type: 'application/gzip', text: map },
    { name: 'id.graph.gz', type: 'application/gzip', text: graph },
  ];
}

export const lga: Table = {
  id: 'lga',
  title: 'Longitudinal graph (LGA)',
  category: 'Network',
  description: 'JSON lines: `id.map.gz` numbers every URL, and `id.graph.gz` has the links of each capture of a page.',
  columns: [
    integer('id', 'The number of a URL, from 0, with the most mentioned hosts first'),
    text('surt_url', 'In the map: the canonical form of the URL'),
    text('url', 'In the map: its shortest spelling'),
    text('timestamp', 'In the graph: when the page was captured'),
    text('outlink_ids', 'In the graph: a list of the ids that it links to, ascending'),
  ],
  wants: ({ status, mime }) => status === 200 && mime === 'text/html',
  async rows(content, emit, context) {
    const { url, date } = content.item;
    const { Head, Links } = await outlineOf(content, context);
    const resolver = new LinkResolver(url, Head.Base);
    const targets = new Set<string>();
    for (const link of Links) {
      const target = LINK_PATHS.has(link.path) ? resolver.resolve(link.url) : '';
      const hash = target.indexOf('#');
      if (/^(?:https?|ftp):/.test(target)) targets.add(hash < 0 ? target : target.slice(0, hash));
    }
    if (targets.size > 0) emit([timestampOf(date), Buffer.from([withoutBlanks(url), ...targets].join(' '))]);
  },
  files: lgaFiles,
};
