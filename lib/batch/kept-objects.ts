import {
  Bool,
  type DataType,
  Field,
  Float64,
  Int64,
  List,
  Map_,
  makeBuilder,
  Null,
  Struct,
  TimestampMillisecond,
  Uint64,
  Utf8,
} from 'apache-arrow';
import { cellReader, type Row } from '../arrow/objects.ts';
import { SerrateError } from '../core/error.ts';
import type { Keep, KeptColumn } from './kept.ts';

const SCALARS = { string: Utf8, number: Float64, boolean: Bool };

const isList = (value: unknown): value is Iterable<unknown> => Array.isArray(value) || ArrayBuffer.isView(value);
const isRecord = (value: unknown): value is Row => typeof value === 'object' && !(Symbol.iterator in (value as object));
const isInt64 = (value: unknown): boolean => typeof value === 'bigint' && BigInt.asIntN(64, value) === value;
const isUint64 = (value: unknown): boolean => typeof value === 'bigint' && BigInt.asUintN(64, value) === value;
const cellOf = (row: Row, name: string): unknown => (Object.hasOwn(row, name) ? (row[name] ?? null) : null);

/** The one type that holds all the values. apache-arrow's own guess fails on lists of text, and empties a Map. */
function typeOf(given: unknown[], column: string): DataType {
  const values = given.filter((value) => value !== null && value !== undefined);
  const fieldOf = (name: string, items: unknown[]): Field => new Field(name, typeOf(items, column), name !== 'key');
  if (values.length === 0) return new Null();
  for (const [name, Type] of Object.entries(SCALARS))
    if (values.every((value) => typeof value === name)) return new Type();
  if (values.every(isInt64)) return new Int64();
  if (values.every(isUint64)) return new Uint64();
  if (values.every((value) => typeof value === 'bigint')) {
    const message = `${values.find((value) => !isInt64(value))} is no int64, and not all its bigints are uint64. Keep them as text.`;
    throw new SerrateError('BAD_DATA', message, { column });
  }
  if (values.some((value) => value instanceof Date && Number.isNaN(value.getTime())))
    throw new SerrateError('BAD_DATA', 'an invalid Date cannot be kept. Give null instead.', { column });
  if (values.every((value) => value instanceof Date)) return new TimestampMillisecond();
  if (values.every(isList))
    return new List(
      fieldOf(
        'item',
        values.flatMap((list) => [...list]),
      ),
    );
  if (values.every((value) => value instanceof Map)) {
    const keys = fieldOf(
      'key',
      values.flatMap((map) => [...map.keys()]),
    );
    const items = fieldOf(
      'value',
      values.flatMap((map) => [...map.values()]),
    );
    return new Map_(new Field('entries', new Struct([keys, items])) as Map_['children'][0]);
  }
  if (values.every(isRecord)) {
    const names = [...new Set(values.flatMap(Object.keys))];
    return new Struct(
      names.map(
        (name) =>
          new Field(
            name,
            typeOf(
              values.map((row) => cellOf(row, name)),
              column,
            ),
            true,
          ),
      ),
    );
  }
  throw new SerrateError('BAD_DATA', 'its values have no one Arrow type, so it cannot be kept. Use one type.', {
    column,
  });
}

export function keptOfObjects(rows: readonly Row[], keep: Keep): KeptColumn[] {
  const cellsOf = cellReader(rows);
  return [...new Set(keep === 'all' ? rows.flatMap(Object.keys) : keep)].map((column) => {
    const values = keep === 'all' ? rows.map((row) => cellOf(row, column)) : cellsOf(column);
    const builder = makeBuilder({ type: typeOf(values, column), nullValues: [null, undefined] });
    for (const value of values) builder.append(value);
    return [column, [builder.finish().flush()]];
  });
}
