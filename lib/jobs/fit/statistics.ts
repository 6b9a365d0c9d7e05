import type { Tally, TallyRequest } from '../../addon/fit.ts';
import { SerrateError } from '../../core/error.ts';
import type { Statistics } from '../../plan/model.ts';
import { columnsOf } from '../../spec/features.ts';
import type { Feature } from '../../spec/schema.ts';
import { ExactMoments } from './exact-moments.ts';

type Bin = [value: number, count: number];

function quantilesOf(feature: Feature): number | undefined {
  return feature.kind === 'sparse' && feature.ids.method === 'buckets' ? feature.ids.quantiles : undefined;
}

/** What a fit must gather for a feature whose statistics are wanted. */
export function statisticsRequest(feature: Feature): TallyRequest {
  return {
    needsMoments: feature.fill === 'mean',
    needsClippedMoments: feature.normalize?.method === 'zscore',
    needsRange: feature.normalize?.method === 'minmax',
    needsHistogram: feature.fill === 'median' || quantilesOf(feature) !== undefined,
  };
}

function binsOf(tally: Tally): Bin[] {
  const histogram = tally.histogram?.bins ?? [];
  return Array.from({ length: histogram.length / 2 }, (_, bin) => [histogram[2 * bin], histogram[2 * bin + 1]]);
}

/** The values at some ascending positions among all the values, counted from 0. */
function valuesAt(bins: Bin[], positionsFor: (count: number) => number[]): number[] {
  let bin = -1;
  let passed = 0;
  return positionsFor(bins.reduce((total, [, count]) => total + count, 0)).map((position) => {
    while (passed <= position && bin + 1 < bins.length) passed += bins[++bin][1];
    return bins[bin]?.[0] ?? Number.NaN;
  });
}

function fitFill(feature: Feature, tally: Tally): number | undefined {
  if (feature.fill === 'mean' && tally.moments) return new ExactMoments(tally.moments, tally.values).mean;
  if (feature.fill !== 'median') return undefined;
  const [low, high] = valuesAt(binsOf(tally), (count) => [Math.floor((count - 1) / 2), Math.floor(count / 2)]);
  return low / 2 + high / 2;
}

/** What the missing values become, and how many there are of each. */
function filledBins(feature: Feature, tally: Tally, fittedFill: number | undefined): Bin[] {
  const { fill = feature.kind === 'dense' ? 0 : undefined } = feature;
  const fillAt = (position: number): unknown => fittedFill ?? (Array.isArray(fill) ? fill[position] : fill);
  return tally.missing.flatMap((count, position): Bin[] => {
    const value = fillAt(position);
    return count > 0 && typeof value === 'number' ? [[value, count]] : [];
  });
}

/** For boundaries alone, which are compared as float32: this logarithm need not be the addon's to the last bit. */
function normalized(value: number, { normalize }: Feature, fitted: Statistics): number {
  if (normalize === undefined) return value;
  if (normalize.method === 'log')
    return normalize.offset === 1 ? Math.log1p(value) : Math.log(value + normalize.offset);
  if (normalize.method === 'log10') return value > normalize.threshold ? Math.log10(value) : normalize.default;
  const start = (normalize.method === 'zscore' ? (normalize.mean ?? fitted.mean) : (normalize.min ?? fitted.min)) ?? 0;
  const spread =
    (normalize.method === 'zscore' ? (normalize.std ?? fitted.std) : (normalize.max ?? fitted.max ?? 0) - start) ?? 0;
  return spread > 0 ? (value - start) / spread : 0;
}

function boundariesOf(bins: Bin[], quantiles: number): number[] {
  const compared = (value: number): number => (Math.abs(value) < 2 ** 24 ? Math.fround(value) : value);
  const positions = (count: number): number[] =>
    Array.from({ length: quantiles }, (_, at) => Number((BigInt(at) * BigInt(count)) / BigInt(quantiles)));
  const values = valuesAt(
    bins.sort((a, b) => a[0] - b[0]),
    positions,
  );
  return values.filter((value, at) => at > 0 && compared(value) !== compared(values[at - 1]));
}

/** The numbers that the spec leaves out, from one pass's tally. */
export function fitStatistics(feature: Feature, tally: Tally): Statistics {
  const finite = (name: string, value: number): number => {
    if (Number.isFinite(value)) return value + 0;
    const cause = tally.values === 0 ? 'every value is missing' : 'a value is infinite';
    const message = `the ${name} of feature "${feature.name}" cannot be fitted, as ${cause}. Give it in the spec, or correct the data.`;
    throw new SerrateError('BAD_DATA', message, { column: columnsOf(feature)[0] });
  };
  const clip = (value: number): number =>
    Math.min(Math.max(value, feature.clip?.min ?? -Infinity), feature.clip?.max ?? Infinity);
  const fitted: Statistics = {};
  const fill = fitFill(feature, tally);
  if (fill !== undefined) fitted.fill = finite(String(feature.fill), fill);
  const filled = filledBins(feature, tally, fill).map(([value, count]): Bin => [clip(value), count]);

  const { normalize } = feature;
  if (normalize?.method === 'zscore' && tally.clippedMoments) {
    const moments = new ExactMoments(tally.clippedMoments, tally.values);
    for (const [value, count] of filled) moments.add(value, count);
    if (normalize.mean === undefined) fitted.mean = finite('mean', moments.mean);
    if (normalize.std === undefined) fitted.std = finite('deviation', moments.deviation);
  }
  if (normalize?.method === 'minmax') {
    const ends = [...(tally.values > 0 ? [clip(tally.min), clip(tally.max)] : []), ...filled.map(([value]) => value)];
    if (normalize.min === undefined)
      fitted.min = finite(
        'minimum',
        ends.reduce((a, b) => Math.min(a, b), Infinity),
      );
    if (normalize.max === undefined)
      fitted.max = finite(
        'maximum',
        ends.reduce((a, b) => Math.max(a, b), -Infinity),
      );
  }
  const quantiles = quantilesOf(feature);
  if (quantiles !== undefined) {
    const bins = [...binsOf(tally), ...filled].map(
      ([value, count]): Bin => [normalized(clip(value), feature, fitted), count],
    );
    fitted.boundaries = boundariesOf(bins, quantiles).map((boundary) => finite('quantiles', boundary));
  }
  return fitted;
}
