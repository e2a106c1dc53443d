import type { Collection } from '../archive/collections.js';
import { periodOf } from '../formats/dates.js';
import { DESCRIPTION_LIMITS } from '../formats/descriptive.js';

/** An operation of a toolspec. */
export interface ToolChoice {
  tool: string;
  operation: string;
  parameters?: Record<string, string>;
}

export interface MigrationRule extends ToolChoice {
  /** Of the representation that it makes. */
  name: string;
  /** Media types, perhaps as `image/*`, or PRONOM identifiers. */
  from: string[];
  /** What the result must be, in the same terms. */
  to?: string[];
  /** A file that cannot be migrated stops the ingest. */
  required?: boolean;
}

export const FIELD_TYPES = ['text', 'integer', 'number', 'date', 'boolean'] as const;

export interface FieldRule {
  name: string;
  type: (typeof FIELD_TYPES)[number];
  /** The element of Dublin Core or EAD, or the label of bag-info.txt, that holds it. By default, its own name. */
  from?: string;
  required?: boolean;
}

/** What a collection does with the packages that it takes in. */
export interface PackageSettings {
  /** It must exit with 0 for a clean file and 1 for an infected one. */
  scanner?: ToolChoice;
  migrations: MigrationRule[];
  fields: FieldRule[];
}

export const packageSettings = ({ settings }: Collection): PackageSettings => ({
  migrations: [],
  fields: [],
  ...(settings?.packages as Partial<PackageSettings> | undefined),
});

export const isFormatAmong = (
  formats: string[],
  { mime, format }: { mime: string; format?: { puid: string } },
): boolean =>
  formats.some(
    (wanted) =>
      wanted === mime || wanted === format?.puid || (wanted.endsWith('/*') && mime.startsWith(wanted.slice(0, -1))),
  );

function isoDate(text: string): string | undefined {
  const period = periodOf(text);
  if (!period) return undefined;
  const days = (period.last - period.first) / 86_400_000;
  return new Date(period.first).toISOString().slice(0, days > 31 ? 4 : days > 1 ? 7 : 10);
}

const READERS: Record<FieldRule['type'], (text: string) => string | undefined> = {
  text: (text) => text.slice(0, DESCRIPTION_LIMITS.value).toWellFormed(),
  integer: (text) => (/^[+-]?\d{1,30}$/.test(text) ? BigInt(text).toString() : undefined),
  number: (text) => (/^[+-]?\d{1,30}(?:\.\d{1,30})?$/.test(text) ? String(Number(text)) : undefined),
  date: isoDate,
  boolean: (text) => (/^(?:true|yes|1)$/i.test(text) ? 'true' : /^(?:false|no|0)$/i.test(text) ? 'false' : undefined),
};

/** The values of a field, each in the one form in which it is searched. `wrong` learns of any that is not of its type. */
export function typedValues({ name, type }: FieldRule, texts: string[], wrong: (cause: string) => void): string[] {
  return texts.flatMap((text) => {
    const value = READERS[type](text.trim());
    if (value === undefined) wrong(`${JSON.stringify(text.slice(0, 100))} is no ${type}, as the field ${name} must be`);
    return value ?? [];
  });
}
