import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const FONDS = [process.execPath, resolve('dist/fonds.js')];
export const SHARED = resolve(process.env.FONDS_SHARED ?? '../shared');

/** Inputs that take long to make are kept here between runs. */
export const CACHE = resolve(process.env.FONDS_BENCH_CACHE ?? '.cache/bench');
mkdirSync(CACHE, { recursive: true });

export const scratch = mkdtempSync(join(tmpdir(), 'fonds-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export interface Measured {
  wall: number;
  cpu: number;
  megabytes: number;
}

/** Runs a whole command under GNU time. */
export function measure(command: string[]): Measured {
  const report = join(scratch, 'time');
  const start = performance.now();
  const { status, stderr, error } = spawnSync('time', ['-f', '%U %S %M', '-o', report, ...command], {
    stdio: ['ignore', 'ignore', 'pipe'],
    maxBuffer: 1 << 30,
  });
  const wall = (performance.now() - start) / 1000;
  if (status !== 0)
    throw new Error(`${command.slice(0, 5).join(' ')} failed: ${error?.message ?? stderr.toString().slice(-2000)}`);
  const [user = 0, system = 0, kilobytes = 0] = readFileSync(report, 'utf8').trim().split(' ').map(Number);
  return { wall, cpu: user + system, megabytes: (kilobytes * 1024) / 1e6 };
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)] ?? Number.NaN;
}

/** Runs the commands in turn, several rounds, so that a noisy moment hits all alike. Gives each one's medians. */
export function compare<Name extends string>(
  commands: Record<Name, (folder: string) => string[]>,
  rounds = Number(process.env.FONDS_BENCH_ROUNDS ?? 5),
): Record<Name, Measured> {
  const names = Object.keys(commands) as Name[];
  const runs = Array.from({ length: rounds }, () =>
    names.map((name) => {
      const folder = mkdtempSync(join(scratch, 'run-'));
      const measured = measure(commands[name](folder));
      rmSync(folder, { recursive: true });
      return measured;
    }),
  );
  const median = (index: number, field: keyof Measured) =>
    percentile(
      runs.map((round) => round[index]?.[field] ?? 0),
      0.5,
    );
  return Object.fromEntries(
    names.map((name, index) => [
      name,
      { wall: median(index, 'wall'), cpu: median(index, 'cpu'), megabytes: median(index, 'megabytes') },
    ]),
  ) as Record<Name, Measured>;
}

/** Prints a figure beside its target. */
export function report(what: string, value: number, unit: string, atMost?: number): void {
  const verdict = atMost === undefined ? '' : `  (target: at most ${atMost}; ${value <= atMost ? 'met' : 'NOT MET'})`;
  console.log(`  ${what.padEnd(58)} ${value.toFixed(value < 10 ? 2 : 0).padStart(8)} ${unit}${verdict}`);
}

export const machine = (): string =>
  `${availableParallelism()} cores (${cpus()[0]?.model.trim()}), Node ${process.versions.node}`;
