import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, relative, resolve, sep } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Client } from '../../api/client.js';
import type { FileReference } from '../../api/operations/ingest.js';
import type { ModelDescription } from '../../api/operations/mining.js';
import { FondsError } from '../../errors.js';
import { checkLabelsSize } from '../../mining/limits.js';
import type { MiningResult } from '../../mining/tally.js';
import { type FoundFile, findFiles } from '../files.js';
import {
  collectionOption,
  commaList,
  EXIT,
  positiveNumber,
  repeated,
  restrictedOption,
  type Session,
} from '../session.js';
import { count, facts, printable, printJson, table, tell } from '../terminal.js';
import { ensureCollection, offerFiles } from './ingest.js';

const percent = (share: number) => `${(share * 100).toFixed(1)}%`;

function shareOption(text: string): number {
  if (!/^(?:0?\.\d+|[01](?:\.0*)?)$/.test(text))
    throw new InvalidArgumentError('It must be a number from 0 to 1, such as 0.8.');
  return Number(text);
}

const filterOption = () =>
  new Option('--filter <field=value>', 'keep items with this value; may be repeated').argParser(repeated);

function describeModel({ name, version, heldOut, accuracy, unsure, categories }: ModelDescription): string {
  const rows = categories.map((each) => ({
    ...each,
    precision: percent(each.precision),
    recall: percent(each.recall),
  }));
  return `${name}@${version}: right on ${percent(accuracy)} of ${count(heldOut, 'held-out example')}, unsure of ${percent(unsure)}\n${table(rows)}`;
}

function describeResult(
  { items, withEntities, located, categories, unsure, kept }: MiningResult,
  sought: boolean,
): string {
  const given = Object.entries(categories).sort((a, b) => b[1] - a[1]);
  return [
    `Mined ${count(items, 'item')} with text.`,
    sought && `${withEntities} with entities, ${located} with a place on the map.`,
    given.length + unsure > 0 &&
      `Categories: ${[...given, ['none (unsure)', unsure]].map((pair) => pair.join(' ')).join(', ')}.`,
    kept > 0 && `${count(kept, 'field')} that mining had not set stayed unchanged.`,
  ]
    .filter(Boolean)
    .map(printable)
    .join('\n');
}

interface MineOptions {
  collection: string;
  filter?: string[];
  entities?: boolean;
  tool?: string;
  model?: string;
  restricted?: boolean;
  atIngest?: boolean;
}

async function mine(session: Session, q: string | undefined, { atIngest, filter, restricted, ...plan }: MineOptions) {
  if (atIngest !== undefined) {
    if (q ?? filter ?? restricted)
      session.usage('all that is ingested is mined, so give no query, filter or --restricted');
    const client = await session.client();
    const { collection } = plan;
    if (atIngest) await ensureCollection(client, collection);
    const set = await (atIngest
      ? client.call('setIngestMining', plan)
      : client.call('stopIngestMining', { collection }));
    return session.show(set, () =>
      atIngest ? `From now on, ingest mines:\n${facts(set)}` : 'From now on, ingest mines nothing.',
    );
  }
  const client = await session.client(plan.tool ? undefined : 'mine');
  const { id } = await client.call('mine', { ...plan, q, filter, restricted });
  await session.finish(client, id);
  const resultOf = async (link: number) => (await client.call('jobResult', { job: id, link })).result as MiningResult;
  const result = await resultOf(0);
  // A tool's entities are a link of their own, before the categories.
  if (plan.tool && plan.model) {
    const { categories, unsure, kept } = await resultOf(1);
    Object.assign(result, { categories, unsure, kept: kept + result.kept });
  }
  await session.show({ job: id, ...result }, () =>
    describeResult(result, Boolean(plan.entities || plan.tool || !plan.model)),
  );
}

type Labelled = FoundFile & { category: string };

/** Each folder within `folder` is a category, with its examples at any depth. */
function filesByFolder(session: Session, folder: string): Labelled[] {
  return findFiles(session, [folder]).flatMap((file) => {
    const [category = '', ...below] = relative(folder, file.path).split(sep);
    if (below.length > 0) return { ...file, category };
    session.report({ level: 'skipped', file: file.path, cause: 'it is not in the folder of a category' });
    return [];
  });
}

