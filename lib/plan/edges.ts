import type { IdsOperator } from '../ops/ids.ts';
import type { Edges } from '../spec/sampling-schema.ts';
import type { Feature } from '../spec/schema.ts';
import type { Model } from './model.ts';
import { featureOutput, type Output, refusingMissing } from './outputs.ts';
import { isSampling, type Mode, type SampledOutputs, samplerOutput } from './sampling.ts';

function relationOutput(output: Output, { relations }: Edges): Output {
  const ifUnknown = Array.isArray(relations)
    ? `is not one of the ${relations.length} relations. Add it to edges.relations.`
    : 'is a relation that the fit never saw. Extend the encoder.';
  const encoder = { ...(output.encoder as IdsOperator), type: 'int32' } as const;
  const strict = refusingMissing({ ...output, encoder }, 'the relation is missing. Correct the row.', ifUnknown);
  return { ...strict, role: 'label', type: 'int32', samplerRole: 'relation', field: 'relations' };
}

function nodeOutput(output: Output, { table, side }: NonNullable<Feature['node']>, { relations }: Edges): Output {
  const { encoder } = output;
  const ifUnknown =
    encoder?.op === 'identity'
      ? `is not an id of table "${table}", from 0 to ${encoder.size - 1}. Raise its "size", or remove that to fit named nodes.`
      : undefined;
  return {
    ...refusingMissing(output, 'the node is missing. Correct the row.', ifUnknown),
    role: 'key',
    relations: Array.isArray(relations) ? relations.map((one) => Number(one[side] === table)) : undefined,
  };
}

/** Each side of each table is encoded apart, and the sampler deals the two into slots. */
export function edgeOutputs(model: Model, edges: Edges, mode: Mode): SampledOutputs {
  const { features, idType } = model.spec;
  const outputs = features.map((feature) => {
    const output = { ...featureOutput(model, feature), shaping: undefined };
    return feature.node ? nodeOutput(output, feature.node, edges) : relationOutput(output, edges);
  });
  const tables = edges.tables.map(({ name }): Output => {
    const [lhs, rhs] = ['lhs', 'rhs']
      .map((side) => features.findIndex(({ node }) => node?.table === name && node.side === side))
      .map((output) => (output < 0 ? undefined : output));
    return { name, role: 'sparse', type: idType, rowSource: 'sampler', columns: [], lhs, rhs };
  });
  const negatives = isSampling(mode) ? edges.negatives : undefined;
  return {
    outputs: [...outputs, ...tables, ...(negatives ? [samplerOutput('negativeEdges')] : [])],
    sampling: { kind: 'edges', count: negatives?.count, excludesSelf: negatives?.excludeSelf },
  };
}
