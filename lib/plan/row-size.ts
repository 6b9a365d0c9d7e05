import type { OutputPlan } from '../addon/graph.ts';
import { columnsOf } from '../spec/features.ts';
import type { Model } from './model.ts';
import { type Plan, plainPlan } from './plan.ts';

/** Undefined where the size depends on the rows. */
export function fixedRowBytes(plan: Plan, hasLists: boolean): number | undefined {
  const read = plan.outputs.filter(({ inputs }) => inputs.length > 0);
  const varies = ({ role, isSequence, separator, brackets }: OutputPlan): boolean =>
    role === 'kept' ||
    isSequence === true ||
    (role === 'sparse' && (hasLists || brackets === 'read' || separator !== undefined));
  if (read.some(varies)) return undefined;
  return read.reduce((total, { type, width = 1 }) => total + width * (type === 'int64' ? 8 : 4), 0);
}

/** What a window holds of each row: the features that it reads, before any sampling, and its kept columns. */
export function windowPlan(model: Model, plan: Plan): Plan {
  const places = new Map(plan.inputs.map((name, place) => [name, place] as const).reverse());
  const read = new Set(
    plan.outputs.filter(({ role, inputs }) => role !== 'kept' && inputs.length > 0).map(({ name }) => name),
  );
  const plain = plainPlan(
    model,
    model.spec.features.filter((one) => read.has(one.name) && columnsOf(one).every((name) => places.has(name))),
  );
  const features = plain.outputs.map((output) => ({
    ...output,
    inputs: output.inputs.map((input) => places.get(plain.inputs[input]) as number),
  }));
  const kept = plan.outputs.filter(({ role }) => role === 'kept').map(({ hasLengths: _, ...output }) => output);
  return { ...plain, inputs: plan.inputs, outputs: [...features, ...kept] };
}
