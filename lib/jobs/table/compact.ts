import { Data, Field, List, Map_, Struct } from 'apache-arrow';
import { bitmapOf, checkRange, everyRow } from '../../arrow/buffers.ts';
import { gatherRows } from '../../arrow/gather.ts';
import { ownType } from '../../arrow/own-type.ts';
import { type AnyType, TYPE } from '../../arrow/types.ts';

function validityOf(data: Data): Uint8Array | undefined {
  return data.nullCount > 0 ? bitmapOf(data.length, (row) => data.getValid(row)) : undefined;
}

function indicesOf(data: Data): Int32Array {
  const indices = new Int32Array(data.length).fill(-1);
  for (let row = 0; row < data.length; row++) {
    if (!data.getValid(row)) continue;
    const index = Number(data.values[row]);
    if (!(index >= 0 && index < (data.dictionary?.length ?? 0))) throw new RangeError('an index is out of range');
    indices[row] = index;
  }
  return indices;
}

function compactEntries({ children, length }: Data, begin: number, end: number): Data {
  if (end > length) throw new RangeError('an offset is out of range');
  const [key, value] = children.map((child) => compactRange(child, begin, end));
  const type = new Struct([new Field('key', key.type, false), new Field('value', value.type, true)]);
  return new Data(type, 0, end - begin, 0, undefined, [key, value]);
}

function compactRange(data: Data, begin: number, end: number): Data {
  checkRange(begin, end, data.length);
  return compact(data.slice(begin, end - begin));
}

function compactLists(data: Data): Data {
  const { length, nullCount, stride, typeId, valueOffsets } = data;
  const offsetAt = (row: number): number => (typeId === TYPE.fixedSizeList ? row * stride : Number(valueOffsets[row]));
  const offsets = everyRow(length + 1).map((row) => offsetAt(row) - offsetAt(0));
  const isMap = typeId === TYPE.map;
  const child = (isMap ? compactEntries : compactRange)(data.children[0], offsetAt(0), offsetAt(length));
  const type = isMap
    ? new Map_(new Field('entries', child.type, false) as Map_['children'][0])
    : new List(new Field('item', child.type, true));
  return new Data(type, 0, length, nullCount, [offsets, undefined, validityOf(data)] as never, [child]);
}

/** Text that is in the plain form already shares its bytes. */
function compactText(data: Data): Data {
  const { type, length, nullCount, values, valueOffsets } = data;
  const offsets = new Int32Array(length + 1);
  for (let row = 1; row <= length; row++) {
    offsets[row] = valueOffsets[row] - valueOffsets[0];
    if (!(valueOffsets[row] >= valueOffsets[row - 1])) throw new RangeError('an offset is out of range');
  }
  checkRange(valueOffsets[0], valueOffsets[length], values.length);
  const bytes = values.subarray(valueOffsets[0], valueOffsets[length]);
  return new Data(ownType(type), 0, length, nullCount, [offsets, bytes, validityOf(data)] as never);
}

/**
 * A column of a type that the addon reads, from any copy of apache-arrow, with no byte of other rows. Dictionaries are
 * decoded, and text and lists come in their plain forms. Damaged buffers are a RangeError.
 */
export function compact(data: Data): Data {
  const type = data.type as AnyType;
  if (type.typeId === TYPE.dictionary) return gatherRows(type.dictionary, data.dictionary?.data ?? [], indicesOf(data));
  if ((type.typeId === TYPE.utf8 || type.typeId === TYPE.binary) && data.length > 0) return compactText(data);
  return data.children.length > 0 ? compactLists(data) : gatherRows(type, [data], everyRow(data.length));
}
