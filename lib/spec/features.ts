import type { Feature, Label, ResolvedSpec, SparseFeature, VocabularyIds } from './schema.ts';

export type VocabularyFeature = SparseFeature & { ids: VocabularyIds };

export function usesVocabulary(feature: Feature): feature is VocabularyFeature {
  return feature.kind === 'sparse' && feature.ids.method === 'vocabulary';
}

export function readsNumbers(feature: Feature): boolean {
  return feature.kind === 'dense' || feature.ids.method === 'buckets';
}

/** The features whose vocabularies are their own. */
export function vocabularyOwners(spec: ResolvedSpec): VocabularyFeature[] {
  return spec.features.filter(usesVocabulary).filter(({ ids }) => ids.shareWith === undefined);
}

/** The feature whose vocabulary and vocabulary options this one uses. */
export function ownerOf(spec: ResolvedSpec, feature: VocabularyFeature): VocabularyFeature {
  const { shareWith } = feature.ids;
  if (shareWith === undefined) return feature;
  return ownerOf(spec, spec.features.find(({ name }) => name === shareWith) as VocabularyFeature);
}

export function isGiven({ values, file }: VocabularyIds): boolean {
  return values !== undefined || file !== undefined;
}

export function columnsOf(reader: Feature | Label): string[] {
  if ('columns' in reader && reader.columns !== undefined) return reader.columns;
  return reader.column === undefined ? [] : [reader.column];
}

/** Whether any of its numbers must be fitted. */
export function needsStatistics(feature: Feature): boolean {
  const { fill, normalize } = feature;
  return (
    (readsNumbers(feature) && (fill === 'mean' || fill === 'median')) ||
    (normalize?.method === 'zscore' && (normalize.mean === undefined || normalize.std === undefined)) ||
    (normalize?.method === 'minmax' && (normalize.min === undefined || normalize.max === undefined)) ||
    (feature.kind === 'sparse' && feature.ids.method === 'buckets' && feature.ids.quantiles !== undefined)
  );
}

/** The first feature that cannot be encoded without a fit. */
export function firstToFit(spec: ResolvedSpec): Feature | undefined {
  return spec.features.find(
    (feature) => needsStatistics(feature) || (usesVocabulary(feature) && !isGiven(ownerOf(spec, feature).ids)),
  );
}

/** The key that a token of the spec stands for; undefined where an integer is wanted and it is none. */
export function keyOf(token: string | number, isInteger: boolean): string | undefined {
  if (typeof token === 'number') return Number.isSafeInteger(token) ? String(token) : undefined;
  if (!isInteger || token === '') return token;
  const digits = /^\s*([+-]?\d+)(?:\.0*)?\s*$/.exec(token)?.[1];
  return digits === undefined ? undefined : BigInt(digits).toString();
}
