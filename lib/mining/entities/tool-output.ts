import type { EntityKind, Named } from './entity.js';

/** The labels of CoNLL, MUC and OntoNotes, which Stanford NER, spaCy and most others use. */
const KINDS: [EntityKind, RegExp][] = [
  ['person', /^PER(?:SON)?$/i],
  ['organisation', /^ORG(?:ANI[SZ]ATION)?$/i],
  ['place', /^(?:LOC(?:ATION)?|GPE|FAC|PLACE|CITY|COUNTRY|STATE_OR_PROVINCE)$/i],
];
const NAME_LIMIT = 200;

const kindOf = (label: string) => KINDS.find(([, pattern]) => pattern.test(label.trim()))?.[0];

/**
 * Reads what a recogniser prints: for each mention a line with the name, a tab and its label. Further columns and other
 * labels are ignored. Undefined if there is output, and none of it has that form.
 */
export function readMentions(output: string): Named[] | undefined {
  // A tool that takes a batch of files prints the name of each before its mentions.
  const lines = output.split('\n').filter((line) => !/^\s*$|^[^\t]*\.txt\s*$/.test(line));
  if (lines.length > 0 && !lines.some((line) => line.includes('\t'))) return undefined;
  return lines.flatMap((line) => {
    const [written = '', label = ''] = line.split('\t');
    const kind = kindOf(label);
    const name = written.replace(/[\s\p{Cc}]+/gu, ' ').trim();
    return kind && name && name.length <= NAME_LIMIT ? { kind, name } : [];
  });
}
