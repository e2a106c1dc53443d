import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { compare, FONDS, report, scratch } from './measure.js';

const FILES = Number(process.env.FONDS_BENCH_FILES ?? 8000);
const SWEEP = [10, 25, 50, 100, 200, 400];
/** One call a file is timed on this many files, since all of them would take many minutes. */
const SINGLY = 200;

/** A small PNG, as most images of a crawl are. */
function picture(seed: number): Buffer {
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    const [size, check] = [data.length, crc32(body)].map((value) =>
      Buffer.from(value.toString(16).padStart(8, '0'), 'hex'),
    );
    return Buffer.concat([size as Buffer, body, check as Buffer]);
  };
  const rows = Buffer.alloc(65 * 64).map((_, at) => (at % 65 === 0 ? 0 : (at * at * (seed + 1)) % 251));
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.from('00000040000000400800000000', 'hex')),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

function listOf(name: string, lines: string[]): string {
  writeFileSync(join(scratch, name), `${lines.join('\n')}\n`);
  return join(scratch, name);
}

/** Whole commands, start-up included. FONDS_BENCH_PART=xargs or batches runs one half. */
export default function run(): void {
  mkdirSync(join(scratch, 'files'));
  const files = Array.from({ length: FILES }, (_, index) => join(scratch, 'files', `${index}.png`));
  for (const [index, file] of files.entries()) writeFileSync(file, picture(index));
  const control = (operation: string, count = FILES) =>
    listOf(
      `${operation} ${count}`,
      files.slice(0, count).map((file) => `${operation} --input="${file}"`),
    );
  const fonds =
    (file: string, ...options: string[]) =>
    (home: string) => [...FONDS, 'tool', 'run', file, '--home', home, ...options];
  const part = process.env.FONDS_BENCH_PART;
  console.log(`  ${FILES} files`);

  if (part !== 'batches') {
    const list = listOf('list', files);
    const { xargs, own } = compare({
      xargs: () => ['xargs', '-a', list, '-n', '1', '-P', `${availableParallelism()}`, 'file', '--brief'],
      own: fonds(control('file identify')),
    });
    report('xargs -P, one `file` a file', xargs.wall, `s wall, ${xargs.cpu.toFixed(2)} s CPU`);
    report('Fonds, one `file` a file', own.wall, `s wall, ${own.cpu.toFixed(2)} s CPU`);
    report('Fonds / xargs', own.wall / xargs.wall, 'of the wall time', 1.2);
  }
  if (part === 'xargs') return;

  const all = control('exiftool characterise');
  const commands: Record<string, (home: string) => string[]> = {
    automatic: fonds(all),
    singly: fonds(control('exiftool characterise', SINGLY), '--batch-size', '1'),
    ...Object.fromEntries(SWEEP.map((size) => [`${size} a batch`, fonds(all, '--batch-size', `${size}`)])),
  };
  const { automatic, singly, ...sweep } = compare(commands, Number(process.env.FONDS_BENCH_ROUNDS ?? 3));
  for (const [name, { wall }] of Object.entries(sweep)) report(`ExifTool, ${name}`, wall, 's wall');
  const [own = 0, single = 0] = [automatic?.wall, singly?.wall];
  report('ExifTool, automatic batches', own, 's wall');
  report(`ExifTool, one call a file, ${SINGLY} files`, single, 's wall');
  report(
    'automatic / best of the sweep',
    own / Math.min(...Object.values(sweep).map(({ wall }) => wall)),
    'of the wall time',
    1.1,
  );
  report(
    'automatic / one call a file',
    own / FILES / (single / SINGLY),
    `of the time a file (${(single / SINGLY / (own / FILES)).toFixed(1)} times faster)`,
    0.05,
  );
}
