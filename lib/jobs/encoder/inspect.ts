import { addon } from '../../addon/addon.ts';
import type { Ids } from '../../ops/ids.ts';
import type { Statistics } from '../../ops/numbers.ts';
import type { Statistic } from '../../ops/statistic.ts';
import { fittedOf, type Model, statisticOf, tableSizeOf, vocabularyOf } from '../../plan/model.ts';
import { namedFeatures } from '../../spec/edge-features.ts';
import { usesVocabulary, type VocabularyFeature } from '../../spec/features.ts';
import { keyColumnsOf } from '../../spec/joins.ts';
import type { Feature } from '../../spec/schema.ts';

/** A figure that does not apply, or that no fit has measured, is absent. */
export interface FeatureInspection {
  name: string;
  kind: 'dense' | 'sparse';
  method?: Ids['method'];
  tableSize?: number;
  /** The share of its values that were missing in the fit. An empty list counts as one. */
  nullRate?: number;
  /** The keys that its `statistic` counted, and for a target the overall mean of the label. */
  statistic?: { method: 'count' | 'target'; keys: number; mean?: number };
  /** The numbers that the spec left to the fit. */
  fitted?: Statistics;
  /** Of its vocabulary, which it may share: the keys kept, and the distinct keys that the latest fit saw. */
  keys?: number;
  distinctKeys?: number;
  /** The shares of the counted values whose key was kept, and was not. */
  coverage?: number;
  rareRate?: number;
  topKeys?: { key: string; id: number; count: number | null }[];
}

export interface Inspection {
  /** The rows that the fit read; 0 for an encoder that saw no data. */
  rows: number;
  features: FeatureInspection[];
  /** For each of the spec's joins: its key, its table's distinct keys, and the other columns that the encoder holds. */
  joins?: { on: string[]; keys: number; columns: string[] }[];
}

function inspectVocabulary(model: Model, feature: VocabularyFeature, top: number): Partial<FeatureInspection> {
  const { handle, keys, largestId, keptCount, counted } = vocabularyOf(model, feature);
  // Listed relations also have their numbers as keys, after their names. Those are not shown.
  const named = feature.ids.isRelations ? largestId + 1 : keys;
  const topKeys = addon().topKeys(handle, Math.min(top, named));
  const rates = counted?.values
    ? { coverage: keptCount / counted.values, rareRate: (counted.values - keptCount) / counted.values }
    : {};
  return { keys: named, ...(counted && { distinctKeys: counted.distinctKeys }), ...rates, topKeys };
}

function inspectStatistic(model: Model, name: string, { method }: Statistic): Partial<FeatureInspection> {
  const { keys, mean } = statisticOf(model, name);
  return { statistic: { method, keys, ...(method === 'target' && { mean }) } };
}

function inspectFeature(model: Model, feature: Feature, top: number): FeatureInspection {
  const { values = 0, missing = 0, sketch: _, ...fitted } = fittedOf(model, feature) ?? {};
  const tableSize = tableSizeOf(model, feature);
  return {
    name: feature.name,
    kind: feature.kind,
    ...(feature.kind === 'sparse' && { method: feature.ids.method }),
    ...(tableSize !== undefined && { tableSize }),
    ...(values + missing > 0 && { nullRate: missing / (values + missing) }),
    ...(feature.statistic && inspectStatistic(model, feature.name, feature.statistic)),
    ...(Object.keys(fitted).length > 0 && { fitted: structuredClone(fitted) }),
    ...(usesVocabulary(feature) && inspectVocabulary(model, feature, top)),
  };
}

export function inspect(model: Model, top: number): Inspection {
  return {
    rows: model.fitted?.rows ?? 0,
    features: namedFeatures(model.spec).map((feature) => inspectFeature(model, feature, top)),
    ...(model.joins && {
      joins: model.joins.map(({ spec, keys, columns }) => ({ on: keyColumnsOf(spec), keys, columns: [...columns] })),
    }),
  };
}
