import { type Data, Field, List, makeData, makeVector } from 'apache-arrow';
import { addon } from '../addon/addon.ts';

export type Numbers = Float32Array | Int32Array | BigInt64Array;

export function numbersData(values: Numbers): Data {
  return makeVector(values as Float32Array).data[0];
}

/** Groups the items into consecutive lists of these lengths. */
export function listsOf(items: Data, lengths: ArrayLike<number>): Data {
  const type = new List(new Field('item', items.type, true));
  return makeData({ type, length: lengths.length, nullCount: 0, valueOffsets: offsetsOf(lengths), child: items });
}

export function offsetsOf(lengths: ArrayLike<number>): Int32Array {
  const offsets = new Int32Array(lengths.length + 1);
  offsets.set(lengths, 1);
  return addon().accumulate(offsets);
}

/** The offsets of `count` lists of one length, in `offsets` where that is given. */
export function evenOffsets(count: number, length: number, offsets = new Int32Array(count + 1)): Int32Array {
  return addon().accumulate(offsets.fill(length).fill(0, 0, 1));
}
