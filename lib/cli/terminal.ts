import { once } from 'node:events';

/** Archived text must not move the cursor or recolour the terminal. */
export const printable = (text: unknown): string =>
  String(text ?? '').replace(/\p{Cc}|[\u202a-\u202e\u2066-\u2069]/gu, ' ');

export async function write(output: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(output)) await once(process.stdout, 'drain');
}

export const print = (line: string): Promise<void> => write(`${line}\n`);

export const printJson = (value: unknown): Promise<void> => print(JSON.stringify(value));

/** Progress and messages go to stderr, so that results can be piped. */
export const tell = (message: string): void => void process.stderr.write(`${printable(message)}\n`);

export function formatBytes(bytes: number): string {
  const power = Math.min(5, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power === 0 ? `${Math.round(bytes)} B` : `${(bytes / 1000 ** power).toFixed(1)} ${'kMGTP'[power - 1]}B`;
}

export const count = (number: number, noun: string): string =>
  `${String(number).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${number === 1 ? '' : 's'}`;

/** Lines of aligned columns, under the keys of the rows as headings. */
export function table(rows: Record<string, unknown>[]): string {
  const headings = Object.keys(rows[0] ?? {});
  const lines = [
    headings.map((heading) => heading.toUpperCase()),
    ...rows.map((row) => headings.map((heading) => printable(row[heading]))),
  ];
  const widths = headings.map((_, column) =>
    lines.reduce((widest, line) => Math.max(widest, line[column]?.length ?? 0), 0),
  );
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** A line for each field that has a value. */
export function facts(record: object): string {
  const entries = Object.entries(record).filter(([, value]) => value !== undefined && value !== '');
  const width = Math.max(...entries.map(([name]) => name.length));
  return entries
    .map(
      ([name, value]) =>
        `${printable(name).padEnd(width)}  ${printable(typeof value === 'object' ? JSON.stringify(value) : value)}`,
    )
    .join('\n');
}
