#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { runProgram } from '../lib/cli/program.js';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

/**
 * Every worker thread optimises its own copy of the code and starts with a tiny heap. By default a quarter of a short
 * job goes into that. Only the command sets these flags, since they hold for the whole process.
 */
function tuneEngine(): void {
  setFlagsFromString('--initial-old-space-size=48');
  // Later engines have a cheaper first tier of optimisation.
  if (process.versions.node.startsWith('20.'))
    setFlagsFromString('--interrupt-budget=400000 --max-inlined-bytecode-size-cumulative=200');
}

process.exitCode = await runProgram(process.argv.slice(2), async (options) => {
  const { openHome } = await import('./local.js');
  tuneEngine();
  return openHome(options);
});
