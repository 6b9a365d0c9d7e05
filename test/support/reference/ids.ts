// The id methods. `farmhash` is left to the vectors that TensorFlow gave.
import { readFileSync } from 'node:fs';
import { keyStepsOf, toKey } from './keys.ts';
import { murmur64a } from './murmur64a.ts';
import { fitNumbers } from './numbers.ts';
import { boundariesOf } from './statistics.ts';

const UNKNOWN_ID = 1;
/** Below this size, values meet boundaries as float32. */
const FLOAT32_LIMIT = 2 ** 24;

const valuesOf = (rows, read) => rows.flatMap((row) => read(row).flat()).map(({ value }) => value);
const keyReader = (feature) => (row) => keyStepsOf(row, feature);
const bucketOf = (key, buckets) => Number(murmur64a(Buffer.from(key, 'latin1')) % BigInt(buckets));

function ownerOf(feature, features) {
  const wanted = feature.ids?.shareWith;
  if (wanted === undefined) return feature;
  return ownerOf(
    features.find(({ name }) => name === wanted),
    features,
  );
}

/** `[key, count]` pairs by falling count, ties by key bytes. */
function countKeys(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].sort(([keyA, countA], [keyB, countB]) => countB - countA || (keyA < keyB ? -1 : 1));
}

function keptKeys(owner, training, features) {
  const { minCount = 1, maxSize, file, values } = owner.ids ?? {};
  if (values) return values.map((value) => toKey(value, owner.keyType));
  const sharers = features.filter((feature) => ownerOf(feature, features) === owner);
  const counts = file
    ? JSON.parse(readFileSync(file, 'utf8')).map(([key, count]) => [toKey(key, owner.keyType), count])
    : countKeys(sharers.flatMap((feature) => valuesOf(training, keyReader(feature))));
  return counts
    .filter(([, count]) => count >= minCount)
    .slice(0, maxSize)
    .map(([key]) => key);
}

function vocabulary(feature, training, features) {
  const owner = ownerOf(feature, features);
  const { values = [], unknown = 'reserved' } = owner.ids ?? {};
  const lastUnknown = unknown.id ?? unknown.buckets ?? UNKNOWN_ID;
  const first = unknown.id === undefined ? lastUnknown + 1 : 0;
  const ids = new Map(
    Array.isArray(values)
      ? keptKeys(owner, training, features).map((key, rank) => [key, first + rank])
      : Object.entries(values).map(([key, id]) => [toKey(key, owner.keyType), id]),
  );
  return {
    tableSize: [...ids.values()].reduce((a, b) => Math.max(a, b), lastUnknown) + 1,
    read: keyReader(feature),
    idOf: (key) => ids.get(key) ?? unknown.id ?? UNKNOWN_ID + (unknown.buckets ? bucketOf(key, unknown.buckets) : 0),
  };
}

function hash(feature) {
  const { buckets } = feature.ids;
  return { tableSize: buckets, read: keyReader(feature), idOf: (key) => bucketOf(key, buckets) };
}

function identity(feature) {
  return { tableSize: feature.ids.size, read: keyReader(feature), idOf: BigInt };
}

function buckets(feature, training) {
  const read = fitNumbers(feature, training);
  const boundaries = feature.ids.boundaries ?? boundariesOf(valuesOf(training, read), feature.ids.quantiles);
  const reaches = (value, boundary) =>
    Math.abs(value) < FLOAT32_LIMIT ? Math.fround(value) >= Math.fround(boundary) : value >= boundary;
  const idOf = (value) => boundaries.filter((boundary) => reaches(value, boundary)).length;
  return { tableSize: boundaries.length + 1, read, idOf };
}

const METHODS = { vocabulary, hash, identity, buckets };

/** The table size of one of `features`, and a function from a row to its steps of `{ value, weight }` ids. */
export function fitIds(feature, training, features) {
  const { tableSize, read, idOf } = METHODS[feature.ids?.method ?? 'vocabulary'](feature, training, features);
  const stepsOf = (row) => read(row).map((step) => step.map(({ value, weight }) => ({ value: idOf(value), weight })));
  return { tableSize, stepsOf };
}
