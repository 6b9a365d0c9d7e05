import { addon } from '../../addon/addon.ts';
import type { BatchDescription } from '../../addon/arrow.ts';
import { NAMELESS_TABLE, type Tables } from '../../plan/tables.ts';
import type { Split } from '../../sources/part.ts';
import { exportRows } from './export-rows.ts';
import { columnsNamed } from './table.ts';

/** The first row of each item. */
export function itemSplits({ raw: { items }, index }: Tables, inputs: readonly string[]): Split[] {
  const source = columnsNamed(items, inputs);
  return addon()
    .listSegments(items.handle)
    .map(({ origin: { file = NAMELESS_TABLE, row: firstRow }, decimal, cuts }) => {
      async function* data(): AsyncIterable<BatchDescription> {
        for (const [at, end] of cuts.slice(1).entries())
          yield { rows: end - cuts[at], columns: await exportRows(source, { begin: cuts[at], end }), decimal };
      }
      const mask = addon().maskRepeats(index, cuts[0], cuts[cuts.length - 1]);
      const filter = mask.length > 0 ? { begin: 0, end: mask.length, mask } : undefined;
      const lineOf = (row: number): number | undefined => addon().placeRow(items.handle, cuts[0] + row - firstRow).line;
      return { file, lineOf, native: { firstRow, filter }, data };
    });
}
