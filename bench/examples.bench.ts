import { hash, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { warcRecord } from '../lib/formats/records/writer.js';
import { cached } from './corpus.js';
import { compare, FONDS, measure, report, scratch } from './measure.js';

const CONTAINERS = 10_000;

const capture = (url: string, type: string, body: string) =>
  warcRecord({ type: 'response', url }, Buffer.from(`HTTP/1.1 200 OK\r\nContent-Type: ${type}\r\n\r\n${body}`));

function container(number: number, extra: Buffer[] = []): Buffer {
  const site = `http://site-${number}.example`;
  const pages = [1, 2, 3].map((page) =>
    capture(`${site}/${page}`, 'text/html', `<title>Page</title><a href="/${page + 1}">next</a>`),
  );
  return Buffer.concat([
    capture(`${site}/robots.txt`, 'text/plain', 'User-agent: *'),
    capture(`${site}/a.css`, 'text/css', 'a{}'),
    ...pages,
    ...extra,
  ]);
}

/** Only one container has JSON. It comes last by name, and within the last thousandth by id, the order of planning. */
const store = () =>
  cached('ten-thousand', async (folder) => {
    const files = join(folder, 'files');
    mkdirSync(files);
    for (let number = 1; number < CONTAINERS; number++)
      writeFileSync(join(files, `${number}.warc.gz`), container(number));
    let last: Buffer;
    do
      last = container(0, [
        capture('http://rare.example/data', 'application/json', `"${randomBytes(4).toString('hex')}"`),
      ]);
    while (!hash('sha256', last).startsWith('fff'));
    writeFileSync(join(files, 'last.warc.gz'), last);
    measure([...FONDS, 'ingest', '--home', join(folder, 'home'), '-c', 'many', files]);
    rmSync(files, { recursive: true });
  });

/** Whole commands, from their start to the saved files. */
export default async function run(): Promise<void> {
  const home = join(await store(), 'home');
  const example = (ids: string) => () => [
    ...FONDS,
    'derive',
    ids,
    '--example',
    '--home',
    home,
    '-c',
    'many',
    '--out',
    join(scratch, ids),
  ];
  for (const [ids, { wall }] of Object.entries(compare({ 'text-files': example('text-files'), all: example('all') }))) {
    const { rows } = JSON.parse(readFileSync(join(scratch, ids, 'json-file-information.manifest.json'), 'utf8'));
    if (rows !== 1) throw new Error(`The example of ${ids} lacks the one JSON file.`);
    report(`example of ${ids} on ${CONTAINERS} containers`, wall, 's', 2);
  }
}
