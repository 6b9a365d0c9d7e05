import { nearest } from '../core/nearest.ts';
import { INT32_TABLE_SIZE, type Refuse } from '../ops/common.ts';
import { RELATIONS, relationsOf, sidesOf, withImplied } from './edge-features.ts';
import { firstRepeat, refuseAt } from './refusal.ts';
import type { Edges } from './sampling-schema.ts';
import type { ResolvedSpec } from './schema.ts';

const refuse: Refuse = refuseAt('edges');

function checkRelations(edges: Edges): void {
  const tables = edges.tables.map(({ name }) => name);
  const isList = Array.isArray(edges.relations);
  for (const [at, relation] of relationsOf(edges).entries()) {
    for (const side of ['lhs', 'rhs'] as const) {
      if (tables.includes(relation[side])) continue;
      const message = `there is no table "${relation[side]}". Did you mean "${nearest(relation[side], tables)}"?`;
      refuse(['relations', ...(isList ? [at] : []), side], message);
    }
  }
  const names = Array.isArray(edges.relations) ? edges.relations.map(({ name }) => name) : [];
  const repeat = firstRepeat(names);
  if (repeat >= 0) refuse(['relations', repeat, 'name'], `"${names[repeat]}" is used twice. Rename one.`);
}

export function checkEdges(spec: ResolvedSpec, edges: Edges): void {
  const other = spec.features.length > 0 ? 'features' : spec.sampler ? 'sampler' : spec.mask && 'mask';
  if (other) refuseAt(other)([], 'does not apply beside "edges". Remove one of the two.');
  if (edges.columns.label !== undefined && spec.labels.length > 0) {
    refuse(['columns', 'label'], 'has no effect beside "labels". Remove one of the two.');
  }
  checkRelations(edges);
  const twins = withImplied(spec).features.filter(({ name, node }) => node !== undefined && node.table !== name);
  const taken = [RELATIONS, ...twins.map(({ name }) => name)];
  for (const [at, { name, size }] of edges.tables.entries()) {
    if (taken.includes(name)) refuse(['tables', at, 'name'], `"${name}" is already in use. Rename the table.`);
    taken.push(name);
    if (size === undefined && sidesOf(edges, name).length === 0) {
      refuse(['tables', at], 'no relation uses it, so it cannot be fitted. Give it a "size", or remove it.');
    }
    if (spec.idType === 'int32' && (size ?? 0) > INT32_TABLE_SIZE) {
      refuse(['tables', at, 'size'], `a table of ${size} rows has ids past int32. Set "idType" to "int64".`);
    }
  }
}
