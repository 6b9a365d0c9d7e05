// The names by which a part can be read.

import type { Schema } from 'apache-arrow';
import { hasColumn } from '../arrow/column-names.ts';
import { leadsInto, pathNamesOf } from '../arrow/column-paths.ts';
import { namesOf } from '../arrow/data.ts';
import { type ListLevels, listLevelsInSchemas } from '../arrow/list-levels.ts';
import { cached } from '../core/cached.ts';
import type { Part } from './part.ts';

/** What can be kept: its own columns, and those of its folders. */
export const wholeColumnsOf = cached(({ columns = [], folders }: Part): readonly string[] =>
  folders?.size ? [...columns, ...folders.keys()] : columns,
);

/** What a feature can name, as far as the part's head shows: those, and the paths into its structs. */
export const knownInputsOf = cached((part: Part): readonly string[] => {
  const { schema, folders, json } = part;
  if (json !== undefined) return [...wholeColumnsOf(part), ...json.paths];
  if (schema === undefined) return wholeColumnsOf(part);
  return folders?.size ? [...pathNamesOf(schema.fields), ...folders.keys()] : pathNamesOf(schema.fields);
});

/** The most in any of the schemas, or in the head of any JSON Lines file. */
export function listLevelsIn(parts: readonly Part[], schemas: readonly Schema[]): ListLevels {
  const inSchemas = listLevelsInSchemas(schemas);
  const inHeads = parts.flatMap(({ json }) => json?.listLevels ?? []);
  return (column) => inHeads.reduce((most, levelsOf) => Math.max(most, levelsOf(column)), inSchemas(column));
}

/** Files that have no column in common are not the same data. */
export function shareColumns({ columns = [] }: Part, other: Part): boolean {
  return columns.some((name) => hasColumn(name, other.columns ?? []));
}

async function sampledSchemaOf(part: Part): Promise<Part['schema']> {
  const sample = await part.sample(1);
  return 'batches' in sample ? sample.batches[0]?.schema : undefined;
}

/** A custom source need not state its columns. Undefined where it has no rows to show them. */
export async function columnNamesOf(part: Part): Promise<readonly string[] | undefined> {
  if (part.columns?.length !== 0 || part.identity === undefined) return part.columns;
  const schema = await sampledSchemaOf(part);
  return schema && namesOf(schema);
}

/** As `knownInputsOf`, but a custom source's first row is read where only that can tell whether it has `wanted`. */
export async function inputNamesOf(part: Part, wanted: readonly string[]): Promise<readonly string[] | undefined> {
  const { columns, schema, file, identity } = part;
  if (columns === undefined) return undefined;
  const mayNest = (name: string): boolean => !hasColumn(name, columns) && columns.some((own) => leadsInto(name, own));
  const isCustom = schema === undefined && file === undefined && identity !== undefined;
  if (!isCustom || (columns.length > 0 && !wanted.some(mayNest))) return knownInputsOf(part);
  const sampled = await sampledSchemaOf(part);
  return sampled && pathNamesOf(sampled.fields);
}

/** Those of the columns that no part has. */
export async function absentFrom(parts: readonly Part[], wanted: readonly string[]): Promise<string[]> {
  const names = wanted.length === 0 ? [] : await Promise.all(parts.map((part) => inputNamesOf(part, wanted)));
  return wanted.filter((name) => !names.some((own = []) => hasColumn(name, own)));
}
