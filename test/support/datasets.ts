import { gunzipSync } from 'node:zlib';
import { WARCParser } from 'warcio';
import type { Client } from '../../lib/api/client.js';
import { bytesOf, readCsv } from './fonds.js';

/** Waits for a job that makes files, and gives ways to read them. */
export async function filesOf(client: Client, { id }: { id: string }) {
  const job = await client.wait(id);
  if (job.state !== 'succeeded') throw new Error(`The job ${job.state}: ${job.error}`);
  const { entries } = await client.call('listDatasetFiles', { job: id });
  const bytes = async (name = entries[0].name) => bytesOf(await client.call('datasetFile', { job: id, name }));
  return {
    job,
    entries,
    bytes,
    rows: async (dataset: string) => readCsv(await bytes(`${dataset}.csv.gz`)).rows,
    lines: async (name: string) => jsonLinesOf(gunzipSync(await bytes(name))),
  };
}

export const derive = async (client: Client, collection: string, datasets: string[], options = {}) =>
  filesOf(client, await client.call('derive', { collection, datasets, ...options }));

export const exportOf = async (client: Client, collection: string, options = {}) =>
  filesOf(client, await client.call('exportCollection', { collection, ...options }));

export const jsonLinesOf = (bytes: Buffer) =>
  bytes
    .toString()
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** The records of a WARC file as warcio reads them. */
export async function warcioRecords(bytes: Buffer) {
  const records = [];
  for await (const record of new WARCParser([bytes])) {
    const body = Buffer.from(await record.readFully(true));
    records.push({ type: record.warcType, url: record.warcTargetURI, field: (name) => record.warcHeader(name), body });
  }
  return records;
}

const padded = (start: string) => Buffer.concat([Buffer.from(start, 'latin1'), Buffer.alloc(600)]);

/** The smallest bytes that show each format. */
export const MEDIA = {
  gif: padded('GIF89a\x15\0\x10\0\0\0\0'),
  jpeg: padded('\xff\xd8\xff\xe0\0\x10JFIF\0\x01\x01\0\0\x01\0\x01\0\0\xff\xc0\0\x11\x08\0\x38\0\x46\x03'),
  mp3: padded('ID3\x03\0\0\0\0\0\0\xff\xfb\x90\x64'),
  mp4: padded('\0\0\0\x18ftypisom\0\0\x02\0isomiso2'),
  pdf: Buffer.from('%PDF-1.4\n%%EOF\n'),
};
