import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { tempFile, tempFolder } from '../support/fonds.js';

it("runs the manual's example as a program of its own, which then exits", async () => {
  const folder = tempFolder();
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(resolve('.'), join(folder, 'node_modules/fonds'), 'junction');
  tempFile('crawl.warc.gz', readFileSync('examples/crawl/harbour-2004.warc'), folder);
  const [, example] = /```ts\n(.*?)```/s.exec(readFileSync('docs/api.md', 'utf8'));
  const program = tempFile('program.mjs', `${example}console.log(total);`, folder);
  expect((await promisify(execFile)(process.execPath, [program], { cwd: folder })).stdout).toBe('6\n');
});
