import { type Data, makeData, Utf8 } from 'apache-arrow';
import { copyBytes } from '../../arrow/buffers.ts';

/** A column of text that lies in one buffer. An empty span is a missing value. */
export interface Spans {
  bytes: Uint8Array;
  begins: Int32Array;
  ends: Int32Array;
}

export function emptySpans(bytes: Uint8Array, rows: number): Spans {
  return { bytes, begins: new Int32Array(rows), ends: new Int32Array(rows) };
}

export function hasBytesAt(bytes: Uint8Array, at: number, wanted: Uint8Array): boolean {
  for (let byte = 0; byte < wanted.length; byte++) if (bytes[at + byte] !== wanted[byte]) return false;
  return true;
}

/** Cuts [begin, end) at each delimiter into one row of `columns`, and gives the count of parts, which may be another. */
export function splitInto(
  columns: Spans[],
  row: number,
  bytes: Uint8Array,
  begin: number,
  end: number,
  delimiter: Uint8Array,
): number {
  const first = delimiter[0];
  let count = 0;
  for (let start = begin, at = begin; at <= end; at++) {
    if (at < end && (bytes[at] !== first || at + delimiter.length > end || !hasBytesAt(bytes, at, delimiter))) continue;
    if (count < columns.length) {
      columns[count].begins[row] = start;
      columns[count].ends[row] = at;
    }
    count++;
    start = at + delimiter.length;
    at = start - 1;
  }
  return count;
}

export function utf8Of({ bytes, begins, ends }: Spans): Data {
  const { length } = begins;
  const valueOffsets = new Int32Array(length + 1);
  for (let row = 0; row < length; row++) valueOffsets[row + 1] = valueOffsets[row] + ends[row] - begins[row];
  const data = new Uint8Array(valueOffsets[length]);
  for (let row = 0; row < length; row++) copyBytes(bytes, begins[row], ends[row], data, valueOffsets[row]);
  return makeData({ type: new Utf8(), length, nullCount: 0, valueOffsets, data });
}
