// Lays rows out as a batch. Each feature comes with `stepsOf`, which gives a row's steps of `{ value, weight }`.
import { cellOf } from './cells.ts';
import { toKey } from './keys.ts';

const ARRAY_TYPES = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array };

const valuesOf = (entries) => entries.map(({ value }) => value);
const lengthsOf = (lists) => Int32Array.from(lists, ({ length }) => length);

function typedArray(type, values) {
  return ARRAY_TYPES[type].from(values, (value) => (type === 'int64' ? BigInt(value) : Number(value)));
}

function runningSums(counts) {
  const sums = [0];
  for (const count of counts) sums.push(sums.at(-1) + count);
  return sums;
}

export function assembleDense(features, rows) {
  return {
    keys: features.map(({ name }) => name),
    lengthPerKey: features.map(({ width = 1 }) => width),
    values: Float32Array.from(rows.flatMap((row) => features.flatMap(({ stepsOf }) => valuesOf(stepsOf(row)[0])))),
  };
}

export function assembleSparse(features, rows, idType) {
  const ids = features.map(({ stepsOf }) => rows.map((row) => stepsOf(row).flat()));
  const lengths = lengthsOf(ids.flat());
  const lengthPerKey = ids.map((featureIds) => featureIds.flat().length);
  const isWeighted = features.some(({ weighted }) => weighted);
  return {
    keys: features.map(({ name }) => name),
    stride: rows.length,
    values: typedArray(idType, valuesOf(ids.flat(2))),
    weights: isWeighted ? Float32Array.from(ids.flat(2), ({ weight }) => weight) : undefined,
    lengths,
    offsets: Int32Array.from(runningSums(lengths)),
    lengthPerKey,
    offsetPerKey: runningSums(lengthPerKey),
  };
}

/** Without an Arrow type, a column is a list of lists where one of its cells is. */
function holdsListsOfLists(column, rows, types) {
  if (types) return /list\d*<\w*list/i.test(types[column]);
  return rows.some((row) => [cellOf(row, column)].flat().some(Array.isArray));
}

export function assembleSequences(features, rows, types) {
  const entries = features.map(({ name, column = name, kind, width = 1, separator, stepsOf }) => {
    const steps = rows.map(stepsOf);
    const common = { kind, steps: lengthsOf(steps) };
    if (kind === 'dense') return [name, { ...common, width, values: Float32Array.from(valuesOf(steps.flat(2))) }];
    const holdsSeveral = separator !== undefined || holdsListsOfLists(column, rows, types);
    return [name, { ...common, stepLengths: holdsSeveral ? lengthsOf(steps.flat()) : undefined }];
  });
  return Object.fromEntries(entries);
}

function labelOf(row, { name, column = name, value, atLeast, positive }) {
  const cell = cellOf(row, column);
  if (atLeast !== undefined) return Number(cell) >= atLeast;
  if (positive === undefined) return value ?? cell;
  return positive.some((one) => (typeof one === 'number' ? one === Number(cell) : toKey(one) === toKey(cell)));
}

export function assembleLabels(labels, rows) {
  const entries = labels.map((entry) => {
    const label = typeof entry === 'string' ? { name: entry } : entry;
    const values = rows.map((row) => labelOf(row, label));
    return [label.name, typedArray(label.type ?? 'float32', values)];
  });
  return Object.fromEntries(entries);
}
