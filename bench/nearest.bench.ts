import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timestampAt } from '../lib/replay/address.js';
import { cached } from './corpus.js';
import { percentile, report } from './measure.js';
import { get, serveFonds, stopServers, storeOf } from './replay-servers.js';

const [CAPTURES, FIRST, STEP] = [200_000, Date.UTC(2000, 0, 1), 3_600_000];

/** The seek in a very wide row, as a client sees it. */
export default async function run(): Promise<void> {
  const folder = await cached('one-url', async (into) => {
    const records = Array.from({ length: CAPTURES }, (_, index) => {
      const http = `HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\n\r\n\0${index}`;
      const date = new Date(FIRST + index * STEP).toISOString().replace('.000', '');
      return `WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: ${date}\r\nWARC-Target-URI: http://one.example/\r\nContent-Length: ${http.length}\r\n\r\n${http}\r\n\r\n`;
    });
    writeFileSync(join(into, 'one.warc'), records.join(''));
  });
  const { url } = await serveFonds(storeOf([folder]));
  const times: number[] = [];
  for (let round = 0; round < 500; round++) {
    const index = (round * 104_729) % CAPTURES;
    const start = performance.now();
    const { body } = await get(`${url}/main/${timestampAt(FIRST + (index + 0.4) * STEP)}id_/http://one.example/`);
    times.push(performance.now() - start);
    if (body.toString() !== `\0${index}`) throw new Error(`Capture ${index} was not the one served.`);
  }
  report('nearest of 200,000 captures: median', percentile(times, 0.5), 'ms', 10);
  report('nearest of 200,000 captures: 99th percentile', percentile(times, 0.99), 'ms', 10);
  stopServers();
}
