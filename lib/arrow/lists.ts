import { Data, type DataType, Field, Float32, Int32, Int64, List, makeVector } from 'apache-arrow';
import { addon } from '../addon/addon.ts';

export type Numbers = Float32Array | Int32Array | BigInt64Array;

/** By name, as an array may come from another realm. */
const TYPE_OF_ARRAY = { Float32Array: new Float32(), Int32Array: new Int32(), BigInt64Array: new Int64() };

export function numbersData(values: Numbers, length = values.length): Data {
  const type = TYPE_OF_ARRAY[values[Symbol.toStringTag]] ?? makeVector(values as Float32Array).type;
  return new Data<DataType>(type, 0, length, 0, [undefined, values] as never);
}

function listsAt(items: Data, offsets: Int32Array): Data {
  const type = new List(new Field('item', items.type, true));
  return new Data(type, 0, offsets.length - 1, 0, [offsets] as never, [items]);
}

/** Groups the items into consecutive lists of these lengths. */
export function listsOf(items: Data, lengths: ArrayLike<number>): Data {
  return listsAt(items, offsetsOf(lengths));
}

export function evenListsOf(items: Data, length: number): Data {
  return listsAt(items, evenOffsets(items.length / length, length));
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
