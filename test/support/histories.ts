import { buildHistories } from 'serrate';
import { parquetColumns } from './read-back.ts';
import { scratchFile, scratchPath } from './scratch.ts';

export const KEYS = { by: 'user', orderBy: 'time' };

/** A file's rows as objects, in the order of their first column. Those that are equal there keep the file's order. */
export function rowsOf(path) {
  const columns = Object.entries(parquetColumns(path));
  const [[first, values]] = columns;
  const rows = values.map((_, row) => Object.fromEntries(columns.map(([name, cells]) => [name, cells[row]])));
  return rows.sort((a, b) => Number(a[first] > b[first]) - Number(a[first] < b[first]));
}

export const build = (source, options) => buildHistories(source, { ...KEYS, out: scratchPath('out'), ...options });

/** The rows of the first file. */
export async function historiesOf(source, options) {
  return rowsOf((await build(source, options)).files[0].path);
}

export const csvOf = (...lines) => scratchFile('events.csv', `${lines.join('\n')}\n`);
