import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { cached } from './corpus.js';
import { compare, FONDS, report } from './measure.js';

const BAGS = [
  { name: '50,000 files of 4 kB', files: 50_000, size: 4000 },
  { name: '5,000 files of 100 kB', files: 5000, size: 100_000 },
  { name: '10 files of 50 MB', files: 10, size: 50_000_000 },
];

/** Made by bagit-python, and so with its usual SHA-256 and SHA-512 manifests. */
const bagOf = (files: number, size: number) =>
  cached(`bag-${files}`, async (folder) => {
    for (let index = 0; index < files; index++) {
      const box = join(folder, `box-${Math.floor(index / 500)}`);
      mkdirSync(box, { recursive: true });
      writeFileSync(join(box, `file-${index}.bin`), randomBytes(size));
    }
    execFileSync('bagit.py', ['--quiet', folder]);
  });

/** Full validation beside bagit-python, both as it comes and with a process for each core. */
export default async function run(): Promise<void> {
  for (const { name, files, size } of BAGS) {
    const bag = await bagOf(files, size);
    const peer = (processes: number) => () => ['bagit.py', '--validate', '--quiet', `--processes=${processes}`, bag];
    const { fonds, single, parallel } = compare({
      fonds: (home) => [...FONDS, 'package', 'validate', '--home', home, bag],
      single: peer(1),
      parallel: peer(availableParallelism()),
    });
    report(`${name}: Fonds`, fonds.wall, `s, ${fonds.cpu.toFixed(2)} s of CPU`);
    report(`${name}: bagit-python`, single.wall, `s, ${single.cpu.toFixed(2)} s of CPU`);
    report(`${name}: bagit-python on every core`, parallel.wall, `s, ${parallel.cpu.toFixed(2)} s of CPU`);
    report(`${name}: Fonds takes`, fonds.wall / Math.min(single.wall, parallel.wall), "of the faster one's time", 0.5);
  }
}
