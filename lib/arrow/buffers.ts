import { addon } from '../addon/addon.ts';

export function offsetsOf(lengths: ArrayLike<number>): Int32Array {
  const offsets = new Int32Array(lengths.length + 1);
  offsets.set(lengths, 1);
  return addon().accumulate(offsets);
}

/** The offsets of `count` lists of one length, in `offsets` where that is given. */
export function evenOffsets(count: number, length: number, offsets = new Int32Array(count + 1)): Int32Array {
  return addon().accumulate(offsets.fill(length).fill(0, 0, 1));
}
