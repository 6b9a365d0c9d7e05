import { type Data, Field, List, makeData, makeVector } from 'apache-arrow';

export type Numbers = Float32Array | Int32Array | BigInt64Array;

export function numbersData(values: Numbers): Data {
  return makeVector(values as Float32Array).data[0];
}

/** Groups the items into consecutive lists of these lengths. */
export function listsOf(items: Data, lengths: ArrayLike<number>): Data {
  const valueOffsets = new Int32Array(lengths.length + 1);
  for (let at = 0; at < lengths.length; at++) valueOffsets[at + 1] = valueOffsets[at] + lengths[at];
  const type = new List(new Field('item', items.type, true));
  return makeData({ type, length: lengths.length, nullCount: 0, valueOffsets, child: items });
}
