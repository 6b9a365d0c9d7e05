import type { Sketch } from '../addon/fit.ts';
import type { Handle } from '../addon/handles.ts';
import type { FinishedSums } from '../addon/key-sums.ts';
import { placeIn } from '../core/cached.ts';
import { type FittedIds, tableSizeFor } from '../ops/ids.ts';
import type { Statistics } from '../ops/numbers.ts';
import { ownerOf, usesVocabulary, type VocabularyFeature } from '../spec/features.ts';
import type { Feature, ResolvedSpec } from '../spec/schema.ts';
import type { Join } from './joins.ts';
import type { Tables } from './tables.ts';

export interface FittedFeature extends Statistics {
  /** The values that were present, and the values, rows and steps that were missing. */
  values: number;
  missing: number;
  /** For `profile`. A fitted vocabulary has its counts instead, and encoders of format versions 1 and 2 have none. */
  sketch?: Sketch;
}

export interface Vocabulary {
  handle: Handle<'vocabulary'>;
  keys: number;
  largestId: number;
  /** The sum of the kept keys' counts. */
  keptCount: number;
  /** For a fitted one: the values counted, and the distinct keys among those of the latest fit and those carried over. */
  counted?: { values: number; distinctKeys: number };
  /** The most common keys that were below `minCount`, with the counts that `extend` goes on from. */
  rare?(): Promise<Vocabulary>;
}

/** Identifies a file, table or custom source that a fit read. */
export interface FittedSource {
  /** The name that its rows' hashes are made from. */
  name: string;
  /** A file's bytes, or a table's rows. */
  size: number;
  /** Empty for a remote file. */
  fingerprint: string;
  /** Where the fit took only some of its rows. */
  where?: string;
}

export interface KeyStatistic extends FinishedSums {
  /** Only for a target. */
  sources: FittedSource[];
}

/** All that an encoder knows. It never changes. */
export interface Model {
  spec: ResolvedSpec;
  /** Absent where no data was seen. `features` follows the spec's. */
  fitted?: { rows: number; features: FittedFeature[] };
  /** By the name of the feature that owns each. */
  vocabularies: ReadonlyMap<string, Vocabulary>;
  /** One for each of the spec's. */
  joins?: readonly Join[];
  /** By the name of each feature that has a `statistic`, once it is fitted. */
  statistics?: ReadonlyMap<string, KeyStatistic>;
  /** Where the spec has a sampler. */
  tables?: Tables;
  /** Under `countPower`, how often the fit saw each item. */
  popularity?: Vocabulary;
  /** Derived once all else is fitted: the encoded item table, and the maskable features of a missing row. */
  catalog?: Handle<'catalog'>;
  nulls?: Handle<'nulls'>;
}

export function vocabularyOf(model: Model, feature: VocabularyFeature): Vocabulary {
  return model.vocabularies.get(ownerOf(model.spec, feature).name) as Vocabulary;
}

export function statisticOf({ statistics }: Model, name: string): KeyStatistic {
  return statistics?.get(name) as KeyStatistic;
}

export function fittedOf({ spec, fitted }: Model, feature: Feature): FittedFeature | undefined {
  return fitted?.features[placeIn(spec.features, feature)];
}

/** A feature's statistics, or its vocabulary unless that is still being fitted. */
export function fittedStateOf(model: Model, feature: Feature): FittedIds {
  const { values: _, missing: __, sketch: ___, ...statistics } = fittedOf(model, feature) ?? {};
  if (!usesVocabulary(feature)) return statistics;
  const { name, ids } = ownerOf(model.spec, feature);
  const vocabulary = model.vocabularies.get(name);
  return { vocabulary: vocabulary && { ...vocabulary, ids } };
}

/** Embedding rows; undefined for a dense feature, or an identity of no stated size. */
export function tableSizeOf(model: Model, feature: Feature): number | undefined {
  return feature.kind === 'dense' ? undefined : tableSizeFor(feature.ids, fittedStateOf(model, feature));
}
