import { inputsOf, partsOf } from '../ops/term.ts';
import { plainColumnsOf } from '../spec/derived.ts';
import { columnsOf } from '../spec/features.ts';
import type { Model } from './model.ts';
import type { Output } from './outputs.ts';
import { type Plan, plainPlan } from './plan.ts';

/** The size of an encoded row; undefined where that depends on the rows. */
export function fixedRowBytes(plan: Plan, hasLists: boolean): number | undefined {
  const read = plan.outputs.filter(({ columns }) => columns.length > 0);
  const varies = ({ role, isSequence, hasSeparator, shaping }: Output): boolean =>
    role === 'kept' ||
    isSequence === true ||
    (role === 'sparse' && (hasLists || shaping?.bracketed === true || hasSeparator === true));
  const splits = [...partsOf(read.flatMap(({ terms = [] }) => terms))].some(
    (term) => 'op' in term && (term.op.op === 'splitText' || (term.op.op === 'joined' && term.op.listLevels > 0)),
  );
  if (splits || read.some(varies)) return undefined;
  return read.reduce((total, { type, width = 1 }) => total + width * (type === 'int64' ? 8 : 4), 0);
}

/** What a shuffle's window holds of each row: the features that it reads, before any sampling, and its kept columns. */
export function windowPlan(model: Model, { inputs, outputs, columns: known = plainColumnsOf(model.spec) }: Plan): Plan {
  const read = new Set(
    outputs.filter(({ role, columns }) => role !== 'kept' && columns.length > 0).map(({ name }) => name),
  );
  const present = new Set(inputs);
  const plain = plainPlan(
    model,
    model.spec.features.filter(
      (one) =>
        read.has(one.name) &&
        inputsOf(columnsOf(one).map((name) => known.operandOf(name).term)).every((name) => present.has(name)),
    ),
    known,
  );
  const kept = outputs.filter(({ role }) => role === 'kept').map((output) => ({ ...output, hasLengths: false }));
  return { ...plain, inputs, outputs: [...plain.outputs, ...kept] };
}
