import { Command } from 'commander';
import { type Inspection, loadEncoder } from '../index.ts';
import { writeValueCounts } from '../jobs/store/value-counts.ts';
import { wholeNumber } from './flags.ts';
import { counted, grouped } from './progress.ts';

interface Flags {
  json?: boolean;
  top?: number;
  counts?: string;
  overwrite?: boolean;
}

/** As many as fit on a line. */
const KEYS_IN_TABLE = 3;

function percent(share: number | undefined): string {
  return share === undefined ? '' : `${(100 * share).toFixed(1)}%`;
}

function tabulate({ rows, features, joins = [] }: Inspection): string {
  const table = [
    ['feature', 'kind', 'table size', 'null', 'rare', 'coverage', 'most common keys, or fitted numbers'],
    ...features.map(
      ({ name, kind, method, tableSize, nullRate, rareRate, coverage, statistic, topKeys = [], fitted = {} }) => [
        name,
        method ?? kind,
        tableSize === undefined ? '' : grouped(tableSize),
        ...[nullRate, rareRate, coverage].map(percent),
        [
          ...(statistic ? [`${statistic.method} of ${counted(statistic.keys, 'key')}`] : []),
          ...(statistic?.mean === undefined ? [] : [`label mean ${Number(statistic.mean.toPrecision(6))}`]),
          ...topKeys.map(({ key, count }) => JSON.stringify(key) + (count === null ? '' : ` (${grouped(count)})`)),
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
  const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)));
  const align = (cell: string, column: number): string =>
    column >= 2 && column <= 5 ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  const joined = joins.map(
    ({ on, keys, columns }) =>
      `Joins ${counted(keys, 'key')} on ${on.join(', ')}, for ${columns.join(', ') || 'nothing'}.`,
  );
  return [
    `Fitted on ${counted(rows, 'row')}.`,
    ...joined,
    '',
    ...table.map((row) => row.map(align).join('  ').trimEnd()),
  ].join('\n');
}

async function inspect(folder: string, { json, top, counts, overwrite }: Flags): Promise<void> {
  const encoder = await loadEncoder(folder, { device: 'cpu' });
  if (counts !== undefined) {
    await writeValueCounts(encoder, counts, overwrite);
    console.error(`Wrote the value counts to ${counts}.`);
  }
  console.log(
    json ? JSON.stringify(encoder.inspect({ top }), null, 2) : tabulate(encoder.inspect({ top: top ?? KEYS_IN_TABLE })),
  );
}

export const inspectCommand = new Command('inspect')
  .description('show the table sizes, null and rare rates and most common keys of an encoder')
  .argument('<folder>', 'a saved encoder')
  .option('--json', 'print JSON')
  .option('--top <count>', 'how many keys to list for each feature', wholeNumber)
  .option('--counts <folder>', 'also write a value-count file for each vocabulary')
  .option('--overwrite', 'replace existing output')
  .action(inspect);
