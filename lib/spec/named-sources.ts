/** The sources that a spec names: imported ids and tables. The spec need not have been validated. */
export function sourcesOfSpec(spec: unknown): unknown[] {
  const { features, joins, sampler } = Object(spec);
  const { items, tree, positives, hard } = Object(sampler);
  const tables = [items, tree, positives, hard?.edges, joins].flat().flatMap((table) => [table, table?.source]);
  const ids = Array.isArray(features) ? features.map((feature) => feature?.ids?.file) : [];
  return [...ids, ...tables, tree?.edges];
}
