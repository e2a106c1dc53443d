import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { cached, pagesCorpus } from './corpus.js';
import { FIVE } from './main-job.bench.js';
import { compare, FONDS, report } from './measure.js';

/** One response of 2 GB, served as a page so that every reader has to face it. */
const hugeRecord = () =>
  cached('huge-record', async (folder) => {
    const chunk = Buffer.from(
      `<p>${randomBytes(750_000)
        .toString('hex')
        .replace(/(.{7})./g, '$1 ')
        .slice(0, 999_993)}</p>`,
    );
    const http = 'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n';
    function* record() {
      yield `WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2020-01-01T00:00:00Z\r\nWARC-Target-URI: http://huge.example/\r\nContent-Length: ${http.length + 2000 * chunk.length}\r\n\r\n${http}`;
      for (let count = 0; count < 2000; count++) yield chunk;
      yield '\r\n\r\n';
    }
    await pipeline(record, createGzip({ level: 1 }), createWriteStream(join(folder, 'huge.warc.gz')));
  });

/** Peak memory on growing input, and the time to start. */
export default async function run(): Promise<void> {
  const inputs = { usual: await pagesCorpus(8), tenfold: await pagesCorpus(80), huge: await hugeRecord() };
  const commands = {
    'five datasets': (out: string) => ['derive', FIVE, '--out', out],
    ingest: (home: string) => ['ingest', '--home', home, '-c', 'pages'],
  };
  for (const [name, command] of Object.entries(commands)) {
    const on = (input: string) => (folder: string) => [...FONDS, ...command(folder), input];
    const { usual, tenfold, huge } = compare(
      { usual: on(inputs.usual), tenfold: on(inputs.tenfold), huge: on(inputs.huge) },
      1,
    );
    report(`${name}: peak memory`, usual.megabytes, 'MB');
    report(
      `${name}: on ten times the input`,
      tenfold.megabytes / usual.megabytes,
      `times that, in ${tenfold.wall.toFixed(1)} s`,
      1.25,
    );
    report(`${name}: with a 2 GB record`, huge.megabytes, 'MB', 400);
  }
  report('fonds --help', compare({ help: () => [...FONDS, '--help'] }, 21).help.wall * 1000, 'ms', 150);
}
