import type { OutputPlan } from '../addon/graph.ts';
import type { BatchField } from '../addon/records.ts';
import { offsetsOf } from '../arrow/lists.ts';
import type { BatchShape } from './layout.ts';
import type { Batch, Features } from './types.ts';

/** A feature, label or sample weight of a batch, as views. */
export interface Field extends BatchField {
  output: OutputPlan;
}

function denseField({ dense, sequences }: Features, { name, width = 1 }: OutputPlan): BatchField {
  const sequence = Object.hasOwn(sequences, name) ? sequences[name] : undefined;
  if (sequence?.kind === 'dense') return { name, values: sequence.values, offsets: offsetsOf(sequence.steps), width };
  const sum = (widths: number[]): number => widths.reduce((total, one) => total + one, 0);
  const first = sum(dense.lengthPerKey.slice(0, dense.keys.indexOf(name)));
  return { name, values: dense.values.subarray(first), stride: sum(dense.lengthPerKey), width };
}

export function hasOneIdEach({ sparse, rows }: Features, key: number): boolean {
  const areLengthsOnDemand = Object.getOwnPropertyDescriptor(sparse, 'lengths')?.get !== undefined;
  return (
    areLengthsOnDemand ||
    (sparse.lengthPerKey[key] === rows && !sparse.lengths.subarray(key * rows, (key + 1) * rows).includes(0))
  );
}

/** It has offsets unless each row has one id. */
function sparseField(features: Features, { name, isWeighted }: OutputPlan): BatchField {
  const { sparse, rows } = features;
  const key = sparse.keys.indexOf(name);
  const isSingle = hasOneIdEach(features, key);
  const first = isSingle ? sparse.offsetPerKey[key] : 0;
  return {
    name,
    values: sparse.values.subarray(first),
    offsets: isSingle ? undefined : sparse.offsets.subarray(key * rows, (key + 1) * rows + 1),
    weights: isWeighted ? sparse.weights?.subarray(first) : undefined,
  };
}

/** In the order of the plan. The field of an item feature has the rows of `items`. */
export function fieldsOf(batch: Batch, { outputs }: BatchShape): Field[] {
  return outputs.flatMap((output): Field[] => {
    const { name, role, samplerRole } = output;
    const features = (output.group && batch.items) ?? batch;
    if (role === 'dense') return [{ ...denseField(features, output), output }];
    if (role === 'sparse') return [{ ...sparseField(features, output), output }];
    return role === 'label'
      ? [{ name, values: (samplerRole === 'label' ? batch.labels : batch.sampleWeights)[name], output }]
      : [];
  });
}
