// Logs and specs for the tests of `statistic`.
import { collect, denseOf } from './batch-columns.ts';
import { range } from './numbered-sources.ts';
import { randomOf } from './reference/row-hashes.ts';
import { scratchFolder } from './scratch.ts';

export const IN_ORDER = { mode: 'train', shuffle: false };

export const target = (more, feature) => ({
  name: 'rate',
  kind: 'dense',
  column: 'key',
  statistic: { method: 'target', label: 'y', ...more },
  ...feature,
});
export const count = (feature) => ({
  name: 'seen',
  kind: 'dense',
  column: 'key',
  statistic: { method: 'count' },
  ...feature,
});
export const specOf = (...features) => ({ labels: ['y'], features });

/** Rows with labels of 0 and 1 that owe nothing to their keys. */
export function logOf(file, rows, keyOf) {
  return range(rows).map((row) => ({
    file,
    row,
    key: keyOf(row),
    y: Number(randomOf(`labels of ${file}`, row) < 0.4),
  }));
}

export function csvOf(rows, columns = ['y', 'key']) {
  return [columns, ...rows.map((row) => columns.map((column) => row[column] ?? ''))]
    .map((cells) => `${cells}\n`)
    .join('');
}

/** A folder with a CSV file for each `file` of the rows. */
export function folderOf(rows, columns) {
  const files = [...new Set(rows.map(({ file }) => file))];
  const contentOf = (name) =>
    csvOf(
      rows.filter(({ file }) => file === name),
      columns,
    );
  return scratchFolder(Object.fromEntries(files.map((name) => [`${name}.csv`, contentOf(name)])));
}

export const valuesIn = async (encoder, source, options, name = 'rate') =>
  denseOf(await collect(encoder.batches(source, options)), name);
