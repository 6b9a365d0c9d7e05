// Arrays of times and decimals, from the integers that they store.
import { Data, makeData } from 'apache-arrow';

/** `integers` are BigInts or null. */
export function scaledData(type, integers) {
  const widthBytes = new Data(type, 0, 0).stride * type.ArrayType.BYTES_PER_ELEMENT;
  const bytes = new Uint8Array(integers.length * widthBytes);
  const nullBitmap = new Uint8Array(Math.ceil(integers.length / 8));
  for (const [row, integer] of integers.entries()) {
    if (integer !== null) nullBitmap[row >> 3] |= 1 << (row % 8);
    for (let at = 0; at < widthBytes; at++)
      bytes[row * widthBytes + at] = Number(((integer ?? -7n) >> BigInt(8 * at)) & 0xffn);
  }
  return makeData({ type, length: integers.length, nullBitmap, data: new type.ArrayType(bytes.buffer) });
}
