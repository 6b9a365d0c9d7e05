import { type GivenSampler, isSource, type Sampler, type TreeSpec } from './sampling-schema.ts';
import type { Source } from './source.ts';

function mapTables(sampler: GivenSampler, change: (table: TreeSpec) => TreeSpec): Sampler {
  const changed = (table: Source | TreeSpec): TreeSpec => change(isSource(table) ? { source: table } : table);
  if (sampler.type === 'tdm') return { ...sampler, tree: changed(sampler.tree) };
  if (sampler.type === 'sequence') return { ...sampler, items: changed(sampler.items) };
  const { items, positives, hard } = sampler;
  return {
    ...sampler,
    items: changed(items),
    exclude: sampler.exclude ?? (positives === undefined ? 'none' : 'batch'),
    positives: positives === undefined ? undefined : changed(positives),
    hard: hard && { ...hard, edges: changed(hard.edges) },
  };
}

export function pathsOrNull(source: Source | null): string | string[] | null {
  const isPaths = Array.isArray(source) && source.every((path) => typeof path === 'string');
  return typeof source === 'string' || isPaths ? (source as string | string[]) : null;
}

export function withTablesAsObjects(sampler: GivenSampler): Sampler {
  return mapTables(sampler, (table) => table);
}

/** As JSON can hold it. */
export function withoutData(sampler: GivenSampler): Sampler {
  return mapTables(sampler, (table) => ({
    ...table,
    source: pathsOrNull(table.source),
    ...(table.edges !== undefined && { edges: pathsOrNull(table.edges) }),
  }));
}
