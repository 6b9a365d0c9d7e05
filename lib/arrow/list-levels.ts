import type { Schema } from 'apache-arrow';
import type { ArrayDescription } from '../addon/arrow.ts';
import { inputType, isReadable, resolveColumns } from './column-paths.ts';

/** How many levels of lists a source's column has, by its type. A map is one. */
export type ListLevels = (column: string) => number;

function levelsIn([format, , , , , children]: ArrayDescription): number {
  if (format === '+m') return 1;
  return format[0] === '+' && children !== undefined ? Number(format !== '+s') + levelsIn(children[0]) : 0;
}

/** The most in any of the schemas, which are read only once it is called. With none, a path may still name lists. */
export function listLevelsInSchemas(schemas: readonly Schema[]): ListLevels {
  return (column) => {
    if (schemas.length === 0) return column.split('[].').length - 1;
    return schemas.reduce((most, { fields }) => {
      if (!isReadable(column, fields)) return most;
      const [path] = resolveColumns([column], fields, {}, () => '');
      return Math.max(most, levelsIn(inputType(fields[path[0]], path)));
    }, 0);
  };
}

export function listLevelsInArrays(columns: readonly string[], arrays: readonly ArrayDescription[]): ListLevels {
  const levels = arrays.map(levelsIn);
  return (column) => levels[columns.indexOf(column)] ?? 0;
}
