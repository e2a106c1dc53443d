import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { httpClient } from '../../lib/api/http-client.js';
import { tempFolder } from '../support/fonds.js';

it('shows the main job, and ends by serving the example crawl and package', async () => {
  const tour = spawn(process.execPath, ['--import', 'tsx', 'examples/tour.ts'], {
    env: { ...process.env, FONDS_EXAMPLE_OUT: tempFolder() },
  });
  const closed = once(tour, 'close');
  onTestFinished(async () => void (await (tour.kill() && closed)));
  let output = '';
  for (const stream of [tour.stdout, tour.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk;
    });
  }
  await expect.poll(() => output, { timeout: 100_000 }).toMatch(/Fonds is at \S+\n/);
  for (const text of ['Added 31 items', 'Logbooks of the lighthouse', 'web-graph.csv.gz', 'harbour.example,15'])
    expect(output).toContain(text);
  const url = /Fonds is at (\S+)/.exec(output)[1];
  expect((await fetch(url)).headers.get('content-type')).toContain('text/html');
  const { facets } = await httpClient(url).call('search', { collection: 'harbour', facet: ['kind'] });
  expect(facets.kind.map(({ value }) => value).sort()).toEqual(['capture', 'file', 'revisit']);
});
