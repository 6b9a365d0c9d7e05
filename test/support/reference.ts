// The oracle: fit and encode over plain rows, written for clarity and sharing nothing with the product.
// A cell is null, text, a number, a bigint or an array of those. A key is held as a string with one character for each
// of its bytes, so that `<` orders keys by bytes.
import { readFileSync } from 'node:fs';

const UNKNOWN_ID = 1;
const FIRST_KEPT_ID = 2;
const MISSING_NUMBER = /^(na|n\/a|nan|null|\\n)$/i;
const ARRAY_TYPES = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array };

const cellOf = (row, { name, column = name }) => (Object.hasOwn(row, column) ? row[column] : null);
const isMissing = (value) => value === null || value === '' || Number.isNaN(value);
const isMissingNumber = (value) => isMissing(value) || MISSING_NUMBER.test(value);

function toKey(value) {
  const text = typeof value === 'string' ? value : BigInt(value).toString();
  return Buffer.from(text).toString('latin1');
}

/** The values of a cell. An empty list, like any missing row, is one missing value. */
function split(cell, { separator }) {
  if (Array.isArray(cell)) return cell.length === 0 ? [null] : cell.flatMap((item) => split(item, { separator }));
  return typeof cell === 'string' && separator !== undefined ? cell.split(separator) : [cell];
}

/** Replaces each missing value, or drops it where there is no replacement. */
function fill(values, replacement, missing) {
  return values.map((value) => (missing(value) ? replacement : value)).filter((value) => value !== undefined);
}

function clip(value, { min = -Infinity, max = Infinity } = {}) {
  return Math.min(Math.max(value, min), max);
}

/** ln(x + offset). What rounding took from the sum is added back, since it is the whole result for a tiny x. */
function logOfSum(x, offset) {
  const sum = x + offset;
  const lost = Math.abs(x) > Math.abs(offset) ? offset - (sum - x) : x - (sum - offset);
  return Math.log(sum) + lost / sum;
}

const NORMALIZERS = { log: (value, { offset = 1 }) => logOfSum(value, offset) };

function normalize(value, options) {
  const result = Math.fround(options ? NORMALIZERS[options.method](value, options) : value);
  if (!Number.isFinite(result)) throw new RangeError(`${value} has no finite result`);
  return result;
}

function numbersOf(row, feature) {
  const values = fill(split(cellOf(row, feature), feature), feature.fill ?? 0, isMissingNumber);
  return values.map((value) => normalize(clip(Number(value), feature.clip), feature.normalize));
}

function keysOf(row, feature) {
  return fill(split(cellOf(row, feature), feature), feature.fill, isMissing).map(toKey);
}

/** `[key, count]` pairs by falling count, ties by key bytes. */
function countKeys(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].sort(([keyA, countA], [keyB, countB]) => countB - countA || (keyA < keyB ? -1 : 1));
}

function readCounts(file) {
  return JSON.parse(readFileSync(file, 'utf8')).map(([key, count]) => [toKey(key), count]);
}

function fitVocabulary(feature, rows) {
  const { minCount = 1, file } = feature.ids ?? {};
  const counts = file ? readCounts(file) : countKeys(rows.flatMap((row) => keysOf(row, feature)));
  const kept = counts.filter(([, count]) => count >= minCount);
  const ids = new Map(kept.map(([key], rank) => [key, FIRST_KEPT_ID + rank]));
  return {
    tableSize: FIRST_KEPT_ID + ids.size,
    idsOf: (row) => keysOf(row, feature).map((key) => ids.get(key) ?? UNKNOWN_ID),
  };
}

const ID_METHODS = { vocabulary: fitVocabulary };

function typedArray(type, values) {
  return ARRAY_TYPES[type].from(values, (value) => (type === 'int64' ? BigInt(value) : Number(value)));
}

function runningSums(counts) {
  const sums = [0];
  for (const count of counts) sums.push(sums.at(-1) + count);
  return sums;
}

function assembleDense(features, rows) {
  return {
    keys: features.map(({ name }) => name),
    lengthPerKey: features.map(() => 1),
    values: Float32Array.from(rows.flatMap((row) => features.flatMap((feature) => numbersOf(row, feature)))),
  };
}

function assembleSparse(features, rows, idType) {
  const ids = features.map(({ idsOf }) => rows.map(idsOf));
  const lengths = ids.flat().map((rowIds) => rowIds.length);
  const lengthPerKey = ids.map((featureIds) => featureIds.flat().length);
  return {
    keys: features.map(({ name }) => name),
    stride: rows.length,
    values: typedArray(idType, ids.flat(2)),
    lengths: Int32Array.from(lengths),
    offsets: Int32Array.from(runningSums(lengths)),
    lengthPerKey,
    offsetPerKey: runningSums(lengthPerKey),
  };
}

function assembleLabels(labels, rows) {
  const entries = labels.map((entry) => {
    const label = typeof entry === 'string' ? { name: entry } : entry;
    const cells = rows.map((row) => cellOf(row, label));
    return [label.name, typedArray(label.type ?? 'float32', cells)];
  });
  return Object.fromEntries(entries);
}

/**
 * What `fit` must give. Its batches have the shape of the product's, and `withinOneUlp`: the dense keys whose last bit
 * may differ.
 */
export function fitReference({ features, labels = [], idType = 'int32' }, training = []) {
  const dense = features.filter(({ kind }) => kind === 'dense');
  const sparse = features
    .filter(({ kind }) => kind === 'sparse')
    .map((feature) => ({ name: feature.name, ...ID_METHODS[feature.ids?.method ?? 'vocabulary'](feature, training) }));

  const encode = (rows, { mode } = {}) => ({
    rows: rows.length,
    dense: assembleDense(dense, rows),
    sparse: assembleSparse(sparse, rows, idType),
    labels: assembleLabels(mode === 'predict' ? [] : labels, rows),
    withinOneUlp: dense.filter((feature) => feature.normalize?.method === 'log').map(({ name }) => name),
  });
  const batches = (rows, { batchSize = 8192, mode } = {}) =>
    Array.from({ length: Math.ceil(rows.length / batchSize) }, (_, index) =>
      encode(rows.slice(index * batchSize, (index + 1) * batchSize), { mode }),
    );
  return { tableSizes: Object.fromEntries(sparse.map(({ name, tableSize }) => [name, tableSize])), encode, batches };
}
