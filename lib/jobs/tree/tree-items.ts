import { everyRow } from '../../arrow/buffers.ts';
import { positionOf, SerrateError } from '../../core/error.ts';
import type { RawTable } from '../../plan/raw-table.ts';
import { placeOf } from '../table/segment-rows.ts';
import { countingSort } from './counting-sort.ts';
import { ascendingKeys, type KeyColumn } from './key-column.ts';
import { NONE } from './key-index.ts';
import { type NumberColumn, numbersAgree } from './tree-means.ts';

function refuseConflict(
  table: RawTable,
  ids: KeyColumn,
  { name, index, keys }: KeyColumn,
  first: number,
  row: number,
): never {
  const [earlier, later] = [placeOf(table, first), placeOf(table, row)];
  const where = `${positionOf(earlier)}${earlier.file === later.file ? '' : ` of ${earlier.file}`}`;
  const values = `"${index.textOf(keys[row])}" here, and "${index.textOf(keys[first])}" in ${where}`;
  const message = `item "${ids.index.textOf(ids.keys[row])}" has ${values}. Keep one of the rows, or leave the column out.`;
  throw new SerrateError('BAD_DATA', message, { ...later, column: name });
}

/** The first row of each id, by its key. Its other rows must agree with that one. */
export function firstRows(
  table: RawTable,
  ids: KeyColumn,
  attributes: readonly KeyColumn[],
  numeric: readonly NumberColumn[],
): Int32Array {
  const rows = new Int32Array(ids.index.size).fill(NONE);
  for (let row = 0; row < ids.keys.length; row++) {
    const key = ids.keys[row];
    if (key === NONE)
      throw new SerrateError('BAD_DATA', 'the id is missing. Fill it in, or remove the row.', {
        ...placeOf(table, row),
        column: ids.name,
      });
    const first = rows[key];
    if (first === NONE) {
      rows[key] = row;
      continue;
    }
    const other =
      attributes.find(({ keys }) => keys[first] !== keys[row]) ??
      numeric.find((column) => !numbersAgree(column, first, row));
    if (other) refuseConflict(table, ids, other, first, row);
  }
  return rows;
}

function byText({ index }: KeyColumn): Int32Array {
  return everyRow(index.size).sort((a, b) => index.compare(a, b));
}

/** The items' rows by category, as text with a missing one first, and then by id. */
export function sortItems(
  rows: Int32Array,
  ids: KeyColumn,
  integers: readonly bigint[] | undefined,
  category: KeyColumn,
): Int32Array {
  const byId = integers ? ascendingKeys(integers) : byText(ids);
  const { index, keys } = category;
  const ranks = new Int32Array(index.size + 1);
  for (const [rank, key] of byText(category).entries()) ranks[key + 1] = rank + 1;
  return countingSort(
    byId.map((key) => rows[key]),
    ranks.length,
    (row) => ranks[keys[row] + 1],
  );
}
