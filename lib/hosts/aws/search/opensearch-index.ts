import { inBatches } from '../../../formats/streams.js';
import type { Query } from '../../../ports/query.js';
import type { SearchDocument, SearchIndex, SearchRequest, SearchResult } from '../../../ports/search-index.js';
import { backOff } from '../clients.js';
import { type Deployment, INDEX_PREFIX } from '../names.js';
import { Connection, isPassing, TRIES } from './connection.js';
import { bulkLines, documentIn, indexTemplate, keyOf, type Source, textIn } from './documents.js';
import { translate } from './queries.js';
import { type Answer, searchIndex } from './searching.js';

/** Small instances refuse a request of more than 10 MiB. */
const BULK_BYTES = 5_000_000;
/** So many are deleted by one request, which then ends before the service's load balancer gives up on it. */
const DELETE_STEP = 50_000;

const pathOf = (generation: string) => `/${INDEX_PREFIX}${generation}`;

export class OpenSearchIndex implements SearchIndex {
  private readonly connection: Connection;
  private hasTemplate = false;

  constructor(private readonly settings: Deployment['search']) {
    this.connection = new Connection(settings.url);
  }

  async upsert(generation: string, documents: readonly SearchDocument[]): Promise<void> {
    if (documents.length === 0) return;
    if (!this.hasTemplate) {
      await this.connection.send('PUT', `/_index_template/${INDEX_PREFIX}all`, indexTemplate(this.settings.shards));
      this.hasTemplate = true;
    }
    // Were both sent, the earlier of two writes to one document could be the one that is tried again.
    const latest = new Map(documents.map((document) => [`${document.collection}/${document.id}`, document]));
    let batch: string[] = [];
    let bytes = 0;
    for (const document of latest.values()) {
      const lines = bulkLines(document);
      const size = Buffer.byteLength(lines);
      if (bytes > 0 && bytes + size > BULK_BYTES) {
        await this.bulk(generation, batch);
        [batch, bytes] = [[], 0];
      }
      batch.push(lines);
      bytes += size;
    }
    await this.bulk(generation, batch);
    await this.connection.send('POST', `${pathOf(generation)}/_refresh`);
  }

  async get(generation: string, collection: string, ids: readonly string[]): Promise<SearchDocument[]> {
    const documents: SearchDocument[] = [];
    for await (const some of inBatches(new Set(ids), 200)) {
      const answer = await this.connection.send<{ docs: { _source?: Source; error?: { type: string } }[] }>(
        'POST',
        `${pathOf(generation)}/_mget`,
        { ids: some.map((id) => keyOf(collection, id)) },
      );
      for (const { _source, error } of answer?.docs ?? []) {
        if (error && error.type !== 'index_not_found_exception')
          throw new Error(`OpenSearch could not fetch a document: ${JSON.stringify(error)}`);
        if (_source) documents.push({ ...documentIn(_source), text: textIn(_source) });
      }
    }
    return documents;
  }

  async delete(generation: string, query: Query): Promise<void> {
    // A step that died may have left documents that no search sees yet.
    await this.connection.send('POST', `${pathOf(generation)}/_refresh`);
    for (let more = true; more; ) {
      const answer = await this.connection.send<{ total: number; failures: unknown[] }>(
        'POST',
        `${pathOf(generation)}/_delete_by_query`,
        { query: translate(query), max_docs: DELETE_STEP },
        { refresh: true, conflicts: 'proceed' },
      );
      if (answer?.failures[0]) throw new Error(`OpenSearch could not delete: ${JSON.stringify(answer.failures[0])}`);
      more = Boolean(answer?.total);
    }
  }

  search(generation: string, request: SearchRequest): Promise<SearchResult> {
    // Copies of a shard score a little differently, so every page of a search must come from the same ones.
    const options = { allow_partial_search_results: false, preference: 'fonds' };
    return searchIndex(
      (body) => this.connection.send<Answer>('POST', `${pathOf(generation)}/_search`, body, options),
      request,
    );
  }

  async drop(generation: string): Promise<void> {
    await this.connection.send('DELETE', pathOf(generation));
  }

  /** A bulk request succeeds even when some of its documents fail. */
  private async bulk(generation: string, documents: string[]): Promise<void> {
    for (let left = documents, tries = 1; ; tries++) {
      const answer = await this.connection.send<{ items: { index: { status: number; error?: object } }[] }>(
        'POST',
        `${pathOf(generation)}/_bulk`,
        left.join(''),
        { filter_path: 'items.*.status,items.*.error' },
      );
      if (answer?.items.length !== left.length) throw new Error('OpenSearch did not answer for every document.');
      const failures = answer.items.map(({ index }) => index).filter(({ error }) => error);
      if (failures.length === 0) return;
      const lasting = failures.find(({ status }) => !isPassing(status) || tries === 2 * TRIES);
      if (lasting) throw new Error(`OpenSearch refused a document: ${JSON.stringify(lasting.error).slice(0, 1000)}`);
      left = left.filter((_, index) => answer.items[index]?.index.error);
      await backOff(tries);
    }
  }
}
