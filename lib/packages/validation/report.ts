import { FondsError } from '../../errors.js';

export const LEVELS = ['error', 'warning', 'info'] as const;
export type Level = (typeof LEVELS)[number];

export const PACKAGE_KINDS = ['BagIt', 'CSIP', 'SIP', 'AIP', 'DIP'] as const;

export interface Finding {
  /** An E-ARK requirement, `BAGIT-` and a section of RFC 8493, or a rule of Fonds's own, beginning `FONDS-`. */
  rule: string;
  level: Level;
  /** From the package's root, which is itself `.`. */
  file: string;
  message: string;
}

export interface Check {
  name: string;
  ran: boolean;
  /** Why it did not run, or what it left out. */
  note?: string;
}

export interface Report {
  /** No finding is an error. */
  valid: boolean;
  /** Absent if the package could not be opened. */
  kind?: (typeof PACKAGE_KINDS)[number];
  /** Of the specification, if the package or the caller says which. */
  version?: string;
  findings: Finding[];
  /** Of all findings, those past the limit for their rule too. */
  counts: Record<Level, number>;
  checks: Check[];
}

export const FINDINGS_PER_RULE = 100;

/** A value from the package, for use in a message. */
export const quoted = (value: string): string => JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}…` : value);

/** A copy that does not keep alive the larger text that it was cut from. */
export const detached = (text: string): string => Buffer.from(text).toString();

export class Findings {
  private readonly listed: Finding[] = [];
  private readonly perRule = new Map<string, number>();
  private readonly counts = { error: 0, warning: 0, info: 0 };
  private readonly checks = new Map<string, Check>();

  add(rule: string, level: Level, file: string, message: string): void {
    this.counts[level]++;
    const key = `${level} ${rule}`;
    const count = (this.perRule.get(key) ?? 0) + 1;
    this.perRule.set(key, count);
    if (count <= FINDINGS_PER_RULE)
      this.listed.push({ rule, level, file: detached(file.slice(0, 4096)), message: detached(message) });
    else if (count === FINDINGS_PER_RULE + 1)
      this.listed.push({ rule, level, file: '.', message: 'Further findings like this are counted, but not listed.' });
  }

  error(rule: string, file: string, message: string): void {
    this.add(rule, 'error', file, message);
  }

  warning(rule: string, file: string, message: string): void {
    this.add(rule, 'warning', file, message);
  }

  ran(name: string, note?: string): void {
    this.checks.set(name, { name, ran: true, note });
  }

  skipped(name: string, note: string): void {
    this.checks.set(name, { name, ran: false, note });
  }

  report(about: Pick<Report, 'kind' | 'version'> = {}): Report {
    return {
      valid: this.counts.error === 0,
      ...about,
      findings: LEVELS.flatMap((level) => this.listed.filter((finding) => finding.level === level)),
      counts: this.counts,
      checks: [...this.checks.values()],
    };
  }
}

/** Throws an error that names the first rule that is broken, and its file. */
export function requireValid({ findings, counts }: Report): void {
  const first = findings.find(({ level }) => level === 'error');
  if (!first) return;
  const more = counts.error > 1 ? ` There are ${counts.error} errors in all.` : '';
  throw new FondsError('invalid', `${first.rule}: ${first.file}: ${first.message}${more}`);
}
