import { type Data, Vector } from 'apache-arrow';
import { namesOf } from '../../arrow/data.ts';
import { TYPE } from '../../arrow/types.ts';
import { SerrateError } from '../../core/error.ts';
import type { RawTable, Segment } from '../../plan/raw-table.ts';
import { recordBatchesOf, rowCountOf } from '../table/segment-rows.ts';
import { emptySpans, type Spans } from '../table/spans.ts';
import { KeyIndex } from './key-index.ts';

/** A scalar column as numbered keys. A number's key is its shortest text, and a bool's is 0 or 1. */
export interface KeyColumn {
  name: string;
  index: KeyIndex;
  /** For each row. */
  keys: Int32Array;
}

const COMMA = 44;

export function chunksOf(segment: Segment, column: string): Data[] {
  return recordBatchesOf(segment).map(({ schema, data }) => data.children[namesOf(schema).indexOf(column)]);
}

function spansOf(data: Data): Spans {
  const { length, typeId, values, valueOffsets } = data;
  if (typeId === TYPE.utf8 || typeId === TYPE.binary) {
    const begins: Int32Array = valueOffsets.subarray(0, length);
    // A null may cover bytes.
    const ends = begins.map((begin, row) => (data.getValid(row) ? valueOffsets[row + 1] : begin));
    return { bytes: values, begins, ends };
  }
  const numbers =
    typeId === TYPE.int && data.nullCount === 0
      ? values.subarray(0, length)
      : Array.from(new Vector([data]), (value) =>
          Number.isNaN(value) ? null : typeId === TYPE.bool && value !== null ? Number(value) : value,
        );
  const spans = emptySpans(Buffer.from(`${numbers.join()},`), length);
  for (let row = 0, at = 0; row < length; row++, at++) {
    spans.begins[row] = at;
    while (spans.bytes[at] !== COMMA) at++;
    spans.ends[row] = at;
  }
  return spans;
}

/** Keys that `index` lacks are added to it. */
export function keyColumn(table: RawTable, name: string, index = new KeyIndex()): KeyColumn {
  const keys = new Int32Array(rowCountOf(table));
  let row = 0;
  for (const segment of table.segments) {
    for (const chunk of chunksOf(segment, name)) {
      if (chunk.children.length > 0) {
        const message = 'it holds lists, and a tree needs one value a row here. Join them into text.';
        throw new SerrateError('BAD_DATA', message, { file: segment.file, column: name });
      }
      const { bytes, begins, ends } = spansOf(chunk);
      for (let at = 0; at < begins.length; at++) keys[row++] = index.add(bytes, begins[at], ends[at]);
    }
  }
  return { name, index, keys };
}

export function allChunksOf({ segments }: RawTable, column: string): Data[] {
  return segments.flatMap((segment) => chunksOf(segment, column));
}

/** The value of each key, where every one is an integer in its shortest form. */
export function integersOf(index: KeyIndex): bigint[] | undefined {
  const integers: bigint[] = [];
  for (let key = 0; key < index.size; key++) {
    const text = index.textOf(key);
    if (!/^(0|-?[1-9]\d*)$/.test(text)) return undefined;
    integers.push(BigInt(text));
  }
  return integers;
}

/** The keys in the order of their values, which are distinct. */
export function ascendingKeys(numbers: readonly (bigint | number)[]): Int32Array {
  // Comparing bigints is slow, so they only settle what their doubles cannot.
  const rough = new Float64Array(numbers.map(Number));
  const keys = numbers.map((_, key) => key);
  return new Int32Array(keys.sort((a, b) => rough[a] - rough[b] || (numbers[a] < numbers[b] ? -1 : 1)));
}

export function fitsInt64(integer: bigint): boolean {
  return BigInt.asIntN(64, integer) === integer;
}