/** The files that a CSV file names, if it names files: only this machine can find them. */
async function filesByLabels(session: Session, path: string, size: number): Promise<Labelled[] | undefined> {
  checkLabelsSize(path, size);
  const { readLabels } = await import('../../mining/categories/labels.js');
  const causes: string[] = [];
  const labels = await readLabels(path, await readFile(path), (cause) => causes.push(cause));
  if (!labels.some(({ source }) => source === 'file')) return undefined;
  if (labels.some(({ source }) => source !== 'file'))
    throw new FondsError('invalid', `${path}: some rows name a file and others do not. Keep one kind of column.`);
  for (const cause of causes) session.report({ level: 'skipped', file: path, cause });
  return labels.flatMap(({ category, value }) =>
    findFiles(session, [resolve(dirname(path), value.replaceAll('\\', '/'))]).map((file) => ({ ...file, category })),
  );
}

interface TrainOptions {
  collection: string;
  search?: string[];
  saved?: string[];
}

/** `CATEGORY=VALUE`; or a value alone, if `bare`, which is then its own category. */
function pairOf(session: Session, text: string, bare = false): [category: string, value: string] {
  const [, category, value] = /^([^=]+)=(.+)$/s.exec(text) ?? (bare ? [text, text, text] : []);
  return category && value
    ? [category, value]
    : session.usage(`${JSON.stringify(text)} is not of the form category=query`);
}

async function offerExamples(session: Session, client: Client, collection: string, paths: string[]) {
  const examples: Labelled[] = [];
  let sheet: FoundFile | undefined;
  for (const path of paths) {
    const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
    for (const file of isFolder ? filesByFolder(session, path) : []) examples.push(file);
    for (const file of isFolder ? [] : findFiles(session, [path])) {
      const named = await filesByLabels(session, path, file.size);
      if (!named && sheet) session.usage('give one CSV file of texts or items, not several');
      if (named) for (const each of named) examples.push(each);
      else sheet = file;
    }
  }
  const offer = async (file: FoundFile): Promise<FileReference[]> =>
    session.exitCode === EXIT.failed ? [] : offerFiles(session, client, collection, [file]);
  const files: { category: string; file: FileReference }[] = [];
  for (const example of examples)
    for (const file of await offer(example)) files.push({ category: example.category, file });
  const [labels] = sheet ? await offer(sheet) : [];
  if (session.exitCode === EXIT.failed)
    throw new FondsError('invalid', 'No model was trained, since some examples cannot be read.');
  return { files, labels };
}

