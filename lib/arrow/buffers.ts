// How Arrow lays out the buffers of an array.
import { addon } from '../addon/addon.ts';

export const VIEW_BYTES = 16;
export const INLINE_VIEW_BYTES = 12;
/** Below this, a loop copies faster than a call. */
const SHORT_BYTES = 48;

export function copyBytes(from: Uint8Array, begin: number, end: number, to: Uint8Array, at: number): void {
  if (end - begin > SHORT_BYTES) to.set(from.subarray(begin, end), at);
  else for (let byte = begin; byte < end; byte++) to[at + byte - begin] = from[byte];
}

export function bitmapOf(length: number, isSet: (at: number) => boolean): Uint8Array {
  const bits = new Uint8Array(Math.ceil(length / 64) * 8);
  for (let at = 0; at < length; at++) if (isSet(at)) bits[at >> 3] |= 1 << (at & 7);
  return bits;
}

export function everyRow(length: number): Int32Array {
  const rows = new Int32Array(length);
  for (let row = 0; row < length; row++) rows[row] = row;
  return rows;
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

/** For a range that foreign offsets give. */
export function checkRange(begin: number, end: number, length: number): void {
  if (!(begin >= 0 && begin <= end && end <= length)) throw new RangeError('an offset is out of range');
}
