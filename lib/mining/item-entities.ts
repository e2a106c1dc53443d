import type { Content } from '../archive/content.js';
import { facetNames, splitText, storedOf } from '../archive/documents.js';
import { servingGeneration } from '../archive/generations.js';
import { textOf } from '../archive/text.js';
import { once, type RowContext } from '../datasets/dataset.js';
import { isPage, pageOf } from '../datasets/pages.js';
import { detectLanguage } from '../formats/language.js';
import { ENTITY_KINDS, type Entity, entitiesOf } from './entities/entity.js';
import { RECOGNISED_LANGUAGES, recognise } from './entities/recogniser.js';
import { MINED_BY_TOOL } from './fields.js';
import { beginningOf, minedPart } from './texts.js';

// What the datasets of a pass know of the item at hand.

interface Subject {
  text: string;
  isRecognised: boolean;
  /** What a stand-in recogniser found, if the item was mined with one. */
  given?: Entity[];
}

interface StepState {
  /** For each collection that has been mined, the generation of its index. */
  mined: Map<string, Promise<string | undefined>>;
  hasSkipped?: boolean;
}

const states = new WeakMap<object, StepState>();

function stateOf({ step }: RowContext): StepState {
  const state = states.get(step) ?? { mined: new Map() };
  states.set(step, state);
  return state;
}

/** Only a collection that has been mined is worth a request for each item. */
async function minedDocument({ item }: Content, context: RowContext) {
  const { archive } = context.step;
  const { mined } = stateOf(context);
  if (!mined.has(item.collection)) {
    const names = facetNames(archive, [item.collection]);
    mined.set(
      item.collection,
      names.then((held) => (ENTITY_KINDS.some((kind) => held.includes(kind)) ? servingGeneration(archive) : undefined)),
    );
  }
  const generation = await mined.get(item.collection);
  return generation ? (await archive.host.search.get(generation, item.collection, [item.id]))[0] : undefined;
}

async function readSubject(content: Content, context: RowContext): Promise<Subject> {
  const own = isPage(content.item)
    ? (await pageOf(content, context)).page.text.toString()
    : (await textOf(context.step.archive.registry, content, context.report)).text;
  const document = await minedDocument(content, context);
  const text = [own, ...(document ? splitText(document).added.values() : [])].join(' ').trim();
  const fields = (document && storedOf(document).fields) || {};
  const given = ENTITY_KINDS.flatMap((kind) => {
    const { source = '', values = [] } = fields[kind] ?? {};
    return source.startsWith(MINED_BY_TOOL)
      ? values.map((name) => ({ kind, name, mentions: Math.max(1, text.split(name).length - 1) }))
      : [];
  });
  if (given.length > 0) return { text, isRecognised: true, given };
  const language = detectLanguage(text);
  const isRecognised = RECOGNISED_LANGUAGES.includes(language);
  if (language && !isRecognised && !stateOf(context).hasSkipped) {
    stateOf(context).hasSkipped = true;
    context.report(
      'skipped',
      `no entities were sought in ${content.item.url}, nor in any other item that is not in English`,
    );
  }
  return { text, isRecognised };
}

async function readEntities(content: Content, context: RowContext): Promise<{ text: string; entities: Entity[] }> {
  const { text: whole, isRecognised, given } = await once(content, context, readSubject);
  if (!isRecognised) return { text: '', entities: [] };
  const text = minedPart(whole, content.item.url, context.report);
  return { text, entities: given ?? entitiesOf(recognise(text)) };
}

export const entitiesOfItem = (content: Content, context: RowContext): ReturnType<typeof readEntities> =>
  once(content, context, readEntities);

/** The entities of the first `limit` characters. */
export async function firstEntitiesOfItem(content: Content, context: RowContext, limit: number): Promise<Entity[]> {
  const { text, isRecognised, given } = await once(content, context, readSubject);
  if (!isRecognised || text.length <= limit) return (await entitiesOfItem(content, context)).entities;
  const beginning = beginningOf(text, limit);
  return given?.filter(({ name }) => beginning.includes(name)) ?? entitiesOf(recognise(beginning));
}
