// Random features over every key of the spec, without their names and columns.
import fc from 'fast-check';

const oneOf = (...choices) => fc.constantFrom(...choices);
const maybe = (...choices) => fc.option(oneOf(...choices), { nil: undefined, freq: 2 });

const separator = maybe('|', '→');
const sequence = fc.option(
  fc.record({ delimiter: maybe('^', '~~'), maxLength: maybe(1, 2, 3), keep: maybe('first', 'last') }),
  { nil: undefined, freq: 2 },
);

const scaling = fc.oneof(
  fc.record({
    clip: maybe({ min: 0 }, { max: 50.1 }, { min: -1, max: 7 }),
    normalize: maybe(
      { method: 'log10' },
      { method: 'log10', threshold: 1, default: -9 },
      { method: 'zscore' },
      { method: 'zscore', mean: 10 },
      { method: 'zscore', std: 3 },
      { method: 'zscore', mean: -0.1, std: 4 },
      { method: 'minmax' },
      { method: 'minmax', min: -1e19 },
      { method: 'minmax', min: 2, max: 10 },
    ),
  }),
  fc.record({ clip: oneOf({ min: -2 }, undefined), normalize: oneOf({ method: 'log', offset: 3 }) }).map((keys) => ({
    ...keys,
    normalize: keys.clip && keys.normalize,
  })),
);

function denseFeatures({ printable }) {
  const fill = maybe(0.1, -1, 'mean', 'median', 'array');
  return fc.tuple(fc.record({ separator, sequence, width: maybe(1, 2, 3), fill }), scaling).map(([keys, scale]) => ({
    kind: 'dense',
    ...keys,
    ...scale,
    separator: keys.separator ?? (printable && keys.width > 1 ? '|' : undefined),
    fill: keys.fill === 'array' ? [5, -1, 0.5].slice(0, keys.width ?? 1) : keys.fill,
  }));
}

const unknown = maybe('reserved', { buckets: 1 }, { buckets: 5 }, { id: 0 }, { id: 40 });
const vocabularies = fc.oneof(
  {
    arbitrary: fc.record({ method: oneOf('vocabulary'), minCount: maybe(2, 4), maxSize: maybe(1, 5), unknown }),
    weight: 3,
  },
  {
    arbitrary: fc.record({
      method: oneOf('vocabulary'),
      values: oneOf(['12', 0, '7'], { 7: 9, 0: 0, 12: 9 }),
      unknown,
    }),
    weight: 1,
  },
);
const hashes = fc.record({ method: oneOf('hash'), buckets: oneOf(1, 7, 1024, 2 ** 31 - 1, 2 ** 31) });

const keyed = fc.oneof(
  fc.record({ keyType: maybe('text'), fill: maybe('', 'a', 7, 'a-fill-longer-than-a-word') }),
  fc.record({ keyType: oneOf('integer'), fill: maybe(7, '007') }),
);
const shape = fc.record({ kind: oneOf('sparse'), separator, sequence, weighted: oneOf(undefined, undefined, true) });
const merged = (...parts) => fc.tuple(...parts).map((keys) => Object.assign({}, ...keys));

const keyFeatures = merged(shape, keyed, fc.record({ ids: fc.oneof(vocabularies, vocabularies, hashes) }));
const identityFeatures = merged(
  shape,
  fc.record({ fill: maybe(0, '5'), ids: fc.record({ method: oneOf('identity'), size: maybe(100, 5000) }) }),
);
const bucketFeatures = merged(
  shape,
  scaling,
  fc.record({
    fill: maybe(0.1, 3, 'mean', 'median'),
    ids: oneOf(
      ...[[], [0.1], [-1, 0, 0.25, 2.5, 7, 2 ** 31 - 1]].map((boundaries) => ({ method: 'buckets', boundaries })),
      ...[2, 5, 100].map((quantiles) => ({ method: 'buckets', quantiles })),
    ),
  }),
);
const crosses = merged(
  keyed,
  fc.record({ kind: oneOf('sparse'), separator, ids: fc.oneof(vocabularies, hashes), parts: oneOf(2, 3) }),
);

/** A cross has `parts`, the count of its columns. */
export function features(options) {
  return fc.oneof(
    denseFeatures(options),
    denseFeatures(options),
    keyFeatures,
    keyFeatures,
    identityFeatures,
    bucketFeatures,
    crosses,
  );
}

/** Labels and sample weights over a column `y` of small integers. */
export const targets = fc.record({
  labels: fc.subarray([
    'y',
    { name: 'wide', column: 'y', type: 'int64' },
    { name: 'one', value: 1, type: 'int32' },
    { name: 'liked', column: 'y', atLeast: 2.5 },
    { name: 'chosen', column: 'y', positive: [1, 4], type: 'int64' },
    { name: 'named', column: 'y', positive: ['0', '3'] },
  ]),
  sampleWeights: fc.subarray(['y', { name: 'again', column: 'y' }]),
  idType: maybe('int32', 'int64'),
});
