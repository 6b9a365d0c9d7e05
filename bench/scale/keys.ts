// Keys of eight hex digits, as in the Criteo logs, written straight into typed arrays.
import { type Data, makeData, Utf8 } from 'apache-arrow';

export const KEY_BYTES = 8;

/** The four digits of each 16-bit number, as a little-endian word. */
const DIGIT_WORDS = new Uint32Array(2 ** 16);
const HEX_DIGITS = new TextEncoder().encode('0123456789abcdef');
for (let value = 0; value < DIGIT_WORDS.length; value++) {
  for (let digit = 0; digit < 4; digit++)
    DIGIT_WORDS[value] |= HEX_DIGITS[(value >> (12 - 4 * digit)) & 15] << (8 * digit);
}

/** The keys of `count` 32-bit numbers, one in every `strideBytes`. Any bytes between them are line ends. */
export function hexKeys(count: number, numberAt: (at: number) => number, strideBytes = KEY_BYTES): Uint8Array {
  const bytes = new Uint8Array(count * strideBytes).fill('\n'.charCodeAt(0));
  const view = new DataView(bytes.buffer);
  for (let at = 0; at < count; at++) {
    const number = numberAt(at);
    view.setUint32(at * strideBytes, DIGIT_WORDS[number >>> 16], true);
    view.setUint32(at * strideBytes + 4, DIGIT_WORDS[number & 0xffff], true);
  }
  return bytes;
}

export function keyColumn(count: number, numberAt: (at: number) => number): Data {
  const valueOffsets = new Int32Array(count + 1);
  for (let at = 1; at <= count; at++) valueOffsets[at] = at * KEY_BYTES;
  return makeData({ type: new Utf8(), length: count, nullCount: 0, valueOffsets, data: hexKeys(count, numberAt) });
}
