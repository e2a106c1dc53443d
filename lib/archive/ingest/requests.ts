import { parseRequestHead } from '../../formats/http.js';
import { requestBodyQuery, requestLookupUrl } from '../../formats/post-query.js';
import type { ArchiveRecord } from '../../formats/records/record.js';
import { surt } from '../../formats/surt.js';
import type { Item } from '../item.js';

interface Side {
  url: string;
  id: string | undefined;
  concurrent: string[];
  /** Counts the requests and responses of the file. */
  position: number;
}

/** How many records apart a request and its response may lie. */
const WINDOW = 32;

const sideOf = ({ head: { url, fields } }: ArchiveRecord, position: number): Side => ({
  url,
  id: fields.get('warc-record-id'),
  concurrent: fields.all('warc-concurrent-to'),
  position,
});

const names = (a: Side, b: Side) => b.id !== undefined && a.concurrent.includes(b.id);

function belongTogether(a: Side, b: Side): boolean {
  if (a.concurrent.length + b.concurrent.length > 0)
    return names(a, b) || names(b, a) || a.concurrent.some((id) => b.concurrent.includes(id));
  return a.url === b.url && Math.abs(a.position - b.position) === 1;
}

/** Files each response under its request's method and body. Either may come first, so responses are held back a little. */
export class RequestPairing<Held extends { item: Item }> {
  private position = 0;
  private readonly requests: (Side & { method: string; body: string })[] = [];
  private readonly responses: (Side & { held: Held; paired: boolean })[] = [];

  async addRequest(record: ArchiveRecord): Promise<void> {
    const { bytes } = record.block;
    const head = bytes.toString('latin1', 0, 4) === 'GET ' ? undefined : parseRequestHead(bytes);
    const body = head
      ? await requestBodyQuery(head.method, head.fields.get('content-type'), bytes.subarray(head.length))
      : '';
    const request = { ...sideOf(record, this.position++), method: head?.method.slice(0, 32) ?? 'GET', body };
    const response = this.responses.findLast((each) => !each.paired && belongTogether(each, request));
    if (response) this.pair(request, response);
    else if (this.requests.push(request) > WINDOW) this.requests.shift();
  }

  /** Gives back the response that has now waited long enough. */
  addResponse(record: ArchiveRecord, held: Held): Held | undefined {
    const response = { ...sideOf(record, this.position++), held, paired: false };
    const index = this.requests.findLastIndex((each) => belongTogether(each, response));
    for (const request of index < 0 ? [] : this.requests.splice(index, 1)) this.pair(request, response);
    return this.responses.push(response) > WINDOW ? this.responses.shift()?.held : undefined;
  }

  remaining(): Held[] {
    return this.responses.splice(0).map(({ held }) => held);
  }

  private pair({ method, body }: { method: string; body: string }, response: { held: Held; paired: boolean }): void {
    response.paired = true;
    const { item } = response.held;
    if (method !== 'GET')
      Object.assign(item, { method, requestBody: body, key: surt(requestLookupUrl(item.url, method, body)) });
  }
}
