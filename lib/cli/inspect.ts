import { Command, InvalidArgumentError, Option } from 'commander';
import { type Inspection, loadEncoder } from '../index.ts';
import { writeValueCounts } from '../jobs/store/value-counts.ts';
import { addMemoryFlag, addReadFlags, wholeNumber } from './flags.ts';
import { alignColumns, formatCount, percent, pluralize } from './format.ts';
import { type ProfileFlags, profileFiles } from './profile.ts';
import { showName } from './shown-keys.ts';

interface Flags extends Partial<ProfileFlags> {
  counts?: string;
  threads?: number;
}

/** As many as fit on a line. */
const KEYS_IN_TABLE = 3;
/** Every other flag applies only with `--on`. */
const GENERAL_FLAGS = ['json', 'top', 'counts', 'overwrite', 'threads'];

function tabulate({ rows, features, joins = [] }: Inspection): string {
  const table = [
    ['feature', 'kind', 'table size', 'null', 'rare', 'coverage', 'most common keys, or fitted numbers'],
    ...features.map(
      ({ name, kind, method, tableSize, nullRate, rareRate, coverage, statistic, topKeys = [], fitted = {} }) => [
        name,
        method ?? kind,
        tableSize === undefined ? '' : formatCount(tableSize),
        ...[nullRate, rareRate, coverage].map(percent),
        [
          ...(statistic ? [`${statistic.method} of ${pluralize(statistic.keys, 'key')}`] : []),
          ...(statistic?.mean === undefined ? [] : [`label mean ${Number(statistic.mean.toPrecision(6))}`]),
          ...topKeys.map(
            ({ key, count }) => showName(JSON.stringify(key)) + (count === null ? '' : ` (${formatCount(count)})`),
          ),
          ...Object.entries(fitted).map(
            ([key, value]) =>
              `${key} ${[value]
                .flat()
                .map((number) => Number(number.toPrecision(6)))
                .join(' ')}`,
          ),
        ].join(', '),
      ],
    ),
  ];
  const joined = joins.map(
    ({ on, keys, columns }) =>
      `Joins ${pluralize(keys, 'key')} on ${on.join(', ')}, for ${columns.join(', ') || 'nothing'}.`,
  );
  return [`Fitted on ${pluralize(rows, 'row')}.`, ...joined, '', ...alignColumns(table)].join('\n');
}

/** `0.05` or `5%`. */
function rate(text: string): number {
  const [, digits, sign] = /^((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)(%?)$/.exec(text) ?? [];
  const share = Number(digits) / (sign ? 100 : 1);
  if (share <= 1) return share;
  throw new InvalidArgumentError('It must be a share from 0 to 1, such as 0.05, or a percentage, such as 5%.');
}

function refuseProfileFlags(command: Command): void {
  const stray = command.options.find(
    (option) => !GENERAL_FLAGS.includes(option.name()) && command.getOptionValue(option.attributeName()) !== undefined,
  );
  if (stray) command.error(`error: option '${stray.flags}' needs '--on <input...>', the rows to profile`);
}

async function inspect(folder: string, flags: Flags, command: Command): Promise<void> {
  const { on, json, top, counts, overwrite, threads } = flags;
  if (on === undefined) refuseProfileFlags(command);
  const encoder = await loadEncoder(folder, { device: 'cpu', threads });
  if (on !== undefined) return profileFiles(encoder, folder, { ...flags, on }, KEYS_IN_TABLE);
  if (counts !== undefined) {
    await writeValueCounts(encoder, counts, overwrite);
    console.error(`Wrote the value counts to ${counts}.`);
  }
  console.log(
    json ? JSON.stringify(encoder.inspect({ top }), null, 2) : tabulate(encoder.inspect({ top: top ?? KEYS_IN_TABLE })),
  );
}

const command = new Command('inspect')
  .description('show the table sizes, null and rare rates and most common keys of an encoder, or how an input drifts')
  .argument('<folder>', 'a saved encoder')
  .option('--json', 'print JSON')
  .option('--top <count>', 'how many keys to list for each feature', wholeNumber)
  .option('--counts <folder>', 'also write a value-count file for each vocabulary')
  .option('--overwrite', 'replace existing output')
  .addOption(new Option('--on <input...>', 'profile these files, folders or globs beside the fit').conflicts('counts'))
  .option('--max-unknown <rate>', 'with --on, exit with 1 if a feature has more unknown keys, such as 0.05 or 5%', rate)
  .option('--html <file>', 'with --on, also draw the profile as one self-contained page')
  .option('--threads <count>', 'default: one for each core', wholeNumber);

export const inspectCommand = addReadFlags(addMemoryFlag(command, 'counts', '256MiB')).action(inspect);
