import { type Command, Option } from 'commander';
import { type BatchesOptions, SerrateError } from '../index.ts';
import { readPath } from '../storage/contents.ts';
import { commaList, shardOf, wholeNumber } from './flags.ts';

/** The options whose flags have the same name and value. */
const SAME_AS_FLAGS = [
  'batchSize',
  'mode',
  'features',
  'prefetch',
  'seed',
  'epoch',
  'shard',
  'dropRemainder',
  'index',
  'keep',
  'debug',
] as const;

export interface LoaderFlags extends Pick<BatchesOptions, (typeof SAME_AS_FLAGS)[number]> {
  shuffle: boolean;
  shuffleRows?: number;
  resume?: string;
}

export function addLoaderFlags(command: Command): Command {
  return command
    .option('--batch-size <rows>', 'default 8192', wholeNumber)
    .addOption(
      new Option('--mode <mode>', 'default eval; train shuffles; predict needs no labels').choices([
        'train',
        'eval',
        'predict',
      ]),
    )
    .option('--shuffle-rows <rows>', 'shuffle, mixing rows within a window of this size', wholeNumber)
    .addOption(new Option('--no-shuffle', 'keep file order, even to train').conflicts('shuffleRows'))
    .option('--seed <number>', 'default 0', wholeNumber)
    .option('--epoch <number>', 'default 0', wholeNumber)
    .option('--shard <index/count>', "only this rank's rows; --out is then a folder of parts", shardOf)
    .option('--drop-remainder', 'keep full batches only')
    .option('--index <file>', "where row counts are kept, and ranks share a table's session")
    .option('--resume <file>', "go on from a loader's state, as JSON")
    .option('--features <a,b>', 'encode only these', commaList)
    .option('--keep <a,b|all>', 'pass these columns through', (text) => (text === 'all' ? text : commaList(text)))
    .option('--debug', 'add the column __features__')
    .option('--prefetch <batches>', 'how many to make ahead', wholeNumber);
}

async function readState(file: string): Promise<BatchesOptions['resume']> {
  const text = (await readPath(file)).toString();
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new SerrateError('BAD_OPTION', "it is not JSON. Give --resume a loader's state().", { file }, { cause });
  }
}

export async function loaderOptions(flags: LoaderFlags): Promise<BatchesOptions> {
  const window = flags.shuffleRows === undefined ? undefined : { rows: flags.shuffleRows };
  return {
    ...Object.fromEntries(SAME_AS_FLAGS.map((name) => [name, flags[name]])),
    shuffle: flags.shuffle && window,
    resume: flags.resume === undefined ? undefined : await readState(flags.resume),
  };
}
