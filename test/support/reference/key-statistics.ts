// `statistic`, by looking through all the rows for each key.
import { isMissing, stepsOf } from './cells.ts';
import { toKey } from './keys.ts';
import { foldOf } from './row-hashes.ts';

/** A row's keys, with null for a missing one. */
function keysOf(row, feature) {
  const partOf = (column) => {
    const isScalar = feature.separator === undefined && feature.sequence === undefined;
    if (!isScalar && isMissing(row[column])) return [];
    const cells = isScalar ? [row[column]] : stepsOf(row, { ...feature, column }, isMissing).flat();
    return cells.map((cell) => (isMissing(cell) ? null : toKey(cell, feature.keyType)));
  };
  const combine = (starts, keys) =>
    starts.flatMap((start) =>
      keys.map((key) => (start === null || key === null ? null : JSON.stringify([start, key]))),
    );
  return (feature.columns ?? [feature.column]).map(partOf).reduce(combine);
}

/** `training` has rows that know their `file` and `row`. Gives a function from such a row to its values. */
export function fitStatistic(feature, training) {
  const { method, label, smoothing = 20, folds = 5 } = feature.statistic;
  const seen = training.flatMap((row) =>
    keysOf(row, feature).map((key) => ({ key, label: row[label], fold: foldOf(row.file, row.row, folds) })),
  );
  const sumOf = (some) => some.reduce((total, one) => total + one.label, 0);
  const mean = seen.length === 0 ? 0 : sumOf(seen) / seen.length;
  return (row, mode) =>
    keysOf(row, feature).map((key) => {
      const same = seen.filter((one) => key !== null && one.key === key);
      if (method === 'count') return same.length;
      const own = mode === 'train' ? foldOf(row.file, row.row, folds) : undefined;
      const others = same.filter(({ fold }) => fold !== own);
      return others.length === 0 ? mean : (sumOf(others) + smoothing * mean) / (others.length + smoothing);
    });
}
