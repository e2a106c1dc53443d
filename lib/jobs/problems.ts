/**
 * `failed`: an input could not be used at all. `damaged`: it is damaged, and what could be read was used.
 * `skipped` and `cut`: sound input was left out, or read only up to a limit.
 */
export const PROBLEM_LEVELS = ['failed', 'damaged', 'skipped', 'cut'] as const;
export type ProblemLevel = (typeof PROBLEM_LEVELS)[number];

export interface Problem {
  level: ProblemLevel;
  file: string;
  container?: string;
  offset?: number;
  cause: string;
}

/** Counts of all problems, and the gravest few. The whole list is kept among the job's results. */
export interface ProblemTally {
  counts: Record<ProblemLevel, number>;
  first: Problem[];
}

const SHOWN = 50;

export const emptyTally = (): ProblemTally => ({ counts: { failed: 0, damaged: 0, skipped: 0, cut: 0 }, first: [] });

export function addTally(tally: ProblemTally, more: ProblemTally): void {
  for (const level of PROBLEM_LEVELS) tally.counts[level] += more.counts[level];
  const rank = ({ level }: Problem) => PROBLEM_LEVELS.indexOf(level);
  tally.first = [...tally.first, ...more.first].sort((a, b) => rank(a) - rank(b)).slice(0, SHOWN);
}

export function tallyOf(problems: readonly Problem[]): ProblemTally {
  const tally = emptyTally();
  for (const { level } of problems) tally.counts[level]++;
  // A tally is part of a job's row, which has a limit.
  const first = problems.map((problem) => ({
    ...problem,
    file: problem.file.slice(-500),
    cause: problem.cause.slice(0, 1000),
  }));
  addTally(tally, { counts: emptyTally().counts, first });
  return tally;
}
