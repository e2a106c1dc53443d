import { type Command, InvalidArgumentError, Option } from 'commander';
import { type Client, entriesOf } from '../api/client.js';
import type { OpenArchive } from '../api/direct-client.js';
import type { Job } from '../api/operations/jobs.js';
import { FondsError } from '../errors.js';
import type { Problem } from '../jobs/problems.js';
import { ProgressBar } from './progress.js';
import { count, facts, print, printJson, table, tell } from './terminal.js';

export const EXIT = { done: 0, failed: 1, usage: 2, damaged: 3 } as const;

export interface GlobalOptions {
  home?: string;
  workers?: number;
  json?: boolean;
  endpoint?: string;
}

export interface OpenOptions extends Pick<GlobalOptions, 'home' | 'workers'> {
  /** The store is thrown away afterwards. */
  temporary?: boolean;
  /** The type of a job that is about to run, so that its threads can start loading now. */
  warm?: string;
}

/** The entry point chooses the host. */
export type OpenHome = (options: OpenOptions) => Promise<OpenArchive>;

/** What one run of a command works with. */
export class Session {
  exitCode: number = EXIT.done;
  private readonly closers: (() => Promise<unknown>)[] = [];
  private connection: Promise<Client> | undefined;

  constructor(
    private readonly program: Command,
    private readonly openHome: OpenHome,
  ) {}

  get options(): GlobalOptions {
    return this.program.opts();
  }

  /** The server named by `--endpoint`, or else the store in `--home`. Pass `warm` if the command runs a job. */
  client(warm?: string): Promise<Client> {
    const { endpoint } = this.options;
    this.connection ??= endpoint
      ? import('../api/http-client.js').then(({ httpClient }) => httpClient(endpoint, process.env.FONDS_TOKEN?.trim()))
      : this.localClient({ warm });
    return this.connection;
  }

  async localClient(options: OpenOptions): Promise<Client> {
    const opened = await this.openHome({ ...this.options, ...options });
    const client = (await import('../api/direct-client.js')).directClient(opened);
    this.atEnd(() => client.close());
    // What a command has left half done is safe in any case; this only removes its temporary files.
    process.once('SIGINT', () => this.close().finally(() => process.exit(130)));
    return client;
  }

  /** For a command that cannot work through a server. */
  async archive(): Promise<OpenArchive> {
    if (this.options.endpoint) this.usage('this command works on a local store, not through --endpoint');
    const opened = await this.openHome(this.options);
    this.atEnd(() => opened.close());
    return opened;
  }

  /** Later ones run first. */
  atEnd(close: () => Promise<unknown>): void {
    this.closers.unshift(close);
  }

  async close(): Promise<void> {
    for (const close of this.closers.splice(0)) await close();
  }

  usage(message: string): never {
    return this.program.error(`error: ${message}`, { exitCode: EXIT.usage });
  }

  /** Prints a result as JSON, or as `text` gives it. */
  show<T extends object>(value: T, text: (value: T) => string = facts): Promise<void> {
    return this.options.json ? printJson(value) : print(text(value));
  }

  /** Prints a list as a JSON array, or as a table of what `row` gives. */
  async list<T>(
    entries: AsyncIterable<T> | T[],
    row: (entry: T) => Record<string, unknown>,
    whenEmpty: string,
  ): Promise<void> {
    const all: T[] = [];
    for await (const entry of entries) all.push(entry);
    if (this.options.json) return printJson(all);
    return all.length > 0 ? print(table(all.map(row))) : tell(whenEmpty);
  }

  /** Tells of a problem, and lets it show in the exit code. */
  report({ level, file, offset, cause }: Problem): void {
    tell(
      `${level === 'failed' ? 'refused' : level}: ${file}${offset === undefined ? '' : ` at byte ${offset}`}: ${cause}`,
    );
    if (level === 'failed') this.exitCode = EXIT.failed;
    else if (level === 'damaged' && this.exitCode === EXIT.done) this.exitCode = EXIT.damaged;
  }

  /**
   * Waits for a job with a progress bar, and tells of its problems. Throws unless it succeeds.
   * A job that is not `kept` cannot be asked about later, so all of its problems are told.
   */
  async finish(client: Client, id: string, kept = true): Promise<Job> {
    const bar = new ProgressBar();
    const job = await client
      .wait(id, ({ state, position, stages, stage, progress, waiting }) => {
        if (state === 'queued' || waiting) bar.show(waiting ?? `waiting, number ${position} in the queue`);
        else bar.show(stages[stage] ?? 'finishing', progress?.done, progress?.total);
      })
      .finally(() => bar.clear());
    const shown = kept
      ? job.problems.filter(({ level }, index) => index < 10 || level === 'failed' || level === 'damaged')
      : [];
    for (const problem of shown) this.report(problem);
    if (!kept) for await (const problem of entriesOf(client, 'jobProblems', { job: id })) this.report(problem);
    const more = Object.values(job.problemCounts).reduce((sum, each) => sum + each, -shown.length);
    if (kept && more > 0) tell(`${count(more, 'more problem')}; see them all with: fonds job problems ${job.id}`);
    if (job.state !== 'succeeded') throw new FondsError('conflict', job.error ?? `The job was ${job.state}.`);
    return job;
  }
}

export const collectionOption = (mandatory = true): Option =>
  new Option('-c, --collection <name>', 'the collection or sub-collection').makeOptionMandatory(mandatory);

export const restrictedOption = (): Option => new Option('--restricted', 'take in restricted items too (curators)');

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  if (wholeNumber(text) === 0) throw new InvalidArgumentError('It must be at least 1.');
  return Number(text);
}

/** For an option that may be given several times. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const commaList = (text: string): string[] =>
  text
    .split(',')
    .map((part) => part.trim())
    .filter(Boolean);
