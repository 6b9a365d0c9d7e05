import { Command, Option } from 'commander';
import { buildHistories, type HistoryOptions } from '../index.ts';
import {
  addMemoryFlag,
  addReadFlags,
  commaList,
  INPUT_HELP,
  type ReadFlags,
  readOptions,
  wholeNumber,
} from './flags.ts';
import { formatCount, pluralize } from './format.ts';
import { withProgress } from './progress.ts';

async function saveHistories(inputs: string[], flags: ReadFlags & Omit<HistoryOptions, 'input'>): Promise<void> {
  const { by, orderBy, out, sequences, per, maxLength, minLength, stride, holdOut, memoryLimit, threads, overwrite } =
    flags;
  const shape = { by, orderBy, sequences, per, maxLength, minLength, stride, holdOut };
  const { events, users, badRows, filteredRows, files } = await withProgress('Reading', (onProgress) =>
    buildHistories(inputs, { ...shape, ...readOptions(flags), out, overwrite, memoryLimit, threads, onProgress }),
  );
  const skipped = badRows > 0 ? `, and skipped ${pluralize(badRows, 'bad row')}` : '';
  console.error(`Grouped ${pluralize(events, 'event')} of ${pluralize(users, 'user')}${skipped}.`);
  if (filteredRows > 0) console.error(`Rows left out by --where: ${formatCount(filteredRows)}.`);
  for (const { path, rows } of files) console.error(`Wrote ${pluralize(rows, 'row')} to ${path}.`);
}

const command = new Command('histories')
  .description("group a log of events into each user's history, as Parquet")
  .argument('<events...>', INPUT_HELP)
  .requiredOption('--by <column>', 'the users')
  .requiredOption('--order-by <column>', 'the times: numbers, timestamps or ISO 8601')
  .requiredOption('--out <folder>', 'where to write')
  .option('--sequences <a,b>', 'the columns to collect, each as NAME_history; default: all the others', commaList)
  .addOption(new Option('--per <unit>', 'what gets a row; default user').choices(['user', 'event']))
  .option('--max-length <events>', 'the most in a history', wholeNumber)
  .option('--min-length <events>', 'leaves out rows with a shorter history', wholeNumber)
  .option('--stride <events>', 'gives a user a row for each window, this far apart', wholeNumber)
  .option('--hold-out <events>', "1 keeps each user's last event for test/, and 2 another for validate/", wholeNumber)
  .option('--threads <count>', 'default: one for each core', wholeNumber)
  .option('--overwrite', 'replace earlier histories');

export const historiesCommand = addReadFlags(addMemoryFlag(command, 'events')).action(saveHistories);
