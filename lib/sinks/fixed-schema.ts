import { type DataType, type Decimal, type Field, Schema, Type, vectorFromArray } from 'apache-arrow';
import { markedField } from '../arrow/uuid.ts';
import { SerrateError } from '../core/error.ts';
import { type Column, rowsOf } from './column.ts';

export function refuseChange(change: string, column?: string): never {
  throw new SerrateError('BAD_DATA', `${change}. The first write fixes the schema: use another writer.`, { column });
}

function byName(columns: readonly Column[]): Map<string, Column> {
  const named = new Map<string, Column>();
  for (const column of columns) {
    if (named.has(column.name))
      throw new SerrateError('BAD_OPTION', 'two columns have this name. Rename one.', { column: column.name });
    named.set(column.name, column);
  }
  return named;
}

/** A decimal's name leaves its width out. */
function nameOf(type: DataType): string {
  const widthsIn = (own: DataType): number[] =>
    own.typeId === Type.Decimal
      ? [(own as Decimal).bitWidth]
      : (own.children ?? []).flatMap((child) => widthsIn(child.type));
  const widths = widthsIn(type);
  return widths.length === 0 ? String(type) : `${type} of ${widths.join(' and ')} bits`;
}

function conformOne({ name, type }: Field, column: Column | undefined): Column {
  if (column === undefined) refuseChange('this write lacks it', name);
  if (column.type === type || nameOf(column.type) === nameOf(type)) return column;
  const rows = rowsOf(column);
  const isUntyped = column.type.typeId === Type.Null || rows === 0;
  if (!isUntyped) refuseChange(`it is ${nameOf(column.type)}, but was ${nameOf(type)}`, name);
  return { name, type, chunks: rows === 0 ? [] : vectorFromArray(new Array(rows).fill(null), type).data };
}

/** The names and types of the first columns that it is shown. */
export class FixedSchema {
  #schema: Schema | undefined;

  /** Puts the columns in the schema's order, or throws where they differ from it. */
  conform(columns: readonly Column[]): { schema: Schema; columns: Column[] } {
    const named = byName(columns);
    this.#schema ??= new Schema(columns.map(({ name, type }) => markedField(name, type)));
    const schema = this.#schema;
    const known = new Set(schema.names);
    const added = columns.find(({ name }) => !known.has(name));
    if (added !== undefined) refuseChange('earlier writes lacked it', added.name);
    return { schema, columns: schema.fields.map((field) => conformOne(field, named.get(field.name))) };
  }
}
