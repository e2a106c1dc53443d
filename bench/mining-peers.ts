import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CACHE, scratch } from './measure.js';

const PACKAGES = ['python=3.12', 'scikit-learn', 'spacy', 'spacy-model-en_core_web_sm', 'nltk_data'];

/** The conda environment that FONDS_MINING_PEERS names, or else one that is installed in the cache (about 4 GB). */
function environment(): string {
  const prefix = process.env.FONDS_MINING_PEERS ?? join(CACHE, 'mining-peers');
  if (!existsSync(join(prefix, 'bin/python')))
    execFileSync('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', ...PACKAGES], { stdio: 'inherit' });
  return prefix;
}

export const corpusFolder = (name: string): string => join(environment(), 'lib/nltk_data/corpora', name);

/** Runs a script of bench/peers, which reads JSON from a file and prints JSON. */
export function runPeer<Output>(script: string, input: unknown): Output {
  const path = join(scratch, 'peer-input.json');
  writeFileSync(path, JSON.stringify(input));
  // The peers run with the processor's best kernels, whatever this shell has chosen.
  const { OPENBLAS_CORETYPE: _, OPENBLAS_L2_SIZE: __, ...env } = process.env;
  const command = [fileURLToPath(new URL(`peers/${script}`, import.meta.url)), path];
  return JSON.parse(execFileSync(join(environment(), 'bin/python'), command, { env, maxBuffer: 1 << 30 }).toString());
}
