// Random specs, each with rows that are valid under it. A column is `{ type, feature, cell }`: its Arrow type, the
// feature that reads it, and the arbitrary that gives its cells.
import fc from 'fast-check';

const MAX_ROWS = 70;
const SHARED_PREFIX = 'abcdefghijklmnopqrstuvwxyz0123456789';

const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const nullable = (arbitrary) => fc.option(arbitrary, { freq: 5 });
const textFrom = (units, minLength, maxLength) => fc.string({ unit: fc.constantFrom(...units), minLength, maxLength });
const withoutUndefined = (value) => JSON.parse(JSON.stringify(value));

/** Keys on both sides of every likely inline size, and keys that differ only at their very end. */
export function textKeys({ withNuls }) {
  const prefix = fc.constantFrom(0, 3, 7, 8, 9, 15, 16, 17, 31, 32).map((length) => SHARED_PREFIX.slice(0, length));
  const ending = textFrom(withNuls ? 'ab\0' : 'ab', 0, 2);
  return fc.oneof(
    textFrom('0123456789abcdef', 1, 8),
    textFrom('01e.-', 1, 10),
    fc.tuple(prefix, ending).map((parts) => parts.join('')),
    ending.map((end) => 'long'.repeat(70) + end),
    textFrom(['z', 'é', 'ÿ', '日', '\uFF5E', '😀'], 1, 5),
    textFrom('a", ;:|\t\r\n', 1, 6),
    fc.constantFrom('', 'NA', 'null', 'NaN', '\\N', '7', '007', '7.0'),
  );
}

const INTEGERS = {
  int32: fc.oneof(fc.integer({ min: -5, max: 300 }), fc.integer()),
  int64: fc.oneof(fc.bigInt({ min: -5n, max: 300n }), fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n })),
  float64: fc.oneof(fc.integer({ min: -5, max: 300 }), fc.maxSafeInteger()),
};

/** Adding 0 turns -0, which has no text of its own, into 0. */
const DOUBLES = fc.oneof(
  fc.integer({ min: -99_999, max: 99_999 }).map((cents) => cents / 100),
  fc.double({ min: -1e30, max: 1e30, noNaN: true }).map((value) => value + 0),
);

const NUMBERS = {
  int32: INTEGERS.int32,
  int64: fc.oneof(INTEGERS.int32, fc.maxSafeInteger()),
  float32: DOUBLES.map((value) => Math.fround(value) + 0),
  float64: DOUBLES,
  utf8: fc.oneof(INTEGERS.int32, DOUBLES),
};

function numberCells(type, numbers) {
  if (type === 'utf8')
    return fc.oneof(numbers.map(String), numbers.map(String), fc.constantFrom('', 'NA', 'n/a', '\\N'));
  return type.startsWith('float') ? fc.option(numbers, { nil: Number.NaN, freq: 8 }) : numbers;
}

const denseColumns = fc
  .record({
    type: fc.constantFrom(...Object.keys(NUMBERS)),
    fill: optional(fc.constantFrom(0, 0.1, 7, 1e7)),
    min: optional(fc.constantFrom(-2, -0.25, 0, 1.5)),
    max: optional(fc.constantFrom(2, 100.1, 1e6)),
    normalize: optional(fc.record({ method: fc.constant('log'), offset: optional(fc.constantFrom(1, 3, 0.5)) })),
  })
  .map(({ type, fill, min, max, normalize }) => {
    const allowsNegatives = !normalize || (min ?? -Infinity) + (normalize.offset ?? 1) > 0;
    const numbers = NUMBERS[type].map((value) => (allowsNegatives || value >= 0 ? value : Math.floor(-value / 2)));
    const exact = type === 'float32' ? numbers.map(Math.fround) : numbers;
    const clip = min === undefined && max === undefined ? undefined : { min, max };
    return { type, feature: { kind: 'dense', fill, clip, normalize }, cell: nullable(numberCells(type, exact)) };
  });

