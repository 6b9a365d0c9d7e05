import { Binary, Data, type DataType, Field, Type, Utf8, Vector, vectorFromArray } from 'apache-arrow';
import { SerrateError } from '../error.ts';
import { take, takenType } from '../formats/arrow-take.ts';
import type { AnyType } from '../formats/arrow-types.ts';

function plainType(type: DataType, column: string): DataType {
  if (type.typeId === Type.Dictionary) return plainType((type as AnyType).dictionary, column);
  if (type.typeId === Type.Utf8View) return new Utf8();
  if (type.typeId === Type.BinaryView) return new Binary();
  if (type.typeId === Type.Union || type.typeId === Type.Interval)
    throw new SerrateError('BAD_DATA', `${type} cannot be written. Cast it, or leave it out.`, { column });
  if (!type.children?.length) return type;
  const children = type.children.map((child) => new Field(child.name, plainType(child.type, column), child.nullable));
  return Object.create(type, { children: { value: children } });
}

function decoded(data: Data): Data {
  const items = Array.from({ length: data.length }, (_, row) => row);
  return take(takenType(data.type as AnyType) as AnyType, { sources: items.map(() => data), items });
}

function plainData(data: Data, type: DataType): Data {
  if (data.type.typeId === Type.Dictionary) return plainData(decoded(data), type);
  const isView = data.type.typeId !== type.typeId;
  if (isView) return vectorFromArray([...new Vector([data])], type).data[0];
  const { offset, length, nullCount, valueOffsets, values, nullBitmap } = data;
  const children = data.children.map((child, at) => plainData(child, type.children[at].type));
  return new Data(type, offset, length, nullCount, [valueOffsets, values, nullBitmap], children);
}

/**
 * Rebuilds a column from any copy of apache-arrow, sharing its buffers. Dictionaries are decoded, since each write
 * may bring another, and views become the text or bytes that every reader knows.
 */
export function plainVector(type: DataType, chunks: readonly Data[], column: string): Vector {
  const plain = plainType(type, column);
  const filled = chunks.filter(({ length }) => length > 0);
  return filled.length > 0 ? new Vector(filled.map((chunk) => plainData(chunk, plain))) : vectorFromArray([], plain);
}
