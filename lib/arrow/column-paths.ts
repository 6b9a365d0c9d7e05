// A column's name may lead into structs, and through lists of them: `user.id`, `recent[].id`.
import type { Field } from 'apache-arrow';
import type { ArrayDescription } from '../addon/arrow.ts';
import { cached } from '../core/cached.ts';
import { type Place, SerrateError } from '../core/error.ts';
import { hasColumn, matchColumns, placesOf } from './column-names.ts';
import { type AnyType, leafFormat, listFormat, TYPE } from './types.ts';

/** A top-level field's place, then that of a child at each level below. A list's item is child 0. */
export type ColumnPath = number[];

/** As many as a native Column has. */
const MOST_LISTS = 2;
/** Fields below this many structs and lists have no name, which keeps the names of a schema near its own size. */
const MOST_PATH_DEPTH = 64;

/** Every name that leads somewhere. The columns come first, and hide the nested fields that are named as they are. */
const pathsIn = cached((fields: readonly Field[]) => {
  const columns = fields.map(({ name }) => name);
  const names = [...columns];
  const paths: ColumnPath[] = fields.map((_, place) => [place]);
  const descend = ({ type }: Field, name: string, path: ColumnPath): void => {
    if (path.length > MOST_PATH_DEPTH) return;
    if (listFormat(type) !== undefined) descend(type.children[0], `${name}[]`, [...path, 0]);
    if (type.typeId !== TYPE.struct) return;
    for (const [place, child] of (type.children as Field[]).entries()) {
      const below = `${name}.${child.name}`;
      if (!hasColumn(below, columns)) {
        names.push(below);
        paths.push([...path, place]);
      }
      descend(child, below, [...path, place]);
    }
  };
  for (const [place, field] of fields.entries()) descend(field, field.name, [place]);
  return { names, paths };
});

/** The names of the columns, then those of the fields of their structs. `fields` must not change. */
export function pathNamesOf(fields: readonly Field[]): readonly string[] {
  return pathsIn(fields).names;
}

/** Whether a name could be a path that starts at this column. */
export function leadsInto(name: string, column: string): boolean {
  const next = name[column.length];
  const isStep = next === '.' || (next === '[' && /^(\[\])+\./.test(name.slice(column.length)));
  return isStep && name.slice(0, column.length).toLowerCase() === column.toLowerCase();
}

function describeField(field: Field, steps: readonly number[], lists: number): ArrayDescription | undefined {
  const type = field.type as AnyType;
  const over = (format: string, children: (ArrayDescription | undefined)[]): ArrayDescription | undefined =>
    children.includes(undefined) ? undefined : [format, 0, 0, undefined, [], children as ArrayDescription[]];
  const leaf = (own: Field): ArrayDescription | undefined => {
    const format = leafFormat(own);
    return format === undefined ? undefined : over(format, []);
  };
  if (type.typeId === TYPE.struct)
    return steps.length > 0 ? over('+s', [describeField(type.children[steps[0]], steps.slice(1), lists)]) : undefined;
  if (type.typeId === TYPE.map) return lists === 0 ? over('+m', type.children[0].type.children.map(leaf)) : undefined;
  const list = listFormat(type);
  if (list === undefined) return leaf(field);
  return lists < MOST_LISTS ? over(list, [describeField(type.children[0], steps.slice(1), lists + 1)]) : undefined;
}

/**
 * What a feature reads at the end of a path that `resolveColumns` gave, as an array of no items and no dictionaries.
 * `field` is the top-level one, at `path[0]`. Each struct has only the child that the path takes.
 */
export function inputType(field: Field, path: ColumnPath): ArrayDescription {
  return describeField(field, path.slice(1), 0) as ArrayDescription;
}

function fieldAt(fields: readonly Field[], [place, ...steps]: ColumnPath): Field {
  return steps.reduce((field, step): Field => field.type.children[step], fields[place]);
}

function isReadableAt(fields: readonly Field[], path: ColumnPath): boolean {
  return describeField(fields[path[0]], path.slice(1), 0) !== undefined;
}

/** Whether `resolveColumns` would accept this name. */
export function isReadable(name: string, fields: readonly Field[]): boolean {
  const { names, paths } = pathsIn(fields);
  const places = placesOf(name, names);
  return places.length === 1 && isReadableAt(fields, paths[places[0]]);
}

/** In the schema's order, each column or field that has no fields of its own, and its type where a feature can read it. */
export function leafColumnsOf(
  fields: readonly Field[],
): { name: string; path: ColumnPath; type?: ArrayDescription; field: Field }[] {
  const { names, paths } = pathsIn(fields);
  const parents = new Set(paths.flatMap((path) => path.map((_, length) => path.slice(0, length).join())));
  return paths
    .map((path, at) => ({
      name: names[at],
      path,
      type: describeField(fields[path[0]], path.slice(1), 0),
      field: fieldAt(fields, path),
    }))
    .filter(({ path }) => !parents.has(path.join()))
    .sort((a, b) => a.path[0] - b.path[0]);
}

function whyUnreadable(fields: readonly Field[], path: ColumnPath): string {
  const { names, paths } = pathsIn(fields);
  const inner = paths.findIndex((own) => path.every((step, at) => own[at] === step) && isReadableAt(fields, own));
  const { type } = fieldAt(fields, path);
  if (inner >= 0) return `the type ${type} has fields. Name one with "column", such as "${names[inner]}".`;
  return isReadableAt([fieldAt(fields, path)], [0])
    ? `its ${type} lies in too many lists. A column may have ${MOST_LISTS} levels of them, and a map none above it.`
    : `the type ${type} is not supported. Cast it to numbers or text, or to lists or maps of them.`;
}

/**
 * The path of each wanted name. Throws where one is absent, with `cure` after the nearest name, or where a feature
 * cannot read its type.
 */
export function resolveColumns(
  wanted: readonly string[],
  fields: readonly Field[],
  place: Place,
  cure: (column: string) => string,
): ColumnPath[] {
  const { names, paths } = pathsIn(fields);
  return matchColumns(wanted, names, place, cure).map((found, input) => {
    if (isReadableAt(fields, paths[found])) return paths[found];
    throw new SerrateError('BAD_DATA', whyUnreadable(fields, paths[found]), { ...place, column: wanted[input] });
  });
}
