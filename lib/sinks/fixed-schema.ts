import { Field, Schema, Type, vectorFromArray } from 'apache-arrow';
import { SerrateError } from '../core/error.ts';
import type { Column } from './column.ts';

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

function conformOne({ name, type }: Field, column: Column | undefined): Column {
  if (column === undefined) refuseChange('this write lacks it', name);
  const { vector } = column;
  if (String(vector.type) === String(type)) return column;
  const isUntyped = vector.type.typeId === Type.Null || vector.length === 0;
  if (!isUntyped) refuseChange(`it is ${vector.type}, but was ${type}`, name);
  return { name, vector: vectorFromArray(new Array(vector.length).fill(null), type) };
}

/** The names and types of the first columns that it is shown. */
export class FixedSchema {
  #schema: Schema | undefined;

  /** Puts the columns in the schema's order, or throws where they differ from it. */
  conform(columns: readonly Column[]): { schema: Schema; columns: Column[] } {
    const named = byName(columns);
    this.#schema ??= new Schema(columns.map(({ name, vector }) => new Field(name, vector.type, true)));
    const schema = this.#schema;
    const known = new Set(schema.names);
    const added = columns.find(({ name }) => !known.has(name));
    if (added !== undefined) refuseChange('earlier writes lacked it', added.name);
    return { schema, columns: schema.fields.map((field) => conformOne(field, named.get(field.name))) };
  }
}
