import type { Schema } from 'apache-arrow';
import { COLUMN_CURE, matchColumns } from '../../arrow/column-names.ts';
import { resolveColumns } from '../../arrow/column-paths.ts';
import { namesOf } from '../../arrow/data.ts';
import type { OpenOptions, Wanted } from '../part.ts';
import { checkSchema } from './record-batches.ts';

/** The places of a file's wanted columns, in file order. Throws where one is absent, or an input cannot be read. */
export function wantedPlaces(schema: Schema, wanted: Wanted, opening: OpenOptions, file: string): number[] {
  checkSchema(schema, wanted, opening, file);
  const names = namesOf(schema);
  const inputs = resolveColumns(wanted.inputs, schema.fields, { file }, () => COLUMN_CURE).map(([place]) => place);
  const kept = matchColumns(wanted.kept ?? [], names, { file }, () => 'Leave it out of "keep".');
  const places = [...new Set([...inputs, ...kept])].sort((a, b) => a - b);
  // A record batch takes its length from its columns, so one is read even where none is wanted.
  return places.length === 0 && names.length > 0 ? [0] : places;
}
