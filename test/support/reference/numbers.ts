// Fill, clip and normalize, for dense features and for `buckets` ids.
import { isMissingNumber, stepsOf, weigh } from './cells.ts';
import { deviationOf, maxOf, meanOf, medianOf, minOf } from './statistics.ts';

const FITTED_FILLS = { mean: meanOf, median: medianOf };

function clip(value, { min = -Infinity, max = Infinity } = {}) {
  return Math.min(Math.max(value, min), max);
}

/** ln(x + offset). What rounding took from the sum is added back, since it is the whole result for a tiny x. */
function logOfSum(x, offset) {
  const sum = x + offset;
  const lost = Math.abs(x) > Math.abs(offset) ? offset - (sum - x) : x - (sum - offset);
  return Math.log(sum) + lost / sum;
}

const scale = (origin, spread) => (value) => (spread === 0 ? 0 : (value - origin) / spread);

/** Each takes its options and the filled and clipped training values, and gives a function of one number. */
const NORMALIZERS = {
  none: () => (value) => value,
  log:
    ({ offset = 1 }) =>
    (value) =>
      logOfSum(value, offset),
  log10:
    ({ threshold = 1e-10, default: otherwise = -10 }) =>
    (value) =>
      value > threshold ? Math.log10(value) : otherwise,
  zscore: ({ mean, std }, values) => scale(mean ?? meanOf(values), std ?? deviationOf(values)),
  minmax: ({ min, max }, values) => scale(min ?? minOf(values), (max ?? maxOf(values)) - (min ?? minOf(values))),
};

/** Steps of `{ value, weight }`, where a missing value is null. A missing step holds `width` of them. */
function readSteps(row, feature) {
  return stepsOf(row, feature, isMissingNumber).map((values) => {
    const entries = values
      .map((value) => weigh(value, feature))
      .map(({ id, weight }) => (isMissingNumber(id) ? { value: null, weight: 1 } : { value: Number(id), weight }));
    return entries.length === 1 && entries[0].value === null ? Array(feature.width ?? 1).fill(entries[0]) : entries;
  });
}

/** A function from a row to its steps of `{ value, weight }`, in float64. */
export function fitNumbers(feature, training) {
  const valuesOf = (read) => training.flatMap((row) => read(row).flat()).map(({ value }) => value);
  const present = () => valuesOf((row) => readSteps(row, feature)).filter((value) => value !== null);
  const fill = FITTED_FILLS[feature.fill]?.(present()) ?? feature.fill ?? (feature.kind === 'dense' ? 0 : null);

  const clipped = (row) =>
    readSteps(row, feature).map((step) =>
      step
        .map(({ value, weight }, at) => ({ value: value ?? (Array.isArray(fill) ? fill[at] : fill), weight }))
        .filter(({ value }) => value !== null)
        .map(({ value, weight }) => ({ value: clip(value, feature.clip), weight })),
    );
  const normalize = NORMALIZERS[feature.normalize?.method ?? 'none'](feature.normalize, valuesOf(clipped));
  const finish = ({ value, weight }) => {
    if (!Number.isFinite(Math.fround(normalize(value)))) throw new RangeError(`${value} has no finite result`);
    return { value: normalize(value), weight };
  };
  return (row) => clipped(row).map((step) => step.map(finish));
}
