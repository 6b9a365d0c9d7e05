import { SerrateError } from '../error.ts';
import { hasColumn } from '../formats/columns.ts';
import { nearest } from '../nearest.ts';
import { columnsOf } from '../spec/features.ts';
import type { Feature, Label, ResolvedSpec } from '../spec/schema.ts';

/** What is left of a spec once some features and labels are left out, by their names or their columns. */
export function excluding(
  { features, labels, sampleWeights }: ResolvedSpec,
  exclude: readonly string[],
): { features: string[]; labels: string[]; unread: string[] } {
  const isKept = (reader: Feature | Label): boolean =>
    !exclude.includes(reader.name) && !columnsOf(reader).some((column) => hasColumn(column, exclude));
  const [all, kept] = [[...labels, ...sampleWeights], [...labels, ...sampleWeights].filter(isKept)];
  if (kept.length === 0 && !features.some(isKept)) {
    throw new SerrateError('BAD_OPTION', 'options.exclude: leaves nothing to write. Exclude less.');
  }
  return {
    features: features.filter(isKept).map(({ name }) => name),
    labels: kept.map(({ name }) => name),
    unread: all.flatMap(columnsOf).filter((column) => !kept.flatMap(columnsOf).includes(column)),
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