function sparseColumns({ arrowOnly }) {
  const pools = (type) => (type === 'utf8' ? textKeys({ withNuls: arrowOnly }) : INTEGERS[type]);
  return fc
    .constantFrom('utf8', 'utf8', 'utf8', ...Object.keys(INTEGERS))
    .chain((leaf) =>
      fc.record({
        leaf: fc.constant(leaf),
        keys: fc.array(pools(leaf), { minLength: 1, maxLength: 25, size: 'max' }),
        list: arrowOnly ? fc.boolean() : fc.constant(false),
        separator: leaf === 'utf8' ? optional(fc.constantFrom('|', ' ', '::', '→')) : fc.constant(undefined),
        fill: optional(fc.constantFrom('', 'a', 7, 'a-fill-longer-than-a-word')),
        minCount: optional(fc.integer({ min: 1, max: 4 })),
      }),
    )
    .map(({ leaf, keys, list, separator, fill, minCount }) => {
      const key = fc.constantFrom(...keys);
      const value = nullable(separator ? fc.array(key, { maxLength: 4 }).map((parts) => parts.join(separator)) : key);
      return {
        type: list ? `list<${leaf}>` : leaf,
        feature: { kind: 'sparse', separator, fill, ids: minCount && { method: 'vocabulary', minCount } },
        cell: list ? nullable(fc.array(value, { maxLength: 5 })) : value,
      };
    });
}

function scenariosOver(columns, label) {
  const types = Object.fromEntries(columns.map(({ type }, index) => [`c${index}`, type]));
  const cells = Object.fromEntries(columns.map(({ cell }, index) => [`c${index}`, cell]));
  const features = columns.map(({ feature }, index) =>
    index % 2 === 0 ? { name: `c${index}`, ...feature } : { name: `f${index}`, column: `c${index}`, ...feature },
  );
  if (label) {
    types.y = label.columnType;
    cells.y = fc.integer({ min: -1, max: 5 });
  }
  const spec = withoutUndefined({ features, labels: label && [{ name: 'y', type: label.type }] });
  const rows = fc.array(fc.record(cells), { minLength: 1, maxLength: MAX_ROWS, size: 'max' });
  return fc.record({ spec: fc.constant(spec), types: fc.constant(types), training: rows, holdout: rows });
}

/** `{ spec, types, training, holdout }`. Only with `arrowOnly` are there lists and NULs, which text cannot hold. */
export function scenarios({ arrowOnly }) {
  const sparse = sparseColumns({ arrowOnly });
  const columns = fc.array(fc.oneof(denseColumns, sparse, sparse), { minLength: 1, maxLength: 5 });
  const label = fc.record({
    type: fc.constantFrom(undefined, 'float32', 'int32', 'int64'),
    columnType: fc.constantFrom('int32', 'int64', 'float64'),
  });
  return fc.tuple(columns, optional(label)).chain((parts) => scenariosOver(...parts));
}

/** Options for `tableOf`. */
export const arrowLayouts = fc.record({ cuts: fc.array(fc.nat(MAX_ROWS), { maxLength: 3 }), lead: fc.nat(19) });

const choices = fc.oneof(fc.constant([]), fc.array(fc.boolean(), { maxLength: 7 }));

/** Options for `textOf`. */
export const textStyles = fc.record({
  delimiter: fc.constantFrom(',', '\t', ';', '|', '::'),
  lineEnd: fc.constantFrom('\n', '\r\n', '\r'),
  header: fc.boolean(),
  lastLineEnd: fc.boolean(),
  byteOrderMark: fc.boolean(),
  quotes: choices,
  pads: choices,
  blanks: choices,
});

/** Options for `withBlocks`. */
export const blockSizes = fc.record({
  bytes: optional(fc.integer({ min: 1, max: 300 })),
  rows: optional(fc.integer({ min: 1, max: 40 })),
});

export const batchSizes = fc.integer({ min: 1, max: MAX_ROWS });
export const threadCounts = fc.integer({ min: 1, max: 4 });
