import { Binary, Data, type DataType, Utf8 } from 'apache-arrow';
import { SerrateError } from '../core/error.ts';
import { LARGEST_INT32 } from '../core/limits.ts';
import { bitmapOf, checkRange, copyBytes, INLINE_VIEW_BYTES, VIEW_BYTES } from './buffers.ts';
import { ownType } from './own-type.ts';
import { type AnyType, scalarFormat, TYPE } from './types.ts';

/** Each wanted row's chunk, or -1 for a null, and its place in that chunk. */
interface Located {
  chunks: readonly Data[];
  owners: Int32Array;
  items: Int32Array;
}

function locate(chunks: readonly Data[], rows: Int32Array): Located {
  const starts = [0];
  for (const { length } of chunks) starts.push(starts[starts.length - 1] + length);
  const hasNulls = chunks.map(({ nullCount }) => nullCount > 0);
  const owners = new Int32Array(rows.length).fill(-1);
  const items = new Int32Array(rows.length);
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    if (row < 0) continue;
    if (row >= starts[chunks.length]) throw new RangeError('an index is out of range');
    let owner = 0;
    for (let end = chunks.length; end - owner > 1; ) {
      const middle = (owner + end) >> 1;
      if (starts[middle] <= row) owner = middle;
      else end = middle;
    }
    items[at] = row - starts[owner];
    if (!hasNulls[owner] || chunks[owner].getValid(items[at])) owners[at] = owner;
  }
  return { chunks, owners, items };
}

function gatherNumbers(type: DataType, { chunks, owners, items }: Located): ArrayBufferView {
  const values = new type.ArrayType(items.length);
  // As pairs of words, since a 64-bit integer would be boxed.
  const words = values.BYTES_PER_ELEMENT === 8 ? 2 : 1;
  const wordsOf = (array: Int32Array): Int32Array =>
    words === 1 ? array : new Int32Array(array.buffer, array.byteOffset, 2 * array.length);
  const to = wordsOf(values);
  const from = chunks.map((chunk) => wordsOf(chunk.values));
  if (from.some(({ length }, at) => length < words * chunks[at].length)) throw new RangeError('a buffer is too short');
  for (let at = 0; at < items.length; at++) {
    if (owners[at] < 0) continue;
    for (let word = 0; word < words; word++) to[at * words + word] = from[owners[at]][items[at] * words + word];
  }
  return values;
}

function gatherText({ chunks, owners, items }: Located, isView: boolean): [offsets: Int32Array, bytes: Uint8Array] {
  const views = isView ? chunks.map(({ values }) => new DataView(values.buffer, values.byteOffset, values.length)) : [];
  const span = { bytes: new Uint8Array(), begin: 0, end: 0 };
  const find = (at: number): void => {
    const chunk = chunks[owners[at]];
    span.bytes = chunk.values;
    if (isView) {
      const view = views[owners[at]];
      const start = items[at] * VIEW_BYTES;
      const size = view.getInt32(start, true);
      if (size > INLINE_VIEW_BYTES) span.bytes = chunk.variadicBuffers[view.getInt32(start + 8, true)] as never;
      span.begin = size > INLINE_VIEW_BYTES ? view.getInt32(start + 12, true) : start + 4;
      span.end = span.begin + size;
    } else {
      span.begin = Number(chunk.valueOffsets[items[at]]);
      span.end = Number(chunk.valueOffsets[items[at] + 1]);
    }
    checkRange(span.begin, span.end, span.bytes?.length ?? 0);
  };
  const offsets = new Int32Array(items.length + 1);
  let sizeBytes = 0;
  for (let at = 0; at < items.length; at++) {
    if (owners[at] >= 0) {
      find(at);
      sizeBytes += span.end - span.begin;
    }
    offsets[at + 1] = sizeBytes;
  }
  if (sizeBytes > LARGEST_INT32) throw new SerrateError('LIMIT', 'a column has over 2 GiB of text. Use shorter cells.');
  const bytes = new Uint8Array(sizeBytes);
  for (let at = 0; at < items.length; at++) {
    if (owners[at] < 0) continue;
    find(at);
    copyBytes(span.bytes, span.begin, span.end, bytes, offsets[at]);
  }
  return [offsets, bytes];
}

/**
 * Some rows of a scalar column, counted over its chunks, as one new array; -1 gives a null. Text comes in its plain
 * form. Unlike `take`, it makes no object for a row. Damaged buffers are a RangeError.
 */
export function gatherRows(type: DataType, chunks: readonly Data[], rows: Int32Array): Data {
  const { length } = rows;
  if (type.typeId === TYPE.null) return new Data(ownType(type), 0, length, length);
  const located = locate(chunks, rows);
  const { owners, items } = located;
  const nullCount = owners.includes(-1) ? owners.reduce((count, owner) => count + Number(owner < 0), 0) : 0;
  const validity = nullCount > 0 ? bitmapOf(length, (at) => owners[at] >= 0) : undefined;
  const make = (own: DataType, offsets: Int32Array | undefined, values: ArrayBufferView): Data =>
    new Data(ownType(own), 0, length, nullCount, [offsets, values, validity] as never);

  const format = scalarFormat(type as AnyType) ?? '';
  if (/[uz]$/i.test(format))
    return make(/u$/i.test(format) ? new Utf8() : new Binary(), ...gatherText(located, format[0] === 'v'));
  if (type.typeId !== TYPE.bool) return make(type, undefined, gatherNumbers(type, located));
  const isTrue = (at: number): boolean => {
    const { values, offset } = chunks[owners[at]];
    return ((values[(offset + items[at]) >> 3] >> ((offset + items[at]) & 7)) & 1) === 1;
  };
  return make(
    type,
    undefined,
    bitmapOf(length, (at) => owners[at] >= 0 && isTrue(at)),
  );
}
