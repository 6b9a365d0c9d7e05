import type { Handle } from '../addon/handles.ts';
import { placeIn } from '../core/cached.ts';
import { ownerOf, usesVocabulary, type VocabularyFeature } from '../spec/features.ts';
import type { Feature, ResolvedSpec, VocabularyIds } from '../spec/schema.ts';
import type { Tables } from './tables.ts';

/** The numbers that a spec leaves to the fit. */
export interface Statistics {
  fill?: number;
  mean?: number;
  std?: number;
  min?: number;
  max?: number;
  boundaries?: number[];
}

export interface FittedFeature extends Statistics {
  /** The values that were present, and the values, rows and steps that were missing. */
  values: number;
  missing: number;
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

/** All that an encoder knows. It never changes. */
export interface Model {
  spec: ResolvedSpec;
  /** Absent where no data was seen. `features` follows the spec's. */
  fitted?: { rows: number; features: FittedFeature[] };
  /** By the name of the feature that owns each. */
  vocabularies: ReadonlyMap<string, Vocabulary>;
  /** Where the spec has a sampler. */
  tables?: Tables;
  /** Under `countPower`, how often the fit saw each item. */
  popularity?: Vocabulary;
  /** Derived once all else is fitted: the encoded item table, and the maskable features of a missing row. */
  catalog?: Handle<'catalog'>;
  nulls?: Handle<'nulls'>;
}

/** Where unknown keys go, and where kept keys start. */
export function idRangesOf({ unknown, isRelations }: VocabularyIds): {
  firstUnknownId: number;
  unknownIds: number;
  firstId: number;
} {
  if (isRelations) return { firstUnknownId: 0, unknownIds: 0, firstId: 0 };
  if (typeof unknown !== 'object') return { firstUnknownId: 1, unknownIds: unknown === 'error' ? 0 : 1, firstId: 2 };
  if ('id' in unknown) return { firstUnknownId: unknown.id, unknownIds: 1, firstId: 0 };
  return { firstUnknownId: 1, unknownIds: unknown.buckets, firstId: 1 + unknown.buckets };
}

export function vocabularyTableSize(ids: VocabularyIds, { largestId }: Vocabulary): number {
  const { firstUnknownId, unknownIds, firstId } = idRangesOf(ids);
  return Math.max(largestId + 1, firstUnknownId + unknownIds, firstId);
}

export function vocabularyOf(model: Model, feature: VocabularyFeature): Vocabulary {
  return model.vocabularies.get(ownerOf(model.spec, feature).name) as Vocabulary;
}

export function fittedOf({ spec, fitted }: Model, feature: Feature): FittedFeature | undefined {
  return fitted?.features[placeIn(spec.features, feature)];
}

/** Embedding rows; undefined for a dense feature, or an identity of no stated size. */
export function tableSizeOf(model: Model, feature: Feature): number | undefined {
  if (usesVocabulary(feature))
    return vocabularyTableSize(ownerOf(model.spec, feature).ids, vocabularyOf(model, feature));
  if (feature.kind === 'dense') return undefined;
  const { ids } = feature;
  if (ids.method === 'buckets') return (ids.boundaries ?? fittedOf(model, feature)?.boundaries ?? []).length + 1;
  return ids.method === 'hash' ? ids.buckets : ids.method === 'identity' ? ids.size : undefined;
}
