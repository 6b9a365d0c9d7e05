import type { Tables } from '../../plan/tables.ts';
import type { Split } from '../../sources/part.ts';
import { rowCountOf } from './segment-rows.ts';
import { describeTable } from './tables.ts';

/** The first row of each item. */
export function itemSplits({ raw: { items }, firstRows }: Tables, inputs: readonly string[]): Split[] {
  const isFirst = new Uint8Array(rowCountOf(items));
  for (const row of firstRows) isFirst[row] = 1;
  let begin = 0;
  return describeTable(items, inputs).map((batches, at) => {
    const { file = "the sampler's table", firstRow, rows, lines } = items.segments[at];
    const mask = isFirst.subarray(begin, begin + rows);
    begin += rows;
    const filter = mask.includes(0) ? { begin: 0, end: rows, mask } : undefined;
    return { file, lineOf: (row) => lines?.lineOf(row), native: { firstRow, filter }, data: () => batches };
  });
}
