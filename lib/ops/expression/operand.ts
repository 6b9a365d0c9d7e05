// The operators of native/ops/expression, and the types that can be known before any row is read.
import { cached } from '../../core/cached.ts';
import type { Term } from '../term.ts';
import type { Zone } from './zones.ts';

/** native/ops/expression/functions.h lists them. */
export type FunctionName =
  | ('and' | 'or' | 'choose' | 'coalesce' | 'equal' | 'unequal' | 'less' | 'atMost' | 'not')
  | ('add' | 'subtract' | 'multiply' | 'divide' | 'floorDivide' | 'remainder' | 'pow' | 'min' | 'max' | 'negate')
  | ('abs' | 'floor' | 'ceil' | 'round' | 'sqrt' | 'log' | 'exp' | 'sin' | 'cos')
  | ('time' | 'year' | 'month' | 'day' | 'hour' | 'weekday' | 'hash' | 'random');

type Reading = 'value' | 'number' | 'unlessMissing';

export type ExpressionOperator =
  | { op: 'constant'; integer?: string; real?: number; text?: string; time?: string }
  | { op: 'read'; as: Reading }
  | { op: 'apply'; function: FunctionName; spelling: string; zone?: Zone; seed?: number }
  | { op: 'summarize'; spelling: 'isMissing' | 'length' | 'sum' | 'mean' }
  | { op: 'find'; spelling: 'contains' | 'lookup' }
  | { op: 'splitText'; spelling: 'split'; separator: string }
  | { op: 'result'; as: 'number' | 'integer' | 'text'; subject: string };

/** What an expression, or a part of one, gives. */
export interface Operand {
  term: Term;
  /** A `column` has not been read as scalars yet. Like `any`, it may hold numbers or text. */
  type: 'column' | 'any' | 'number' | 'text' | 'null';
}

/** What a feature, a label or a filter reads a column as. */
export interface Use {
  isNumeric: boolean;
  /** Whether it splits text into values, or else only into steps. */
  splits?: 'values' | 'steps';
}

/** Where its result is read as a number, `coalesce` passes over `NA` as it does over a null, within a choice too. */
const passingOverNa: (term: Term) => Term = cached((term: Term): Term => {
  if (!('op' in term) || term.op.op !== 'apply') return term;
  const [first, ...others] = term.inputs;
  if (term.op.function === 'choose') return { ...term, inputs: [first, ...others.map(passingOverNa)] };
  if (term.op.function !== 'coalesce') return term;
  return { ...term, inputs: [read({ term: first, type: 'any' }, 'unlessMissing'), ...others.map(passingOverNa)] };
});

export function read({ term, type }: Operand, as: Reading): Term {
  const isRead = type !== 'column' && (as === 'value' || type === 'number' || type === 'null');
  return isRead ? term : { op: { op: 'read', as }, inputs: [as === 'value' ? term : passingOverNa(term)] };
}

/** An ordinary column of its values. `subject` is what errors call it. */
export function resultOf(operand: Operand, { isNumeric, splits }: Use, subject: string): Term {
  const { term, type } = operand;
  if (type === 'column') return term;
  const isList = 'op' in term && term.op.op === 'splitText';
  const needsText = !isNumeric || splits === 'values' || (splits === 'steps' && !isList);
  const as = needsText && type !== 'number' ? 'text' : isNumeric ? 'number' : 'integer';
  return { op: { op: 'result', as, subject }, inputs: [as === 'number' ? read(operand, 'number') : term] };
}
