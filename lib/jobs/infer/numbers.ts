// What the numbers of a column say about their use. Each function takes at least one, in row order.

import type { DenseFeature } from '../../spec/schema.ts';
import { shareOf } from './column.ts';

/** 1995 to 2040, in seconds since 1970. */
const EPOCH_SECONDS = { from: 7.9e8, to: 2.2e9 };
/** Seconds to nanoseconds. */
const TICKS_A_SECOND = [1, 1e3, 1e6, 1e9];
/** Nothing in a click log is counted up to here. */
const LARGEST_COUNT = 1e12;
/** Below this, counts and prices repeat as ids do. */
const SMALLEST_TYPICAL_ID = 10_000;
/** Ids fill their range about evenly, while the largest count is hundreds of times the middle one. */
const MOST_ID_SPREAD = 20;
/** Where at most one integer in this many is used, chance repeats under 1% of the rows. */
const SPARSENESS = 50;
/** Well under the 99% that chance leaves distinct. */
const MOST_DISTINCT_SHARE = 0.95;
/** Fewer distinct values fall into runs or a series by chance. */
const FEWEST_FOR_PATTERN = 10;
/** The skewness of the exponential distribution, beyond which a tail is called heavy. */
const HEAVY_SKEWNESS = 2;
/** Over a narrower range, ln(x + 1) changes the shape little. */
const NARROWEST_LOG_RANGE = 10;
/** Counts use small negative numbers as flags. Anything lower is a signed quantity. */
const LOWEST_FLAG = -10;

const distinctSorted = (numbers: readonly number[]): number[] => [...new Set(numbers)].sort((a, b) => a - b);

export function looksLikeTimestamps(numbers: readonly number[]): boolean {
  const { from, to } = EPOCH_SECONDS;
  return TICKS_A_SECOND.some((ticks) => numbers.every((number) => number >= from * ticks && number < to * ticks));
}

/** Integers that are huge, number the rows, group the rows, or are large and repeat more than chance allows. */
export function looksLikeIds(integers: readonly number[]): boolean {
  const distinct = distinctSorted(integers);
  const [least, middle, most] = [distinct[0], distinct[distinct.length >> 1], distinct[distinct.length - 1]];
  if (Math.max(-least, most) > LARGEST_COUNT) return true;
  if (least < 0) return false;
  if (distinct.length >= FEWEST_FOR_PATTERN) {
    const runs = integers.filter((integer, row) => integer !== integers[row - 1]).length;
    const isSeries = integers.every((integer, row) => integer === integers[0] + row);
    if (isSeries || (runs === distinct.length && 2 * runs <= integers.length)) return true;
  }
  const isRounded = shareOf(distinct, (integer) => integer % 10 === 0) > 1 / 2;
  const isSpread = middle >= SMALLEST_TYPICAL_ID && most <= MOST_ID_SPREAD * middle;
  const repeats = distinct.length <= MOST_DISTINCT_SHARE * integers.length;
  return isSpread && repeats && most - least >= SPARSENESS * distinct.length && !isRounded;
}

function skewnessOf(numbers: readonly number[]): number {
  const meanOf = (term: (number: number) => number): number =>
    numbers.reduce((sum, number) => sum + term(number), 0) / numbers.length;
  const mean = meanOf((number) => number);
  return meanOf((number) => (number - mean) ** 3) / meanOf((number) => (number - mean) ** 2) ** 1.5;
}

/** Flags stay as they are. The clip keeps a logarithm finite for whatever lies beyond the sample. */
export function scalingOf(numbers: readonly number[]): Pick<DenseFeature, 'clip' | 'normalize'> {
  if (numbers.every((number) => number === 0 || number === 1)) return {};
  const distinct = distinctSorted(numbers);
  const min = Math.min(0, Math.floor(distinct[0]));
  const isWide = distinct[distinct.length - 1] - min >= NARROWEST_LOG_RANGE;
  return min >= LOWEST_FLAG && isWide && skewnessOf(numbers) > HEAVY_SKEWNESS
    ? { clip: { min }, normalize: { method: 'log', offset: 1 - min } }
    : { normalize: { method: 'zscore' } };
}
