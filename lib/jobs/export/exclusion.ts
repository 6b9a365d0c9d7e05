import { hasColumn } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import { nearest } from '../../core/nearest.ts';
import { storedColumnsOf } from '../../spec/derived.ts';
import { columnsOf, isFed, targetLabels, usesVocabulary } from '../../spec/features.ts';
import { resolveSpec } from '../../spec/resolve.ts';
import type { Feature, Label, ResolvedSpec, Spec } from '../../spec/schema.ts';

function isExcluded(reader: Feature | Label, exclude: readonly string[]): boolean {
  return exclude.includes(reader.name) || columnsOf(reader).some((column) => hasColumn(column, exclude));
}

/** Whether the ids of other features depend on it: through a shared vocabulary, or a sampler's table and keys. */
function isTied(spec: ResolvedSpec, feature: Feature): boolean {
  const { features, sampler } = spec;
  const isShared = features
    .filter(usesVocabulary)
    .some(({ name, ids }) => ids.shareWith !== undefined && [name, ids.shareWith].includes(feature.name));
  const keyColumns = [sampler?.id, sampler?.type === 'negative' ? sampler.user : undefined];
  return isShared || isFed(spec, feature) || columnsOf(feature).some((column) => keyColumns.includes(column));
}

/** The spec to fit for an export: what is excluded is not even read, unless the rest needs it. */
export function withoutExcluded(given: Spec, exclude: readonly string[]): Spec {
  const spec = resolveSpec(given);
  if (spec.edges !== undefined || spec.sampler?.type === 'sequence') return given;
  const features = given.features?.filter(
    (_, at) => !isExcluded(spec.features[at], exclude) || isTied(spec, spec.features[at]),
  );
  return {
    ...given,
    // A spec needs a feature, even to write labels alone.
    features: features?.length ? features : given.features,
    labels: spec.labels.filter((label) => !isExcluded(label, exclude) || targetLabels(spec).includes(label)),
    sampleWeights: spec.sampleWeights.filter((weight) => !isExcluded(weight, exclude)),
  };
}

/** What is left of a spec once some features and labels are left out, by their names or their columns. */
export function excluding(
  spec: ResolvedSpec,
  exclude: readonly string[],
): { features: string[]; labels: string[]; unread: string[] } {
  const { features, labels, sampleWeights } = spec;
  const isKept = (reader: Feature | Label): boolean => !isExcluded(reader, exclude);
  const [all, kept] = [[...labels, ...sampleWeights], [...labels, ...sampleWeights].filter(isKept)];
  if (kept.length === 0 && !features.some(isKept)) {
    throw new SerrateError('BAD_OPTION', 'options.exclude: leaves nothing to write. Exclude less.');
  }
  const [stored, read] = [all, kept].map((readers) => storedColumnsOf(spec, readers.flatMap(columnsOf)));
  return {
    features: features.filter(isKept).map(({ name }) => name),
    labels: kept.map(({ name }) => name),
    unread: stored.filter((column) => !read.includes(column)),
  };
}

/** A name that is neither the spec's nor a column of the source is a mistake. */
export function checkExcluded(spec: ResolvedSpec, columns: readonly string[], exclude: readonly string[]): void {
  const readers = [...spec.features, ...spec.labels, ...spec.sampleWeights];
  const known = [...readers.flatMap((reader) => [reader.name, ...columnsOf(reader)]), ...columns];
  const stray = exclude.find((name) => !hasColumn(name, known));
  if (stray === undefined) return;
  const message = `options.exclude: there is no feature, label or column "${stray}". Did you mean "${nearest(stray, known)}"?`;
  throw new SerrateError('BAD_OPTION', message);
}
