import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Query } from '../../../ports/query.js';
import type { SearchDocument, SearchIndex, SearchRequest, SearchResult } from '../../../ports/search-index.js';
import { Generation } from './generation.js';

export class SqliteIndex implements SearchIndex {
  private readonly opened = new Map<string, Generation>();

  constructor(
    private readonly folder: string,
    private readonly durable = true,
  ) {}

  async upsert(generation: string, documents: readonly SearchDocument[]): Promise<void> {
    if (documents.length > 0) await this.open(generation).upsert(documents);
  }

  get(generation: string, collection: string, ids: readonly string[]): Promise<SearchDocument[]> {
    return this.open(generation).get(collection, ids);
  }

  delete(generation: string, query: Query): Promise<void> {
    return this.open(generation).delete(query);
  }

  search(generation: string, request: SearchRequest): Promise<SearchResult> {
    return this.open(generation).search(request);
  }

  async drop(generation: string): Promise<void> {
    this.opened.get(generation)?.close();
    this.opened.delete(generation);
    for (const suffix of ['', '-wal', '-shm']) await rm(this.pathOf(generation) + suffix, { force: true });
  }

  close(): void {
    for (const generation of this.opened.values()) generation.close();
    this.opened.clear();
  }

  private pathOf(generation: string): string {
    return join(this.folder, `${generation}.sqlite`);
  }

  private open(name: string): Generation {
    let generation = this.opened.get(name);
    if (!generation) {
      generation = new Generation(this.pathOf(name), this.durable);
      this.opened.set(name, generation);
      // At most two are in use at a time. An older one has been dropped by another thread, and still takes up room.
      const [oldest] = this.opened;
      if (oldest && this.opened.size > 2) {
        oldest[1].close();
        this.opened.delete(oldest[0]);
      }
    }
    return generation;
  }
}
