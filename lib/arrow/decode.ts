// The arrays that the addon makes, which have no dictionaries.
import { Data, type DataType, type Field, FixedSizeList, LargeList, List, Map_, Struct } from 'apache-arrow';
import { addon } from '../addon/addon.ts';
import type { NativeArray } from '../addon/arrow.ts';
import { callNative } from '../addon/errors.ts';
import { checkAttached } from './attached.ts';
import { ArrayDescriber, describeType, formatOf } from './describe.ts';
import { ownType } from './own-type.ts';
import { type AnyType, TYPE } from './types.ts';

/** The type with each dictionary replaced by the type of its entries. */
export function decodedType(given: DataType): DataType {
  const type = given as AnyType;
  if (type.typeId === TYPE.dictionary) return decodedType(type.dictionary);
  const fields = (type.children ?? []).map((field): Field => field.clone({ type: decodedType(field.type) }));
  if (type.typeId === TYPE.list) return new List(fields[0]);
  if (type.typeId === TYPE.largeList) return new LargeList(fields[0]);
  if (type.typeId === TYPE.fixedSizeList) return new FixedSizeList(type.listSize, fields[0]);
  if (type.typeId === TYPE.map) return new Map_(fields[0] as Map_['children'][0]);
  return type.typeId === TYPE.struct ? new Struct(fields) : ownType(type);
}

export function dataOf(type: DataType, array: NativeArray): Data {
  const [length, nullCount, validity, offsets, values = 0, viewTexts = 0, children] = array;
  const format = formatOf(type);
  const Offsets = ['U', 'Z', '+L'].includes(format) ? BigInt64Array : Int32Array;
  const buffers = [
    offsets && new Offsets(offsets),
    format === 'n' || format[0] === '+' ? undefined : new type.ArrayType(values),
    validity && new Uint8Array(validity),
  ];
  const below = children.map((child, at) => dataOf(type.children[at].type, child));
  const variadic = format[0] === 'v' ? [new Uint8Array(viewTexts as ArrayBuffer)] : [];
  return new Data(type, 0, length, nullCount, buffers as never, below, undefined, variadic);
}

/** `type` is the array's decoded type, but may have text in place of views. */
export function copyAs(type: DataType, data: Data, column: string): Data {
  checkAttached(data, { column });
  const copy = (): NativeArray => addon().copyArray(new ArrayDescriber().describe(data), describeType(type));
  return dataOf(type, callNative(copy, { inputs: [column] }));
}
