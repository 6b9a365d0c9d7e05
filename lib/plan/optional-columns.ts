import { cached } from '../core/cached.ts';
import { storedColumnsOf } from '../spec/derived.ts';
import { columnsOf, fedFeatures } from '../spec/features.ts';
import { itemColumnsOf } from '../spec/item-columns.ts';
import { type Joined, keySourcesOf } from './joins.ts';

/** The columns that something gives where an input lacks them: a join, a sampler's table, or a graph's defaults. */
export const suppliedColumnsOf = cached(({ spec, joins = [] }: Joined): string[] => {
  const fed = spec.sampler?.type === 'sequence' ? [] : itemColumnsOf(spec, fedFeatures(spec));
  const implied = [...spec.labels, ...spec.sampleWeights].filter(({ isOptional }) => isOptional).flatMap(columnsOf);
  return [...new Set([...fed, ...storedColumnsOf(spec, implied), ...joins.flatMap(({ columns }) => columns)])];
});

/** The columns whose absence from an input changes its plan. */
export const optionalColumnsOf = cached((model: Joined): string[] => [
  ...new Set([...suppliedColumnsOf(model), ...keySourcesOf(model.spec)]),
]);