function modelCommands(model: Command, session: Session): void {
  model
    .command('train')
    .description('train the next version of a model, and show how it does on held-out examples')
    .argument('<name>')
    .argument('[examples...]', 'a folder with a folder for each category, or a CSV file of labels')
    .addOption(collectionOption())
    .option('--search <category=query>', 'the matches of a query are examples; may be repeated', repeated)
    .option(
      '--saved <[category=]sub-collection>',
      'the items of a sub-collection are examples; may be repeated',
      repeated,
    )
    .action(async (name: string, paths: string[], { collection, search = [], saved = [] }: TrainOptions) => {
      if (paths.length + search.length + saved.length === 0)
        session.usage('give a folder, a CSV file, --search or --saved');
      const searches = [
        ...search.map((text) => pairOf(session, text)).map(([category, q]) => ({ category, q })),
        ...saved
          .map((text) => pairOf(session, text, true))
          .map(([category, within]) => ({ category, collection: within })),
      ];
      const client = await session.client('train-model');
      if (search.length === 0) await ensureCollection(client, collection);
      const { id } = await client.call('trainModel', {
        collection,
        name,
        searches,
        ...(await offerExamples(session, client, collection, paths)),
      });
      await session.finish(client, id);
      const trained = (await client.call('jobResult', { job: id })).result as ModelDescription;
      await session.show(trained, describeModel);
      if (trained.unsure > 0.5)
        tell('The model would leave most items without a category. Give it more or longer examples.');
    });

  model
    .command('list')
    .description('list the models of a collection')
    .addOption(collectionOption())
    .action(async (options: { collection: string }) => {
      const { entries } = await (await session.client()).call('listModels', options);
      await session.list(
        entries,
        ({ name, version, categories, accuracy, created }) => ({
          model: `${name}@${version}`,
          categories: categories.length,
          accuracy: percent(accuracy),
          created,
        }),
        'There are no models.',
      );
    });

  const versioned = (text: string) => {
    const [name = '', version] = text.toLowerCase().split('@');
    return { name, version: version === undefined ? undefined : positiveNumber(version) };
  };
  type Versioned = ReturnType<typeof versioned>;

  model
    .command('show')
    .description('show the precision and recall of a model')
    .argument('<name[@version]>', 'the newest version by default', versioned)
    .addOption(collectionOption())
    .action(async ({ name, version }: Versioned, options: { collection: string }) => {
      const { entries } = await (await session.client()).call('listModels', options);
      const found = entries.findLast((each) => each.name === name && each.version === (version ?? each.version));
      if (!found) throw new FondsError('not-found', 'There is no such model.');
      await session.show(found, describeModel);
    });

  model
    .command('delete')
    .description('delete a model; the categories that it gave stay')
    .argument('<name[@version]>', 'every version by default', versioned)
    .addOption(collectionOption())
    .action(async (reference: Versioned, options: { collection: string }) => {
      const client = await session.client();
      await session.finish(client, (await client.call('deleteModel', { ...options, ...reference })).id);
      await session.show(
        reference,
        () => `Deleted ${reference.name}${reference.version ? `@${reference.version}` : ''}.`,
      );
    });
}

export function miningCommands(program: Command, session: Session): void {
  program
    .command('mine')
    .description('add persons, organisations, places and categories to items, as facets')
    .argument('[query]', 'mine only the items that match')
    .addOption(collectionOption())
    .addOption(filterOption())
    .option('--entities', 'find persons, organisations and places (the default without --model)')
    .option('--tool <name>', 'find them with a registered toolspec')
    .option('--operation <name>', 'its operation, if it has several')
    .option('--languages <codes>', 'the languages that the tool reads, such as de,nl (default: all)', commaList)
    .option('--model <name[@version]>', 'give categories with a model; collection/name for that of another collection')
    .option('--field <name>', 'the facet for the category (default: category)')
    .option('--confidence <share>', 'give no category below this (default: 0.6)', shareOption)
    .option('--at-ingest', 'mine nothing now, but all that is ingested from now on')
    .option('--no-at-ingest', 'stop mining at ingest')
    .addOption(restrictedOption())
    .action((q: string | undefined, options: MineOptions) => mine(session, q, options));

  program
    .command('places')
    .description('count the mined places of the items that match; GeoJSON with --json or --out')
    .argument('[query]')
    .addOption(collectionOption())
    .addOption(filterOption())
    .addOption(new Option('--period <unit>', 'what the counts are broken down by').choices(['year', 'month']))
    .option('--limit <n>', 'the most places (default: 500)', positiveNumber)
    .option('--out <file>', 'write GeoJSON to a file')
    .addOption(restrictedOption())
    .action(async (q: string | undefined, { out, ...options }: { collection: string; out?: string }) => {
      const places = await (await session.client()).call('places', { ...options, q });
      if (places.truncated) tell('There are more places: raise --limit, or get them all with: fonds derive places');
      if (out) {
        await mkdir(dirname(out), { recursive: true });
        await writeFile(out, `${JSON.stringify(places)}\n`);
      }
      if (session.options.json) return printJson(places);
      if (out) return tell(`Wrote ${count(places.features.length, 'place')} to ${out}.`);
      await session.list(
        places.features,
        ({
          properties,
          geometry: {
            coordinates: [longitude, latitude],
          },
        }) => ({ items: properties.count, location: properties.location, latitude, longitude }),
        'No item that matches has a place. Places are found by: fonds mine',
      );
    });

  modelCommands(program.command('model').description('train and keep models that give items a category'), session);
}
