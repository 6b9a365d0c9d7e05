import {
  Bool,
  type DataType,
  Float64,
  Int64,
  makeVector,
  Null,
  Utf8,
  type Vector,
  vectorFromArray,
} from 'apache-arrow';
import { type ArrowData, batchesOf } from '../arrow/data.ts';
import { markedTypeOf } from '../arrow/uuid.ts';
import { SerrateError } from '../core/error.ts';
import { type Column, rowsOf } from './column.ts';
import { plainColumn } from './plain-column.ts';

type Integers =
  Int8Array | Int16Array | Int32Array | BigInt64Array | Uint8Array | Uint16Array | Uint32Array | BigUint64Array;
type Cell = number | bigint | string | boolean | null | undefined;

/** By name, each with a value for every row. */
export type ExtraColumns = Record<string, Float32Array | Float64Array | Integers | Vector | readonly Cell[]>;

const TYPE_OF_CELL: Record<string, DataType> = {
  number: new Float64(),
  bigint: new Int64(),
  string: new Utf8(),
  boolean: new Bool(),
};

export function tableColumns(table: ArrowData): Column[] {
  return table.schema.fields.map((field, at) => {
    const chunks = batchesOf(table).map(({ data }) => data.children[at]);
    return plainColumn(field.name, markedTypeOf(field), chunks);
  });
}

function vectorOfCells(cells: readonly Cell[], column: string): Vector {
  const kind = typeof cells.find((cell) => cell !== null && cell !== undefined);
  const fits = (cell: Cell): boolean =>
    typeof cell === kind && kind in TYPE_OF_CELL && (typeof cell !== 'bigint' || BigInt.asIntN(64, cell) === cell);
  const row = cells.findIndex((cell) => cell !== null && cell !== undefined && !fits(cell));
  if (row < 0)
    return vectorFromArray(
      Array.from(cells, (cell) => cell ?? null),
      TYPE_OF_CELL[kind] ?? new Null(),
    );
  const message =
    'an array must hold one of numbers, 64-bit bigints, text or booleans. Give an Arrow Vector otherwise.';
  throw new SerrateError('BAD_DATA', message, { row, column });
}

function columnOf(column: string, values: unknown): Column {
  const isNumbers = ArrayBuffer.isView(values) && !(values instanceof DataView || values instanceof Uint8ClampedArray);
  const { type, data } = isNumbers
    ? makeVector(values as Float32Array)
    : Array.isArray(values)
      ? vectorOfCells(values, column)
      : ((values ?? {}) as Partial<Vector>);
  if (type?.typeId !== undefined && Array.isArray(data)) return plainColumn(column, type, data);
  throw new SerrateError('BAD_OPTION', 'give a typed array, an array or an Arrow Vector.', { column });
}

export function extraColumns(extra: ExtraColumns | undefined, rows: number): Column[] {
  if (extra === undefined) return [];
  if (typeof extra !== 'object' || extra === null || Symbol.iterator in extra)
    throw new SerrateError('BAD_OPTION', 'extraColumns must be an object, such as {score: Float32Array}.');
  return Object.entries(extra).map(([name, values]) => {
    const column = columnOf(name, values);
    if (rowsOf(column) === rows) return column;
    const message = `it has ${rowsOf(column)} values for ${rows} ${rows === 1 ? 'row' : 'rows'}. Give one for each row.`;
    throw new SerrateError('BAD_DATA', message, { column: name });
  });
}
