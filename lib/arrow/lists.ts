import { type Data, Field, List, makeData, makeVector } from 'apache-arrow';
import { offsetsOf } from './buffers.ts';

export type Numbers = Float32Array | Int32Array | BigInt64Array;

export function numbersData(values: Numbers): Data {
  return makeVector(values as Float32Array).data[0];
}

/** Groups the items into consecutive lists of these lengths. */
export function listsOf(items: Data, lengths: ArrayLike<number>): Data {
  const type = new List(new Field('item', items.type, true));
  return makeData({ type, length: lengths.length, nullCount: 0, valueOffsets: offsetsOf(lengths), child: items });
}
