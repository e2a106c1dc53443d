import { setImmediate } from 'node:timers/promises';
import { pMapIterable } from 'p-map';
import { Content } from '../../archive/content.js';
import { storedOf } from '../../archive/documents.js';
import type { Item } from '../../archive/item.js';
import { jobView } from '../../archive/job-access.js';
import { fieldQuery } from '../../archive/query-parser.js';
import type { JobContext } from '../../archive/registry.js';
import { search } from '../../archive/search.js';
import { discardInput, type Input, openInput } from '../../archive/sources.js';
import { type ItemReport, textOf } from '../../archive/text.js';
import { openView, type View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { sourceBody } from '../../formats/bytes.js';
import { type JobType, singleStage } from '../../jobs/stage.js';
import { and, NOTHING, not, type Query } from '../../ports/query.js';
import type { SearchOrder } from '../../ports/search-index.js';
import { SEARCH_EXAMPLES_LIMIT } from '../limits.js';
import { minedPart, textsOf } from '../texts.js';
import { Examples } from './examples.js';
import { type Label, readLabels } from './labels.js';
import { eraseWeights, type Model, modelMadeBy, saveModel } from './models.js';
import { train } from './training.js';

export interface TrainParams {
  name: string;
  files: { category: string; input: Input }[];
  labels?: Input;
  searches: { category: string; collection: string; query: Query }[];
}

type Context = JobContext<TrainParams>;

/** Redirects and error pages are no examples of anything. */
const SOUND = not({ op: 'facet', field: 'status', values: ['3', '4', '5'], prefix: true });

/** Reads a job's examples from wherever they are, and notes which items they came from. */
class Gathering {
  private readonly examples = new Examples();
  private firstSkip?: string;
  readonly readThrough = new Set<string>();
  readonly containers = new Map<string, Set<string>>();

  constructor(
    private readonly context: Context,
    private readonly view: View,
  ) {}

  async addFile(category: string, input: Input): Promise<void> {
    const { archive } = this.context;
    const report = this.reportOn(input);
    const source = await openInput(archive.objects, input);
    const mime = /\.x?html?$/i.test(input.name) ? 'text/html' : 'application/octet-stream';
    const content = new Content({ url: input.name, mime, size: source.size } as Item, {
      stored: await sourceBody(source, 0, source.size),
    });
    const { text } = await textOf(archive.registry, content, report);
    this.add(category, minedPart(text, input.name, report), 'the file', report);
  }

  async addLabels(input: Input): Promise<void> {
    const report = this.reportOn(input);
    const source = await openInput(this.context.archive.objects, input);
    const labels = await readLabels(input.name, await source.read(0, source.size), (cause) => report('skipped', cause));
    const withText = async (label: Label) => {
      const { row, source: column, value } = label;
      if (column === 'text') return { label, texts: [minedPart(value, `row ${row}`, report)] };
      const query = column === 'file' ? NOTHING : (fieldQuery(column, value, true) ?? NOTHING);
      return { label, texts: (await this.find(this.view, query, 'newest', 1)).texts };
    };
    for await (const { label, texts } of pMapIterable(labels, withText, { concurrency: 8 })) {
      const { row, category, source: column, value } = label;
      if (texts[0] !== undefined) this.add(category, texts[0], `row ${row}`, report);
      else {
        this.examples.expect(category);
        const fault =
          column === 'file'
            ? 'a file must be sent as one of `files`'
            : `no open item with text has the ${column} ${value}`;
        report('skipped', `row ${row} was left out: ${fault}`);
      }
    }
  }

  async addSearch({ category, collection, query }: TrainParams['searches'][number]): Promise<void> {
    const { archive, principal } = this.view;
    const report = this.reportOn({ name: `the search for ${category}` });
    const { total, texts } = await this.find(
      await openView(archive, principal, collection),
      query,
      'relevance',
      SEARCH_EXAMPLES_LIMIT,
    );
    if (total > SEARCH_EXAMPLES_LIMIT) report('cut', `only the best ${SEARCH_EXAMPLES_LIMIT} matches are examples`);
    this.examples.expect(category);
    for (const text of texts) this.add(category, text, 'a match', report);
  }

  /** A step that fails loses its reports, and they may be why there are too few examples. */
  finish(): ReturnType<Examples['finish']> {
    try {
      return this.examples.finish();
    } catch (error) {
      if (!(error instanceof FondsError && this.firstSkip)) throw error;
      throw new FondsError(error.kind, `${error.message} Not all could be used; the first was in ${this.firstSkip}.`);
    }
  }

  private async find(
    view: View,
    query: Query,
    order: SearchOrder,
    limit: number,
  ): Promise<{ total: number; texts: string[] }> {
    const texts: string[] = [];
    let [total, seen, cursor]: [number, number, string | undefined] = [0, 0, undefined];
    do {
      const result = await search(view.archive, [view], {
        query: and([query, SOUND]),
        order,
        cursor,
        limit: Math.min(500, limit - seen),
      });
      [total, seen, cursor] = [result.total, seen + result.hits.length, result.next];
      for (const { collection } of view.sources) {
        const items = result.hits
          .map(({ document }) => storedOf(document).item)
          .filter((item) => item.collection === collection.name);
        // What is reported of an item names it, and the job's readers may not be the item's.
        for await (const { item, text } of textsOf(view, items, () => () => {})) {
          texts.push(text);
          this.readThrough.add(view.name);
          const held = this.containers.get(item.collection) ?? new Set();
          this.containers.set(item.collection, held.add(item.origin?.container ?? item.container));
        }
      }
    } while (cursor && seen < limit);
    return { total, texts };
  }

  private add(category: string, text: string, what: string, report: ItemReport): void {
    this.context.signal.throwIfAborted();
    const fault = this.examples.add(category, text);
    if (fault) report('skipped', `${what} was left out: ${fault}`);
  }

  private reportOn(input: { name: string; path?: string }): ItemReport {
    return (level, cause) => {
      if (level === 'skipped') this.firstSkip ??= `${input.name}: ${cause}`;
      this.context.report({ level, file: input.path ?? input.name, cause });
    };
  }
}

async function trainModel(context: Context): Promise<Model> {
  const { archive, params, job } = context;
  // No restricted item is ever read, whoever asks.
  const view = await jobView(context, 'curator');
  const made = await modelMadeBy(archive, view.name, job.id);
  if (made) return made;
  const gathering = new Gathering(context, view);
  for (const { category, input } of params.files) await gathering.addFile(category, input);
  if (params.labels) await gathering.addLabels(params.labels);
  for (const each of params.searches) await gathering.addSearch(each);
  const { classifier, evaluation } = await train(gathering.finish(), async () => {
    await setImmediate();
    context.signal.throwIfAborted();
  });
  const details = {
    ...evaluation,
    name: params.name,
    createdBy: job.owner,
    job: job.id,
    readThrough: [...gathering.readThrough],
  };
  const provenance = Object.fromEntries(Array.from(gathering.containers, ([name, ids]) => [name, [...ids]]));
  return saveModel(view, details, classifier, provenance);
}

const training = singleStage('train', trainModel, 'long');

export const trainJob: JobType<Context> = {
  singleStep: true,
  stages: [
    {
      ...training,
      async reduce(context, parts: AsyncIterable<Model>) {
        const { files, labels } = context.params;
        for (const input of [...files.map((file) => file.input), ...(labels ? [labels] : [])])
          await discardInput(context.archive.objects, input);
        const { readThrough: _, ...model } = await training.reduce(context, parts);
        return model;
      },
    },
  ],
};

/** Only a job may delete from the archive. */
export const eraseModelsJob: JobType<Context> = {
  singleStep: true,
  stages: [singleStage('erase', ({ archive, job }: Context) => eraseWeights(archive, job.collection ?? ''))],
};
