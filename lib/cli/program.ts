import { Command, CommanderError, Option } from 'commander';
import { codeOf, FondsError, messageOf } from '../errors.js';
import { VERSION } from '../version.js';
import { accessCommands } from './commands/access.js';
import { collectionCommands } from './commands/collections.js';
import { datasetCommands } from './commands/datasets.js';
import { doctorCommands } from './commands/doctor.js';
import { importCommands } from './commands/imports.js';
import { ingestCommands } from './commands/ingest.js';
import { jobCommands } from './commands/jobs.js';
import { miningCommands } from './commands/mining.js';
import { packageCommands } from './commands/packages.js';
import { readingCommands } from './commands/reading.js';
import { recordCommands } from './commands/record.js';
import { selectionCommands } from './commands/selections.js';
import { serverCommands } from './commands/server.js';
import { toolCommands } from './commands/tools.js';
import { userCommands } from './commands/users.js';
import { EXIT, type OpenHome, positiveNumber, Session } from './session.js';
import { tell } from './terminal.js';

// Commands import only types and small helpers at their top, so that help and usage errors load nothing else.
const COMMANDS = [
  ingestCommands,
  readingCommands,
  datasetCommands,
  collectionCommands,
  importCommands,
  selectionCommands,
  recordCommands,
  toolCommands,
  packageCommands,
  miningCommands,
  doctorCommands,
  jobCommands,
  serverCommands,
  accessCommands,
  userCommands,
];

/** Runs one command line, and gives its exit code. */
export async function runProgram(args: string[], openHome: OpenHome): Promise<number> {
  const program = new Command('fonds')
    .description('Store, search, replay and analyse web archives and archival packages.')
    .version(VERSION)
    .addOption(
      new Option('--home <dir>', "the folder of the local store (default: the user's data folder)").env('FONDS_HOME'),
    )
    .option('--workers <n>', 'worker threads (default: one a core)', positiveNumber)
    .option('--json', 'print results as JSON')
    .addOption(
      new Option('--endpoint <url>', 'work on a server or deployment, with the token in FONDS_TOKEN').env(
        'FONDS_ENDPOINT',
      ),
    )
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  const session = new Session(program, openHome);
  for (const addCommands of COMMANDS) addCommands(program, session);
  try {
    await program.parseAsync(args, { from: 'user' });
    return session.exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    const { describeFailure } = await import('../jobs/calls.js');
    tell(`error: ${describeFailure(error).message}`);
    // Neither the user's doing nor the system's: a fault in Fonds, which the trace helps to report.
    if (!(error instanceof FondsError) && !codeOf(error)) console.error(error);
    return error instanceof FondsError && error.kind === 'invalid' && error.field ? EXIT.usage : EXIT.failed;
  } finally {
    await session.close().catch((error) => tell(`error: ${messageOf(error)}`));
  }
}
