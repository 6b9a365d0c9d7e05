import type { Edges } from './sampling-schema.ts';
import type { ResolvedSpec, SparseFeature } from './schema.ts';

export const RELATIONS = 'relations';
const SIDES = ['lhs', 'rhs'] as const;

export function relationsOf({ relations }: Edges): { lhs: string; rhs: string }[] {
  return Array.isArray(relations) ? relations : [relations];
}

export function sidesOf(edges: Edges, table: string): (typeof SIDES)[number][] {
  return SIDES.filter((side) => relationsOf(edges).some((relation) => relation[side] === table));
}

/** The relations, and then each table once for each side that uses it. So fitting and saving need not know of graphs. */
function edgeFeatures(edges: Edges): SparseFeature[] {
  const { columns, relations, keyType } = edges;
  const common = { kind: 'sparse', weighted: false, bracketed: false, keyType, isImplied: true } as const;
  const values = Array.isArray(relations) ? relations.map(({ name }) => name) : undefined;
  const nodes = edges.tables.flatMap(({ name: table, size }) =>
    sidesOf(edges, table).map((side, at): SparseFeature => {
      const vocabulary = at === 0 ? { minCount: 1, unknown: 'reserved' as const } : { shareWith: table };
      return {
        ...common,
        name: at === 0 ? table : `${table} (${side})`,
        column: columns[side],
        ids: size === undefined ? { method: 'vocabulary', ...vocabulary } : { method: 'identity', size },
        node: { table, side },
      };
    }),
  );
  const ids = { method: 'vocabulary', values, minCount: 1, isRelations: true } as const;
  return [
    { ...common, name: RELATIONS, column: columns.rel, keyType: keyType === 'integer' ? 'auto' : keyType, ids },
    ...nodes,
  ];
}

/** Adds the features, label and weight that `edges` stands for. */
export function withImplied(spec: ResolvedSpec): ResolvedSpec {
  const { edges, labels, sampleWeights } = spec;
  if (edges === undefined) return spec;
  const { label: column } = edges.columns;
  const label = { name: 'label', column: column ?? 'label', type: 'int64', isOptional: column === undefined } as const;
  const weight = { name: 'weight', column: 'weight', type: 'float32', isOptional: true } as const;
  return {
    ...spec,
    features: edgeFeatures(edges),
    labels: labels.length > 0 ? labels : [{ ...label, isImplied: true }],
    sampleWeights: sampleWeights.length > 0 ? sampleWeights : [{ ...weight, isImplied: true }],
  };
}

/** The spec as users see and store it. */
export function withoutImplied(spec: ResolvedSpec): ResolvedSpec {
  const stated = <T extends { isImplied?: true }>(list: T[]): T[] => list.filter(({ isImplied }) => !isImplied);
  const { features, labels, sampleWeights } = spec;
  return { ...spec, features: stated(features), labels: stated(labels), sampleWeights: stated(sampleWeights) };
}

/** Those that have a name of the user's. */
export function namedFeatures({ features }: ResolvedSpec): ResolvedSpec['features'] {
  return features.filter(({ name, node }) => node === undefined || node.table === name);
}
