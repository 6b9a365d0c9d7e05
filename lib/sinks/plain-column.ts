import { Binary, Data, type DataType, List, Type, Utf8 } from 'apache-arrow';
import { copyAs, decodedType } from '../arrow/decode.ts';
import { evenOffsets } from '../arrow/lists.ts';
import { ownType } from '../arrow/own-type.ts';
import type { AnyType } from '../arrow/types.ts';
import { markedField, markedTypeOf } from '../arrow/uuid.ts';
import { SerrateError } from '../core/error.ts';
import type { Column } from './column.ts';

function plainType(type: DataType, column: string): DataType {
  if (type.typeId === Type.Dictionary) return plainType((type as AnyType).dictionary, column);
  if (type.typeId === Type.Utf8View) return new Utf8();
  if (type.typeId === Type.BinaryView) return new Binary();
  if (type.typeId === Type.Union || type.typeId === Type.Interval)
    throw new SerrateError('BAD_DATA', `${type} cannot be written. Cast it, or leave it out.`, { column });
  if (!type.children?.length) return ownType(type);
  const children = type.children.map((child) =>
    markedField(child.name, plainType(markedTypeOf(child), column), child.nullable),
  );
  if (type.typeId === Type.FixedSizeList) return new List(children[0]);
  return Object.create(ownType(type), { children: { value: children } });
}

/** A slice of the library's own null array loses its count of nulls, which makes it invalid once written. */
class Nulls extends Data {
  override slice(_: number, length: number): Data {
    return new Nulls(this.type, 0, length, length);
  }
}

function plainData(data: Data, type: DataType, column: string): Data {
  if (data.type.typeId === Type.Dictionary)
    return plainData(copyAs(decodedType(data.type), data, column), type, column);
  if (type.typeId === Type.Null) return new Nulls(type, 0, data.length, data.length);
  const isView = data.typeId === Type.Utf8View || data.typeId === Type.BinaryView;
  if (isView) return copyAs(type, data, column);
  const { offset, length, nullCount, stride, values, nullBitmap } = data;
  const valueOffsets = data.typeId === Type.FixedSizeList ? evenOffsets(length, stride) : data.valueOffsets;
  const children = data.children.map((child, at) => plainData(child, type.children[at].type, column));
  return new Data(type, offset, length, nullCount, [valueOffsets, values, nullBitmap], children);
}

/**
 * Rebuilds a column from any copy of apache-arrow, sharing its buffers. Dictionaries are decoded, since each write
 * may bring another. Views and fixed-size lists become plain text, binary and lists, which every reader knows: pyarrow cannot
 * read a null fixed-size list from Parquet.
 */
export function plainColumn(name: string, given: DataType, chunks: readonly Data[]): Column {
  const type = plainType(given, name);
  return { name, type, chunks: chunks.filter(({ length }) => length > 0).map((chunk) => plainData(chunk, type, name)) };
}
