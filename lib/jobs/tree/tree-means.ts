import { type Data, Float64, Int64, makeData } from 'apache-arrow';
import { bitmapOf } from '../../arrow/buffers.ts';
import { TYPE } from '../../arrow/types.ts';
import { SerrateError } from '../../core/error.ts';
import type { RawTable, Segment } from '../../plan/raw-table.ts';
import { isMissingNumber, numberOf } from '../infer/tokens.ts';
import { placeOf } from '../table/segment-rows.ts';
import { allChunksOf, fitsInt64, type KeyColumn, keyColumn } from './key-column.ts';
import type { TreeShape } from './tree-shape.ts';

export interface NumberColumn extends KeyColumn {
  /** For each row; NaN where it is missing. */
  reals: Float64Array;
  /** For each key, where the column holds integers alone. */
  integers?: bigint[];
}

/** Undefined where it is no finite number, or where its comma has two readings. */
function readReal(text: string, decimal: Segment['decimal']): number | undefined {
  if (isMissingNumber(text)) return Number.NaN;
  if (decimal === '.' || decimal === ',') return numberOf(text, decimal);
  if (!text.includes(',')) return numberOf(text);
  const [withPoint, withComma] = [numberOf(text, '.'), numberOf(text, ',')];
  if (withComma === undefined) return withPoint;
  return withPoint === undefined && decimal === 'either' ? withComma : undefined;
}

function exactIntegers(texts: readonly string[]): bigint[] | undefined {
  if (!texts.every((text) => /^[+-]?\d+$/.test(text) || isMissingNumber(text))) return undefined;
  const integers = texts.map((text) => (isMissingNumber(text) ? 0n : BigInt(text)));
  return integers.every(fitsInt64) ? integers : undefined;
}

export function numberColumn(table: RawTable, name: string): NumberColumn {
  const column = keyColumn(table, name);
  const texts = Array.from({ length: column.index.size }, (_, key) => column.index.textOf(key).trim());
  const reals = new Float64Array(column.keys.length);
  let start = 0;
  for (const { rows, decimal } of table.segments) {
    for (let row = 0; row < rows; row++) {
      const text = texts[column.keys[start + row]] ?? '';
      const real = readReal(text, decimal);
      if (real === undefined) {
        const cure = text.includes(',') ? 'Set input.decimal.' : 'Correct it, or list it in input.missing.';
        const place = { ...placeOf(table, start + row), column: name };
        throw new SerrateError('BAD_DATA', `"${text.slice(0, 80)}" is not a finite number. ${cure}`, place);
      }
      reals[start + row] = real;
    }
    start += rows;
  }
  const isReal = allChunksOf(table, name).some(({ typeId }) => typeId === TYPE.float || typeId === TYPE.bool);
  return { ...column, reals, integers: isReal ? undefined : exactIntegers(texts) };
}

export function numbersAgree({ keys, reals, integers }: NumberColumn, first: number, second: number): boolean {
  if (Number.isNaN(reals[first]) || Number.isNaN(reals[second])) return Object.is(reals[first], reals[second]);
  return integers ? integers[keys[first]] === integers[keys[second]] : reals[first] === reals[second];
}

function divideToEven(sum: bigint, count: bigint): bigint {
  if (sum < 0n) return -divideToEven(-sum, count);
  const quotient = sum / count;
  const twiceLeft = 2n * (sum % count);
  return twiceLeft > count || (twiceLeft === count && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** Each node's mean over the items that have a value: an int64, rounded half to even, or a float64. */
export function meansOf({ keys, reals, integers }: NumberColumn, rows: Int32Array, shape: TreeShape): Data {
  const { begins, parents, firstLeaf } = shape;
  const { length } = begins;
  const counts = new Int32Array(length);
  const sums = new Float64Array(length);
  const exactSums = new Array<bigint>(integers ? length : 0).fill(0n);
  for (let node = length - 1; node > 0; node--) {
    const row = rows[begins[node]];
    if (node >= firstLeaf && !Number.isNaN(reals[row])) {
      counts[node] = 1;
      sums[node] = reals[row];
      if (integers) exactSums[node] = integers[keys[row]];
    }
    counts[parents[node]] += counts[node];
    sums[parents[node]] += sums[node];
    if (integers) exactSums[parents[node]] += exactSums[node];
  }
  const nullBitmap = bitmapOf(length, (node) => counts[node] > 0);
  if (!integers)
    return makeData({ type: new Float64(), nullBitmap, data: sums.map((sum, node) => sum / (counts[node] || 1)) });
  const data = new BigInt64Array(length);
  for (const [node, sum] of exactSums.entries())
    data[node] = counts[node] > 1 ? divideToEven(sum, BigInt(counts[node])) : sum;
  return makeData({ type: new Int64(), nullBitmap, data });
}
