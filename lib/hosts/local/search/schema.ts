/**
 * A document's number is never reused; to change a document is to delete it and add it anew. So `columns` and
 * `deleted` only grow, and a reader that holds them in memory need only fetch what is new.
 */
export const SCHEMA = `
  CREATE TABLE documents (number INTEGER PRIMARY KEY AUTOINCREMENT, collection TEXT, id TEXT, json TEXT, UNIQUE (collection, id));
  CREATE TABLE texts (number INTEGER PRIMARY KEY, text TEXT);
  CREATE VIRTUAL TABLE words USING fts5 (title, url, text, content = '', contentless_delete = 1, tokenize = 'ascii');
  INSERT INTO words (words, rank) VALUES ('hashsize', 16777216), ('automerge', 16), ('crisismerge', 32);
  CREATE TABLE marks (mark TEXT, number INTEGER, PRIMARY KEY (mark, number)) WITHOUT ROWID;
  CREATE TABLE terms (term INTEGER PRIMARY KEY AUTOINCREMENT, field TEXT, value TEXT, UNIQUE (field, value));
  CREATE TABLE columns (name TEXT, first INTEGER, data BLOB, UNIQUE (name, first));
  CREATE TABLE deleted (position INTEGER PRIMARY KEY, number INTEGER)`;

// A row of `columns` covers one batch. For a facet it holds pairs of 32-bit integers, document and term;
// for one of these, a 64-bit float for each document from `first` on.
export const NUMBER_COLUMNS = ['time', 'bytes', 'group'] as const;
export type NumberColumn = (typeof NUMBER_COLUMNS)[number];

export const facetColumn = (field: string): string => `facet:${field}`;

export const LAST_NUMBER = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'documents'), 0)";
