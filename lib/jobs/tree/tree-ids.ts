import { Binary, type Data, Int64, makeData } from 'apache-arrow';
import { TYPE } from '../../arrow/types.ts';
import { SerrateError } from '../../core/error.ts';
import type { RawTable } from '../../plan/raw-table.ts';
import { placeOf } from '../table/segment-rows.ts';
import { utf8Of } from '../table/spans.ts';
import { allChunksOf, fitsInt64, type KeyColumn } from './key-column.ts';
import type { TreeShape } from './tree-shape.ts';

const INNER_PREFIX = 'nonleaf#';

function refuse(table: RawTable, { name, index, keys }: KeyColumn, key: number, problem: string): never {
  const place = { ...placeOf(table, keys.indexOf(key)), column: name };
  throw new SerrateError('BAD_DATA', `the id "${index.textOf(key)}" ${problem}`, place);
}

/** A float is an id only where nothing can have been rounded away. */
export function checkFloatIds(table: RawTable, ids: KeyColumn): void {
  let start = 0;
  for (const { typeId, length, values } of allChunksOf(table, ids.name)) {
    const largest = 2 ** ({ 2: 11, 4: 24 }[values?.BYTES_PER_ELEMENT as number] ?? 53);
    for (const key of typeId === TYPE.float ? ids.keys.subarray(start, start + length) : []) {
      const id = Number(ids.index.textOf(key));
      if (!Number.isInteger(id) || Math.abs(id) >= largest)
        refuse(table, ids, key, 'is a float that is no exact integer. Store ids as integers or text.');
    }
    start += length;
  }
}

/** An inner node's id is the largest item id + its code + 1. `rows` has each item's row. */
export function integerIds(
  table: RawTable,
  ids: KeyColumn,
  integers: readonly bigint[],
  rows: Int32Array,
  { begins, codes, firstLeaf }: TreeShape,
): Data {
  let largest = integers[0];
  for (const id of integers) if (id > largest) largest = id;
  const room = BigInt(codes[firstLeaf - 1] + 1);
  const unfit = integers.findIndex((id) => !fitsInt64(id === largest ? id + room : id));
  const cure = 'Renumber the items, or make the ids text by putting a letter before them.';
  if (unfit >= 0) refuse(table, ids, unfit, `overflows int64, or leaves no room in it for the inner nodes. ${cure}`);
  const data = new BigInt64Array(codes.length);
  for (let node = 0; node < codes.length; node++)
    data[node] = node < firstLeaf ? largest + BigInt(codes[node] + 1) : integers[ids.keys[rows[begins[node]]]];
  return makeData({ type: new Int64(), data, nullCount: 0 });
}

/** An inner node's id is its code after a prefix. These are added to the index of `ids`. */
export function textIds(
  table: RawTable,
  ids: KeyColumn,
  rows: Int32Array,
  { begins, codes, firstLeaf }: TreeShape,
): Data {
  const scratch = Buffer.alloc(64);
  const keys = begins.map((item, node) => {
    if (node >= firstLeaf) return ids.keys[rows[item]];
    const key = ids.index.add(scratch, 0, scratch.write(INNER_PREFIX + codes[node]));
    return key < rows.length ? refuse(table, ids, key, 'is also that of an inner node. Rename the item.') : key;
  });
  const text = utf8Of(ids.index.spansOf(keys));
  return allChunksOf(table, ids.name).some(({ typeId }) => typeId === TYPE.binary) ? text.clone(new Binary()) : text;
}
