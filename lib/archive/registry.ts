import type { ByteSource } from '../formats/bytes.js';
import type { JobLink } from '../jobs/job.js';
import type { JobTypes, StepContext } from '../jobs/stage.js';
import type { Archive } from './archive.js';
import type { Collection } from './collections.js';
import type { Content } from './content.js';
import type { Input } from './sources.js';

/** What a step of any of the archive's jobs is given. */
export type JobContext<Params> = StepContext<Params> & { archive: Archive };

export interface Extracted {
  title?: string;
  text: string;
  /** Why some of the text is missing. */
  cut?: string;
}

/** Gets the text out of documents other than HTML and plain text. An error costs only that document's text. */
export interface Extractor {
  /** Undefined if the content is not of a type that it reads. */
  extract(content: Content, detectedType: string): Promise<Extracted | undefined>;
}

/** Takes in files that are not web archives. */
export interface Intake {
  /** The job that ingests the file, or undefined if the file is not of its kind. */
  claim(source: ByteSource, input: Input, collection: string): Promise<JobLink[] | undefined>;
}

/** What the archive calls in the features above it. Entry points pass it down; each part is loaded when first used. */
export interface Registry {
  jobTypes: JobTypes<{ archive: Archive }>;
  extractors: (() => Promise<Extractor>)[];
  intakes: (() => Promise<Intake>)[];
  /** Links to run after those that ingest a file into the collection. */
  afterIngest: ((collection: Collection) => JobLink[])[];
  /** Called about once a minute where Fonds runs as a service, perhaps by several processes at once. */
  chores: ((archive: Archive) => Promise<void>)[];
  /** Called, perhaps more than once, as a container is cleared from a collection, or the collection itself. */
  onPurge: ((archive: Archive, collection: string, container?: string) => Promise<void>)[];
  /** Called, perhaps more than once, as a rebuild restores the rows: for the rows that a feature keeps of its own. */
  onRebuild: ((archive: Archive) => Promise<void>)[];
}
