import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { Client, errors } from '@opensearch-project/opensearch';
import { AwsSigv4Signer } from '@opensearch-project/opensearch/aws-v3';
import { FondsError } from '../../../errors.js';
import { backOff } from '../clients.js';

export const TRIES = 8;

/** The domain is busy, or a node of it is being replaced. */
export const isPassing = (status: number): boolean => status === 429 || (status >= 502 && status <= 504);

/** Signed requests to the domain. All that Fonds sends can safely be sent again. */
export class Connection {
  private readonly client: Client;

  constructor(node: string) {
    const signer = AwsSigv4Signer({
      region: process.env.AWS_REGION as string,
      service: 'es',
      getCredentials: defaultProvider(),
    });
    this.client = new Client({ ...signer, node, maxRetries: 0, requestTimeout: 120_000 });
  }

  /** A body that is text is sent as JSON lines. Undefined if the index does not exist. */
  async send<T>(method: string, path: string, body?: object | string, querystring = {}): Promise<T | undefined> {
    const payload = typeof body === 'string' ? { bulkBody: body } : { body };
    for (let tries = 1; ; tries++) {
      try {
        return (await this.client.transport.request({ method, path, querystring, ...payload } as never)).body as T;
      } catch (error) {
        if (error instanceof errors.ResponseError) {
          const answer = JSON.stringify(error.body);
          if (error.statusCode === 404 && answer.includes('index_not_found_exception')) return undefined;
          if (/too_many_(?:nested_)?clauses|maxClauseCount/.test(answer))
            throw new FondsError('invalid', 'The query is too broad. Use a longer prefix or fewer terms.', 'q');
          if (!isPassing(error.statusCode) || tries === TRIES)
            throw new Error(`OpenSearch answered ${error.statusCode} to ${method} ${path}: ${answer.slice(0, 1000)}`);
        } else if (!(error instanceof errors.ConnectionError) || tries === TRIES / 2) throw error;
        await backOff(tries);
      }
    }
  }
}
