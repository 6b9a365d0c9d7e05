// The columns that belong to a sampler's items, and the features that must therefore be made again for each item drawn.
import { cached } from '../core/cached.ts';
import { partsOf, ROW_HASH } from '../ops/term.ts';
import { plainColumnsOf, storedColumnsOf } from './derived.ts';
import { columnsOf, isFed } from './features.ts';
import { refuseAt } from './refusal.ts';
import type { Feature, ResolvedSpec } from './schema.ts';

/** The spec for the rows of the sampler's table, which has the ids even where the input derives them. */
export const itemSpecOf = cached((spec: ResolvedSpec): ResolvedSpec => {
  const { [spec.sampler?.id ?? '']: own, ...derive } = spec.derive ?? {};
  return own === undefined ? spec : { ...spec, derive };
});

/** The stored columns that these features need of an item, besides its id. */
export function itemColumnsOf(spec: ResolvedSpec, features: readonly Feature[]): string[] {
  return storedColumnsOf(itemSpecOf(spec), features.flatMap(columnsOf)).filter((column) => column !== spec.sampler?.id);
}

/** The key of the join that gives a stored column; none for the input's own. */
type KeyOf = (column: string) => readonly string[];

/** The stored columns that these are made of, and those of the keys by which they are joined, down to the item's id. */
function sourcesOf(spec: ResolvedSpec, columns: readonly string[], keyOf: KeyOf): string[] {
  return storedColumnsOf(itemSpecOf(spec), columns).flatMap((column) =>
    column === spec.sampler?.id ? column : [column, ...sourcesOf(spec, keyOf(column), keyOf)],
  );
}

function checkNotRandom(spec: ResolvedSpec, feature: Feature, at: number): void {
  const terms = columnsOf(feature).map((name) => plainColumnsOf(itemSpecOf(spec)).operandOf(name).term);
  if (!partsOf(terms).has(ROW_HASH)) return;
  refuseAt('features', at)([], 'is in sampler.features, and an item has no random(). Use hash() of its id.');
}

/**
 * Refuses a feature that would show a drawn item the values of the input row's, or that mixes the two. `inputKeys` are
 * those of joins that no item has.
 */
export function checkItemColumns(spec: ResolvedSpec, keyOf: KeyOf = () => [], inputKeys: readonly string[] = []): void {
  const { sampler, features } = spec;
  for (const [at, feature] of features.entries()) if (isFed(spec, feature)) checkNotRandom(spec, feature, at);
  if (sampler === undefined || sampler.type === 'sequence') return;
  const loneColumns = (isSampled: boolean): string[] =>
    features
      .filter((one) => isFed(spec, one) === isSampled && columnsOf(one).length === 1)
      .map((one) => storedColumnsOf(itemSpecOf(spec), columnsOf(one)))
      .flatMap((columns) => (columns.length === 1 ? columns : []));
  const sampled = new Set([sampler.id, ...loneColumns(true)]);
  const users = sampler.type === 'negative' && sampler.user !== undefined ? [sampler.user] : [];
  const input = new Set([...users, ...inputKeys, ...loneColumns(false)].filter((column) => !sampled.has(column)));
  for (const [at, feature] of features.entries()) {
    const columns = columnsOf(feature);
    const sources = sourcesOf(spec, columns, keyOf);
    const stray = sources.find((column) => (isFed(spec, feature) ? input : sampled).has(column));
    const isPlain = columns.length === 1 && sources.length === 1 && sources[0] === columns[0];
    if (stray === undefined || (isPlain && sampler.type !== 'tdm')) continue;
    const cause = isFed(spec, feature) ? `"${stray}" is the input's` : `the sampler feeds "${stray}"`;
    if (columns.length > 1) {
      const cure = 'Cross columns of one kind, and list a cross of sampled ones in sampler.features.';
      refuseAt('features', at)(['columns'], `a cross cannot mix input and sampled columns, and ${cause}. ${cure}`);
    }
    if (isFed(spec, feature) || sources.some((column) => input.has(column) && keyOf(column).length === 0)) {
      const cure = 'Let it read columns of one kind, and combine the two in the model.';
      refuseAt('features', at)([], `a feature cannot mix input and sampled columns, and ${cause}. ${cure}`);
    }
    const message = `lacks "${feature.name}", which would show each negative the input row's "${stray}". Add it.`;
    refuseAt('sampler')(['features'], message);
  }
}
