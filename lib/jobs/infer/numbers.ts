// What the numbers of a column say about their use. Each function needs at least one.

import type { NumberSummary } from '../../addon/infer.ts';
import type { DenseFeature } from '../../spec/schema.ts';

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

/** A category's code is met at least this often on average, where a measure of many values is not. */
const FEWEST_CODE_USES = 20;
/** YYMMDD, with or without the century before it and the hour after it. */
const COMPACT_DATE = /^(19|20)?\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])?$/;

export function looksLikeCompactDates({ least, middle, most }: NumberSummary): boolean {
  return [least, middle, most].every((number) => COMPACT_DATE.test(String(number)));
}

/** Few integers that keep coming back, with gaps even among the smallest, where counts, ages and years leave none. */
export function looksLikeCodes({ count, distinct, least, middle, round }: NumberSummary): boolean {
  return distinct > 2 && count >= FEWEST_CODE_USES * distinct && middle - least >= distinct && round <= distinct / 2;
}

export function looksLikeTimestamps(least: number, most: number): boolean {
  return TICKS_A_SECOND.some((ticks) => least >= EPOCH_SECONDS.from * ticks && most < EPOCH_SECONDS.to * ticks);
}

/** Integers that are huge, number the rows, group the rows, or are large and repeat more than chance allows. */
export function looksLikeIds({ count, distinct, least, middle, most, runs, round, isSeries }: NumberSummary): boolean {
  if (Math.max(-least, most) > LARGEST_COUNT) return true;
  if (least < 0) return false;
  if (distinct >= FEWEST_FOR_PATTERN && (isSeries || (runs === distinct && 2 * runs <= count))) return true;
  const isRounded = round > distinct / 2;
  const isSpread = middle >= SMALLEST_TYPICAL_ID && most <= MOST_ID_SPREAD * middle;
  const repeats = distinct <= MOST_DISTINCT_SHARE * count;
  return isSpread && repeats && most - least >= SPARSENESS * distinct && !isRounded;
}

/** Flags stay as they are. The clip keeps a logarithm finite for whatever lies beyond the sample. */
export function scalingOf({
  areFlags,
  least,
  most,
  skewness,
}: NumberSummary): Pick<DenseFeature, 'clip' | 'normalize'> {
  if (areFlags) return {};
  const min = Math.min(0, Math.floor(least));
  return min >= LOWEST_FLAG && most - min >= NARROWEST_LOG_RANGE && skewness > HEAVY_SKEWNESS
    ? { clip: { min }, normalize: { method: 'log', offset: 1 - min } }
    : { normalize: { method: 'zscore' } };
}
