import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ENTITY_KINDS, type EntityKind } from '../lib/mining/entities/entity.js';
import { recognise } from '../lib/mining/entities/recogniser.js';
import { report } from './measure.js';
import { corpusFolder, runPeer } from './mining-peers.js';

/** The rules were written with APW_19980314 and NYT_19980315 in view, so those two files are not scored. */
const HELD_OUT = ['APW_19980424', 'APW_19980429', 'NYT_19980403', 'NYT_19980407'];
const KINDS: Record<string, EntityKind> = { PERSON: 'person', ORGANIZATION: 'organisation', LOCATION: 'place' };

interface Span {
  kind: EntityKind;
  start: number;
  end: number;
}

/** The stories of a file, each on one line as Fonds holds text, with the labelled names. */
export function readStories(file: string): { text: string; names: Span[] }[] {
  const marked = readFileSync(join(corpusFolder('ieer'), file), 'latin1');
  return Array.from(marked.matchAll(/<TEXT>(.*?)<\/TEXT>/gs), ([, body = '']) => {
    const story = { text: '', names: [] as Span[] };
    let open: Omit<Span, 'end'> | undefined;
    for (const piece of body
      .replace(/<ANNOTATION>.*?<\/ANNOTATION>/gs, '')
      .replace(/\s+/g, ' ')
      .split(/(<[^>]*>)/)) {
      const kind = KINDS[/^<b_enamex type="(\w+)"/.exec(piece)?.[1] ?? ''];
      if (kind) open = { kind, start: story.text.length };
      else if (piece === '<e_enamex>' && open) story.names.push({ ...open, end: story.text.length });
      else if (!piece.startsWith('<')) story.text += piece.replaceAll('&AMP;', '&');
    }
    return story;
  });
}

/** The systems and the labellers differ on articles, possessives and final stops, so those count for nothing. */
export function identify(text: string, { kind, start, end }: Span): string {
  const name = text.slice(start, end);
  const lead = /^the /i.exec(name)?.[0].length ?? 0;
  return `${kind} ${start + lead} ${start + name.replace(/(?:'s|[\s.,'])+$/, '').length}`;
}

function timed(texts: string[], find: (text: string) => Span[]) {
  const start = performance.now();
  const mentions = texts.map(find);
  return { mentions, seconds: (performance.now() - start) / 1000 };
}

async function withCompromise(texts: string[]) {
  const nlp = (await import('compromise')).default;
  return timed(texts, (text) => {
    const document = nlp(text);
    const found = { person: document.people(), organisation: document.organizations(), place: document.places() };
    return ENTITY_KINDS.flatMap((kind) =>
      found[kind].json({ offset: true }).map(({ offset }: { offset: { start: number; length: number } }) => ({
        kind,
        start: offset.start,
        end: offset.start + offset.length,
      })),
    );
  });
}

/** Precision, recall and speed of the recogniser, beside spaCy's small English model and compromise. One thread each. */
export default async function run(): Promise<void> {
  const stories = HELD_OUT.flatMap(readStories);
  const texts = stories.map(({ text }) => text);
  const spacy = runPeer<{ version: string; seconds: number; mentions: Span[][] }>('spacy_entities.py', texts);
  // Fonds's time includes loading its tables; that of the others leaves loading out.
  const systems = {
    Fonds: timed(texts, recognise),
    [`spaCy ${spacy.version}`]: spacy,
    compromise: await withCompromise(texts),
  };
  const idsOf = (spans: Span[][]) =>
    spans.flatMap((each, story) => each.map((span) => `${identify(texts[story] as string, span)} ${story}`));
  const labelled = new Set(idsOf(stories.map(({ names }) => names)));
  const kilobytes = texts.join('').length / 1000;
  console.log(`  Newswire labelled for the NIST 1999 IE-ER evaluation, as NLTK distributes it:`);
  console.log(`  ${stories.length} stories, ${Math.round(kilobytes)} kB, ${labelled.size} names; exact span and kind`);
  for (const [system, { mentions, seconds }] of Object.entries(systems)) {
    console.log(`  ${system}`);
    for (const kind of [...ENTITY_KINDS, '']) {
      const found = idsOf(mentions).filter((id) => id.startsWith(kind));
      const right = found.filter((id) => labelled.has(id)).length;
      const wanted = [...labelled].filter((id) => id.startsWith(kind)).length;
      const [precision, recall, f1] = [right / found.length, right / wanted, (2 * right) / (found.length + wanted)].map(
        (share) => (share * 100).toFixed(1),
      );
      console.log(`    ${(kind || 'all').padEnd(14)} precision ${precision}  recall ${recall}  F1 ${f1}`);
    }
    report('  speed', kilobytes / seconds, 'kB/s');
  }
  report('Fonds / spaCy', systems.Fonds.seconds / spacy.seconds, 'of the time', 0.5);
}
