import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { Command, CommanderError } from 'commander';
import { SerrateError } from '../index.ts';
import { doctorCommand } from './doctor.ts';
import { encodeCommand } from './encode.ts';
import { exportCommand } from './export.ts';
import { fitCommand } from './fit.ts';
import { inferCommand } from './infer.ts';
import { inspectCommand } from './inspect.ts';
import { mergeCommand } from './merge.ts';
import { sampleCommand } from './sample.ts';
import { treeCommand } from './tree.ts';

const FAILED = 1;
const BAD_USAGE = 2;
/** Shells report a signal as this plus its number. */
const SIGNALLED = 128;

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : BAD_USAGE;
  console.error(`serrate: ${error instanceof Error ? error.message : error}`);
  return error instanceof SerrateError && ['BAD_SPEC', 'BAD_OPTION'].includes(error.code) ? BAD_USAGE : FAILED;
}

// Exiting, unlike dying of the signal, removes unfinished output.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.once(signal, () => process.exit(SIGNALLED + constants.signals[signal]));
}
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') console.error(`serrate: cannot write to standard output: ${error.message}.`);
  process.exit(error.code === 'EPIPE' ? SIGNALLED + constants.signals.SIGPIPE : FAILED);
});
process.removeAllListeners('warning').on('warning', ({ message }) => console.error(`serrate: warning: ${message}`));

const program = new Command('serrate')
  .description('Turns click logs into recommender training batches.')
  .version(createRequire(import.meta.url)('../../package.json').version)
  .exitOverride();
for (const command of [
  sampleCommand,
  inferCommand,
  fitCommand,
  mergeCommand,
  encodeCommand,
  inspectCommand,
  exportCommand,
  treeCommand,
  doctorCommand,
]) {
  program.addCommand(command.exitOverride());
}
program.parseAsync().catch((error) => {
  process.exitCode = exitStatusOf(error);
});
