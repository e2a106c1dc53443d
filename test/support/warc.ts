import { createHash, randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';

export const sha1 = (bytes: string | Buffer) => `sha1:${createHash('sha1').update(bytes).digest('hex')}`;

export function record(type: string, fields: Record<string, string | undefined>, block: string | Buffer = '') {
  const body = Buffer.from(block);
  const all = {
    'WARC-Type': type,
    'WARC-Record-ID': `<urn:uuid:${randomUUID()}>`,
    'WARC-Date': '2020-01-01T00:00:00Z',
    'Content-Length': String(body.length),
    ...fields,
  };
  const lines = Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : [`${name}: ${value}\r\n`]));
  return Buffer.concat([Buffer.from(`WARC/1.1\r\n${lines.join('')}\r\n`), body, Buffer.from('\r\n\r\n')]);
}

export interface ResponseOptions {
  date?: string;
  status?: number;
  type?: string;
  headers?: Record<string, string>;
  /** WARC fields. */
  fields?: Record<string, string | undefined>;
}

function exchange(kind: string, url: string, body: string | Buffer, options: ResponseOptions) {
  const { date = '2020-01-01T00:00:00Z', status = 200, type = 'text/html', headers, fields } = options;
  const lines = Object.entries({ ...(type && { 'Content-Type': type }), ...headers }).map(
    ([name, value]) => `${name}: ${value}\r\n`,
  );
  const block = Buffer.concat([Buffer.from(`HTTP/1.1 ${status} X\r\n${lines.join('')}\r\n`), Buffer.from(body)]);
  return record(
    kind,
    { 'WARC-Target-URI': url, 'WARC-Date': date, 'Content-Type': 'application/http; msgtype=response', ...fields },
    block,
  );
}

export const response = (url: string, body: string | Buffer, options: ResponseOptions = {}) =>
  exchange('response', url, body, { ...options, fields: { 'WARC-Payload-Digest': sha1(body), ...options.fields } });

/** A revisit of a capture whose stored payload was `body`. */
export const revisit = (url: string, body: string | Buffer, options: ResponseOptions = {}) =>
  exchange('revisit', url, '', {
    date: '2021-01-01T00:00:00Z',
    ...options,
    fields: {
      'WARC-Profile': 'http://netpreserve.org/warc/1.1/revisit/identical-payload-digest',
      'WARC-Payload-Digest': sha1(body),
      ...options.fields,
    },
  });

export const html = (title: string, body = '') => `<!doctype html><title>${title}</title><body>${body}`;

export const warcGz = (...records: Buffer[]) => Buffer.concat(records.map((each) => gzipSync(each)));
