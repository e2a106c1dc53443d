import type { IncomingMessage } from 'node:http';
import { messageOf } from '../errors.js';
import { streamBody } from '../formats/bytes.js';
import { Fields } from '../formats/fields.js';
import { mediaTypeOf } from '../formats/http.js';
import { decompress } from '../formats/http-body.js';
import { isHtmlType } from '../formats/sniff.js';
import { type Exchange, ReceivedBody, recordsOf } from './exchange.js';
import { echoesSecret, keptResponseHeaders, type SecretFinder } from './secrets.js';
import type { Spool } from './spool.js';

/** A capture that the collection holds in full. */
export interface EarlierCapture {
  url: string;
  date: string;
  digest?: string;
}

export interface RecordingSetting {
  spool: Spool;
  secrets: SecretFinder;
  earlierCaptures(url: string): Promise<EarlierCapture[]>;
  warn(message: string): void;
}

const SIZE_LIMIT = 4 * 2 ** 30;
/** No answer waits longer for the collection to say what it has. The body is then stored again. */
const PATIENCE = 1000;

/** One exchange on its way to the spool. A failure to record it never fails the browser's request. */
export class Recording {
  private readonly date = new Date().toISOString();
  private readonly body: ReceivedBody;
  private readonly earlier: Promise<EarlierCapture[]>;
  private fault: string | undefined;

  constructor(
    private readonly setting: RecordingSetting,
    private readonly url: URL,
    private readonly method: string,
  ) {
    this.body = new ReceivedBody(setting.spool.draft());
    this.earlier = new Promise((resolve) => {
      setTimeout(resolve, PATIENCE, []).unref();
      if (method === 'GET') setting.earlierCaptures(url.href).then(resolve, () => resolve([]));
      else resolve([]);
    });
  }

  /** Parts of bodies and endless streams cannot be replayed. */
  wants({ statusCode, headers }: IncomingMessage): boolean {
    return (
      statusCode !== 206 && statusCode !== 304 && !/event-stream|x-mixed-replace/i.test(headers['content-type'] ?? '')
    );
  }

  async add(chunk: Buffer): Promise<void> {
    if (this.body.size > SIZE_LIMIT) this.fault ??= 'it is larger than 4 GiB';
    if (!this.fault) await this.body.add(chunk).catch((error) => this.fail(error));
  }

  async finish(seen: Omit<Exchange, 'url' | 'date' | 'method' | 'body'>): Promise<void> {
    const { url, date, method, body } = this;
    if (!this.fault) await this.save({ ...seen, url, date, method, body }).catch((error) => this.fail(error));
    if (this.fault) this.setting.warn(`${url.origin}${url.pathname} was not recorded: ${this.fault}`);
  }

  discard(): Promise<void> {
    return this.body.discard().catch(() => {});
  }

  private fail(error: unknown): void {
    this.fault = messageOf(error);
  }

  private async save(exchange: Exchange): Promise<void> {
    const { spool, secrets } = this.setting;
    const { url, body, requestHeaders, responseHeaders } = exchange;
    const headers = new Fields(responseHeaders);
    // A sign-in through another site comes back with its token in the address.
    const onward = URL.parse(headers.get('location')?.replace('#', '?&') ?? '', url.href);
    if (onward && secrets.hasSecretInQuery(onward)) return;
    const isPage = isHtmlType(mediaTypeOf(headers.get('content-type')));
    const page = isPage ? await decompress(headers, await streamBody(() => body.after().stream())) : undefined;
    if (page) secrets.learn(page.bytes, url.href);

    const submission = await secrets.examine(url, new Fields(requestHeaders).get('content-type'), exchange.requestBody);
    if (submission.isSensitive) {
      // The answer to a sign-in is kept only if it is a page or a redirect: data would hold the new token.
      const answer = `${keptResponseHeaders(responseHeaders).join()}\n${page?.bytes.toString('latin1')}`;
      if ((body.size > 0 && !page?.whole) || echoesSecret(answer, submission.secrets)) return;
    }
    const { digest } = body;
    const original = body.size > 0 ? (await this.earlier).find((capture) => capture.digest === digest) : undefined;
    await spool.add(recordsOf({ ...exchange, requestBody: submission.body }, original));
  }
}
