import type { Edges } from '../spec/sampling-schema.ts';
import type { Feature } from '../spec/schema.ts';
import { type Arrangement, isSampling, type Mode, madeDraft } from './arrange.ts';
import type { Model } from './model.ts';
import { type Draft, draftFeature } from './outputs.ts';

function relationDraft(draft: Draft, { relations }: Edges): Draft {
  const ifUnknown = Array.isArray(relations)
    ? `is not one of the ${relations.length} relations. Add it to edges.relations.`
    : `is a relation that the fit never saw. Extend the encoder.`;
  const ifMissing = `the relation is missing. Correct the row.`;
  return { ...draft, role: 'label', type: 'int32', duty: 'relation', field: 'relations', ifMissing, ifUnknown };
}

function nodeDraft(draft: Draft, { table, side }: NonNullable<Feature['node']>, { relations }: Edges): Draft {
  const range = `is not an id of table "${table}", from 0 to ${(draft.idCount ?? 0) - 1}`;
  return {
    ...draft,
    role: 'key',
    relations: Array.isArray(relations) ? Uint8Array.from(relations, (one) => Number(one[side] === table)) : undefined,
    ifMissing: `the node is missing. Correct the row.`,
    ifUnknown:
      draft.method === 'identity' ? `${range}. Raise its "size", or remove that to fit named nodes.` : undefined,
  };
}

/** Each side of each table is encoded apart, and the sampler deals the two into slots. */
export function arrangeEdges(model: Model, edges: Edges, mode: Mode): Arrangement {
  const { features, idType } = model.spec;
  const drafts = features.map((feature) => {
    const draft = { ...draftFeature(model, feature), refusesMissing: true };
    return feature.node ? nodeDraft(draft, feature.node, edges) : relationDraft(draft, edges);
  });
  const tables = edges.tables.map(({ name }): Draft => {
    const [lhs, rhs] = ['lhs', 'rhs']
      .map((side) => features.findIndex(({ node }) => node?.table === name && node.side === side))
      .map((output) => (output < 0 ? undefined : output));
    return { name, role: 'sparse', method: 'identity', type: idType, feed: 'sampler', columns: [], lhs, rhs };
  });
  const negatives = isSampling(mode) ? edges.negatives : undefined;
  return {
    drafts: [...drafts, ...tables, ...(negatives ? [madeDraft('negativeEdges')] : [])],
    sampling: { kind: 'edges', count: negatives?.count, excludesSelf: negatives?.excludeSelf },
  };
}
