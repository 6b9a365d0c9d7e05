import type { OutputPlan } from '../addon/graph.ts';
import { type BatchShape, inputRowsOf } from './layout.ts';
import type { Batch, Features } from './types.ts';

/** The fewest digits that give the same float32 back. */
function spellFloat(value: number): string {
  for (let digits = 1; ; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value || digits === 9) return String(rounded);
  }
}

function spellFloats(values: Float32Array, first: number, count: number): string {
  return Array.from(values.subarray(first, first + count), spellFloat).join(',');
}

/** Returns a function that spells the feature's next row each time that it is called. */
function speller(
  { name, role, width = 1, stepDelimiter, isWeighted }: OutputPlan,
  batch: Features,
): (row: number) => string {
  const { dense, sparse, rows } = batch;
  const sequence = Object.hasOwn(batch.sequences, name) ? batch.sequences[name] : undefined;
  let step = 0;
  const steps = (row: number, spell: (step: number) => string): string =>
    Array.from({ length: sequence?.steps[row] ?? 0 }, () => spell(step++)).join(stepDelimiter);
  if (sequence?.kind === 'dense') return (row) => steps(row, (at) => spellFloats(sequence.values, at * width, width));
  if (role === 'dense') {
    const column = dense.lengthPerKey.slice(0, dense.keys.indexOf(name)).reduce((total, length) => total + length, 0);
    return (row) => spellFloats(dense.values, (row * dense.values.length) / rows + column, width);
  }

  const key = sparse.keys.indexOf(name);
  let next = sparse.offsetPerKey[key];
  const ids = (count: number): string => {
    const spell = (at: number): string =>
      sparse.values[at] + (isWeighted ? `:${spellFloat(sparse.weights?.[at] ?? 1)}` : '');
    const spelt = Array.from({ length: count }, () => spell(next++));
    return (isWeighted ? spelt.sort() : spelt).join(',');
  };
  return sequence
    ? (row) => steps(row, (at) => ids(sequence.stepLengths?.[at] ?? 1))
    : (row) => ids(sparse.lengths[key * rows + row]);
}

/** Each row as TorchEasyRec dumps it: `tags:7,8 | price:1.5 | history:4;6`. Sampled item rows are left out. */
export function spellRows(batch: Batch, { outputs, sampling }: BatchShape): string[] {
  const isSpelt = ({ role, group }: OutputPlan): boolean =>
    (role === 'dense' || role === 'sparse') && (group === undefined || sampling?.hasInputItems === true);
  const features = outputs.filter(isSpelt);
  const spellers = features.map((feature) => speller(feature, (feature.group && batch.items) ?? batch));
  return Array.from({ length: sampling?.mergesGroups ? inputRowsOf(batch) : batch.rows }, (_, row) =>
    features.map(({ name }, at) => `${name}:${spellers[at](row)}`).join(' | '),
  );
}
