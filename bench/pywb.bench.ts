import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pMap from 'p-map';
import { report } from './measure.js';
import {
  get,
  type IndexRow,
  indexRows,
  newFolder,
  PYWB,
  type Running,
  runFonds,
  serveFonds,
  servePywb,
  stopServers,
  storeOf,
  webData,
} from './replay-servers.js';

const FILES = ['iana', 'dupes', 'example', 'post-test', 'example-url-agnostic-orig', 'example-url-agnostic-revisit']
  .map((name) => `pywb/${name}.warc.gz`)
  .concat('pywb/example.arc')
  .map(webData);

const SCOPES = [
  'url=*.iana.org',
  'url=*.archive.org',
  'url=*.example.com',
  'url=iana.org/_css/*',
  'url=iana.org/domains&matchType=prefix',
  'url=archive.org&matchType=host',
  'url=httpbin.org&matchType=domain',
  'url=iana.org/_js/2013.1/jquery.js',
];
const REFINEMENTS = [
  '',
  'from=2014012620&to=201401262010',
  'filter=mime:html',
  'filter=!=status:200',
  'filter=~url:.*[.]css$&filter=!mime:revisit',
  'fl=urlkey,timestamp,digest',
  'collapseTime=12&fl=urlkey,timestamp',
  'limit=5&fl=urlkey,timestamp',
  'sort=reverse&limit=5&fl=urlkey,timestamp',
  'closest=20140126200900&sort=closest&limit=3&fl=timestamp',
];

/** Without the fields that say where pywb found a row. Captures of one URL in one second have no set order. */
function comparable(rows: IndexRow[]): string {
  const lines = rows.map((row) =>
    JSON.stringify(
      Object.entries(row)
        .filter(([name]) => !/^(?:source|access)/.test(name))
        .sort(),
    ),
  );
  return JSON.stringify([rows.map(({ urlkey, timestamp }) => urlkey + timestamp), lines.sort()]);
}

async function compareIndexes(fonds: Running, pywb: Running, rows: IndexRow[]): Promise<void> {
  const exact = new Set(rows.filter((row) => !('method' in row)).map(({ url }) => `url=${encodeURIComponent(url)}`));
  const queries = [...SCOPES.flatMap((scope) => REFINEMENTS.map((more) => `${scope}&${more}`)), ...exact];
  let different = 0;
  for (const query of queries) {
    const [ours, theirs] = [await indexRows(fonds, query), await indexRows(pywb, `${query}&allowFuzzy=false`)];
    if (comparable(ours) === comparable(theirs)) continue;
    if (different++ < 10) console.log(`  differs: ${query} (${ours.length} rows, and ${theirs.length} from pywb)`);
  }
  report(`CDX answers that differ from pywb's, of ${queries.length}`, different, '', 0);
}

/** pywb, configured by the manual's own text, must give the bytes that it gives from its own copy of the files. */
async function compareBackends(fonds: Running, pywb: Running, rows: IndexRow[], token: string): Promise<void> {
  const manual = /```yaml\n(.*?)```/s.exec(readFileSync('docs/replay.md', 'utf8'))?.[1] ?? '';
  const front = await servePywb(
    [],
    manual.replaceAll('127.0.0.1:8081', new URL(fonds.url).host).replaceAll('TOKEN', token),
  );
  const captures = rows.filter((row) => !('method' in row) && (row.status === '200' || row.mime === 'warc/revisit'));
  const replayed = ({ url: server }: Running, name = 'main') =>
    pMap(captures, ({ timestamp, url }) => get(`${server}/${name}/${timestamp}id_/${url}`), { concurrency: 8 });
  const own = await replayed(pywb);
  for (const [, name] of manual.matchAll(/^ {2}([\w-]+):/gm)) {
    let different = 0;
    for (const [index, { status, body }] of (await replayed(front, name)).entries()) {
      if (status === own[index]?.status && own[index]?.body.equals(body)) continue;
      if (different++ < 3)
        console.log(
          `  differs: ${name} ${captures[index]?.url} (${status}, and ${own[index]?.status} from its own copy)`,
        );
    }
    report(`pywb in front as ${name}: bodies that differ, of ${captures.length}`, different, '', 0);
  }
}

/** Not a timing: whether Fonds answers as pywb does, and serves as its backend. */
export default async function run(): Promise<void> {
  if (!PYWB) return console.log('  not run: FONDS_PEER_PYWB is not set');
  // Its own name is that of another of the files, and the two servers settle such a clash differently.
  const crawl = join(newFolder(), 'crawl-2008.warc.gz');
  copyFileSync(webData('aut/example.warc.gz'), crawl);
  const files = [...FILES, crawl];
  const home = storeOf(files);
  runFonds(home, 'ingest', '-c', 'staff', ...files);
  runFonds(home, 'user', 'set', 'pywb');
  runFonds(home, 'grant', 'set', 'pywb', 'reader', '-c', 'staff');
  const token = runFonds(home, 'token', 'create', 'pywb', '--user', 'pywb').trim();
  const [fonds, pywb] = await Promise.all([serveFonds(home), servePywb(files)]);
  const rows = [...(await indexRows(fonds, 'url=*.org')), ...(await indexRows(fonds, 'url=*.com'))];
  await compareIndexes(fonds, pywb, rows);
  await compareBackends(fonds, pywb, rows, token);
  stopServers();
}
