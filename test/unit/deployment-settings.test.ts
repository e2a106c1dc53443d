import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { checkSettings, readSettings } from '../../lib/stacks/settings.js';
import { tempFile } from '../support/fonds.js';

const FILE = 'institutions/example.json';
const text = readFileSync(FILE, 'utf8');

it('reads a file as an editor on Windows saves it', () => {
  const saved = `\ufeff${text.replaceAll('\n', '\r\n').replace('archivist@', ' Archivist@')}`;
  expect(readSettings(tempFile('saved.json', saved))).toEqual(readSettings(FILE));
});

it('names a file that is not JSON', () => {
  expect(() => readSettings(tempFile('cut.json', text.slice(0, 30)))).toThrow(/cut.json cannot be read as JSON/);
});

const certificateArn = 'arn:aws:acm:us-east-1:111122223333:certificate/x';

it.each([
  [{ name: 'Our Library' }, /name: must be up to 24/],
  [{ name: 'laws' }, /name: must not hold aws/],
  [{ storage: { resultsDays: 30 } }, /storage: .*resultsDays/],
  [{ sourceBuckets: ['s3://crawls'] }, /sourceBuckets.0: .*without s3/],
  [{ batch: { vcpus: 4 } }, /batch.memoryGiB: is not a size/],
  [{ access: { domains: { api: 'a.example.org', content: 'example.org', certificateArn } } }, /domains.api: must not/],
])('refuses %j', (change, message) => {
  expect(() => checkSettings({ ...JSON.parse(text), ...change })).toThrow(message);
});
