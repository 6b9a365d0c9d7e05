// Putting what a pass saw of a feature beside what the encoder holds of its fit.
import { addon } from '../../addon/addon.ts';
import type { Sketch } from '../../addon/fit.ts';
import { idRangesOf } from '../../ops/ids.ts';
import { type FittedFeature, type Model, vocabularyOf } from '../../plan/model.ts';
import { featureOutput } from '../../plan/outputs.ts';
import { readsNumbers, usesVocabulary, type VocabularyFeature } from '../../spec/features.ts';
import type { Feature } from '../../spec/schema.ts';
import { countedFillOf } from '../fit/tally.ts';
import { sum } from '../sum.ts';
import { barsOf, joinBy, quartilesOf } from './bars.ts';
import { driftOf, groupsOf, type SharePair } from './drift.ts';
import { type Observed, profiledKey } from './pass.ts';
import { alignSketches, type Bin, mergeSketches } from './sketch.ts';
import type { FeatureProfile, Shares } from './types.ts';

/** Hashed ids are sketched modulo 128, and shown as they are. */
const isHashed = (feature: Feature): boolean => feature.kind === 'sparse' && feature.ids.method === 'hash';
/** For each doubling of the keys. */
const COVERAGE_POINTS = 4;

/** Two sketches side by side. All but `bins` and `sharesOf` need the fit's. */
export interface Comparison {
  bins: Bin[];
  sharesOf(counts: Pick<Bin, 'count' | 'fitCount'>): Shares;
  groups?: SharePair[];
  fitUnknownRate?: number;
}

export function compare(now: Sketch, fit: Sketch | undefined): Comparison {
  const bins = alignSketches(now, fit);
  const [unknown, fitUnknown] = [now.unknown ?? 0, fit?.unknown ?? 0];
  const total = unknown + sum(bins, ({ count }) => count);
  const fitTotal = fitUnknown + sum(bins, ({ fitCount }) => fitCount);
  return {
    bins,
    sharesOf: ({ count, fitCount }) => ({
      share: count / (total || 1),
      ...(fit && { fitShare: fitCount / (fitTotal || 1) }),
    }),
    groups: fit && groupsOf(bins, [unknown, fitUnknown]),
    fitUnknownRate: fitTotal > 0 ? fitUnknown / fitTotal : undefined,
  };
}

/** Undefined unless all have one. */
export function fitSketchOf(fitted: (FittedFeature | undefined)[]): Sketch | undefined {
  const sketches = fitted.flatMap((own) => own?.sketch ?? []);
  return sketches.length < fitted.length ? undefined : mergeSketches(sketches);
}

/** For a vocabulary that was fitted, from its counts. */
export async function countedSketchOf(model: Model, owner: VocabularyFeature): Promise<Sketch | undefined> {
  const { handle, counted, keptCount } = vocabularyOf(model, owner);
  if (counted === undefined) return undefined;
  const sketch = await addon().sketchVocabulary(handle, idRangesOf(owner.ids).firstId);
  return { ...sketch, unknown: Math.max(0, counted.values - keptCount) };
}

/** For a statistic: of the numbers that the fitted rows get in training. */
export async function trainedSketchOf(model: Model, feature: Feature): Promise<Sketch | undefined> {
  const statistic = model.statistics?.get(feature.name);
  const { encoder } = statistic ? featureOutput(model, feature) : {};
  return statistic && encoder && (await addon().tallyStatistic(statistic.handle, encoder)).sketch;
}

/** The bins are of ids, counted from the first that a key may have. */
export function describeVocabulary(
  model: Model,
  owner: VocabularyFeature,
  { bins, sharesOf }: Comparison,
  top: number,
): Pick<FeatureProfile, 'commonKeys' | 'coverage'> {
  const { handle, largestId } = vocabularyOf(model, owner);
  const { firstId } = idRangesOf(owner.ids);
  const common = bins
    .filter(({ from, to }) => to - from <= 1)
    .map((bin) => ({ id: firstId + (bin.number < 0 ? bin.to : bin.from), ...sharesOf(bin) }))
    .sort((a, b) => Math.max(b.share, b.fitShare ?? 0) - Math.max(a.share, a.fitShare ?? 0))
    .slice(0, top);
  const keys = addon().decodeIds(
    common.map(({ id }) => id),
    { vocabulary: handle },
  );
  const covered = { count: 0, fitCount: 0 };
  const steps = joinBy(bins, ({ from }) => Math.floor(COVERAGE_POINTS * Math.log2(Math.max(1, from + 1))));
  return {
    commonKeys: common.map(({ id: _, ...shares }, at) => ({
      ...profiledKey((Array.isArray(keys) && keys[at]) || ''),
      ...shares,
    })),
    coverage: steps.map(({ to, count, fitCount }) => {
      covered.count += count;
      covered.fitCount += fitCount;
      return { keys: Math.max(1, Math.min(Math.ceil(to), largestId + 1 - firstId)), ...sharesOf(covered) };
    }),
  };
}

export function ratesOf({ values, missing, sketch, refuses, distinctUnknownKeys, unknownKeys }: Observed) {
  const keys = (sketch.unknown ?? 0) + sum(alignSketches(sketch, undefined), ({ count }) => count);
  return {
    values,
    nullRate: values + missing > 0 ? missing / (values + missing) : undefined,
    unknownRate: unknownKeys && keys > 0 ? (sketch.unknown ?? 0) / keys : undefined,
    refuses,
    distinctUnknownKeys,
    unknownKeys,
  };
}

/** `fitted` is of the feature, or of each side of a graph's table. */
export function describeFeature(
  feature: Feature,
  observed: Observed,
  fitted: (FittedFeature | undefined)[],
  { bins, sharesOf, groups, fitUnknownRate }: Comparison,
): FeatureProfile {
  const rates = ratesOf(observed);
  const [fitMissing, fitValues] = [sum(fitted, (own) => own?.missing ?? 0), sum(fitted, (own) => own?.values ?? 0)];
  const fitNullRate = fitMissing + fitValues > 0 ? fitMissing / (fitMissing + fitValues) : undefined;
  const holdsFills = readsNumbers(feature) ? feature.statistic !== undefined : countedFillOf(feature) !== undefined;
  const bars = usesVocabulary(feature) ? undefined : isHashed(feature) ? bins : barsOf(bins);
  const [quartiles, fitQuartiles] = readsNumbers(feature)
    ? [quartilesOf(bins, 'count'), quartilesOf(bins, 'fitCount')]
    : [];
  const fit = { nullRate: fitNullRate, unknownRate: observed.unknownKeys && fitUnknownRate, quartiles: fitQuartiles };
  const isCompared = rates.nullRate !== undefined && fitNullRate !== undefined;
  return {
    name: feature.name,
    kind: feature.kind,
    method: feature.kind === 'sparse' ? feature.ids.method : undefined,
    drift: isCompared ? driftOf([rates.nullRate as number, fitNullRate], groups, holdsFills) : undefined,
    ...rates,
    quartiles,
    fit: fitNullRate === undefined ? undefined : fit,
    histogram: bars?.map(({ from, to, ...counts }) => ({ from, to, ...sharesOf(counts) })),
  };
}
