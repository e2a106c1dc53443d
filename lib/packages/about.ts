import type { Addition } from '../archive/added-fields.js';
import type { Description, Statements } from '../formats/descriptive.js';
import { type About, refusal } from './records.js';
import { type FieldRule, typedValues } from './settings.js';

/** What a finding aid says of one file. */
export interface FileDescription {
  title?: string;
  facets: Record<string, string[]>;
}

/** The facets that packages give their files. A collection's own fields need other names. */
export const PACKAGE_FACETS = [
  'package-title',
  'identifier',
  'creator',
  'subject',
  'created',
  'submitter',
  'parent',
  'representation',
  'part',
  'puid',
];

/** Every file carries it, so it is short. */
const SEARCHED_LIMIT = 1000;

/** For each term, the first that has it. */
export function mergedDescription(descriptions: Description[], fallbackTitle: string): About['description'] {
  const given = descriptions.toReversed().flatMap((each) => Object.entries(each).filter(([, value]) => value?.length));
  return { title: fallbackTitle, ...Object.fromEntries(given) };
}

const withValues = (facets: Record<string, string | string[] | undefined>) =>
  Object.fromEntries(
    Object.entries(facets).flatMap(([name, values]) => (values?.length ? [[name, [values].flat()]] : [])),
  );

export const facetsOf = ({ identifier, creator, subject, date }: Description): Record<string, string[]> =>
  withValues({ identifier, creator, subject, created: date });

/** A collection's own fields. A value of the wrong type is left out, unless its field is required. */
export function fieldsFrom(
  rules: FieldRule[],
  sources: { path: string; statements: Statements }[],
  skipped: (path: string, cause: string) => void,
): Record<string, string[]> {
  const fields = rules.map((rule) => {
    const label = (rule.from ?? rule.name).toLowerCase();
    const source = sources.find(({ statements }) => statements.has(label));
    if (!source && rule.required)
      throw refusal(
        'FONDS-FIELD',
        sources[0]?.path ?? '',
        `The collection requires ${rule.name}, and the metadata has no ${label}.`,
      );
    const values = typedValues(rule, source?.statements.get(label) ?? [], (cause) => {
      if (rule.required) throw refusal('FONDS-FIELD', source?.path ?? '', `${cause}.`);
      skipped(source?.path ?? '', cause);
    });
    return [rule.name, values];
  });
  return withValues(Object.fromEntries(fields));
}

/**
 * A package's description as each of its files carries it. It is an addition and not part of the item, so that a new
 * version can replace it while the container and its manifest stay as they are.
 */
export function additionFor(
  { description, fields, submitter, parent }: About,
  version: number,
): Omit<Addition, 'item'> {
  const { title, creator = [], subject = [], identifier = [] } = description;
  const cleared = { identifier: [], creator: [], subject: [], created: [], submitter: [], parent: [] };
  return {
    source: `package version ${version}`,
    fields: {
      ...cleared,
      ...facetsOf(description),
      ...withValues({ 'package-title': title, submitter, parent }),
      ...fields,
    },
    textName: 'package',
    text: [title, ...creator, ...subject, ...identifier, description.description ?? '']
      .join(' ')
      .trim()
      .slice(0, SEARCHED_LIMIT)
      .toWellFormed(),
  };
}
