// How outputs get their columns.
import type { ListLevels } from '../arrow/list-levels.ts';
import { cached } from '../core/cached.ts';
import { resultOf, type Use } from '../ops/expression/operand.ts';
import { partsOf, type Term } from '../ops/term.ts';
import type { Columns } from '../spec/derived.ts';
import type { Output } from './outputs.ts';

function useOf({ encoder, shaping }: Output): Use {
  if (encoder?.op === 'floatLabel') return { isNumeric: true };
  if (encoder?.op === 'label') return { isNumeric: ['atLeast', 'positiveNumbers'].includes(encoder.method) };
  const { isNumeric = false, separator, sequence, bracketed } = shaping ?? {};
  return {
    isNumeric,
    splits: separator !== undefined ? 'values' : sequence || bracketed === true ? 'steps' : undefined,
  };
}

/** Gives an output the term of each of its columns. */
export function withTerms(output: Output, columns: Columns): Output {
  const termOf = (name: string): Term =>
    resultOf(columns.operandOf(name), useOf(output), `the expression for "${name}"`);
  return { ...output, terms: output.columns.map(termOf) };
}

/** One with no terms reads the source's columns of its names. */
export function termsOf({ terms, columns }: Output): readonly Term[] {
  return terms ?? columns.map((input) => ({ input }));
}

export function listLevelsOf(whole: Term, ofSource: ListLevels): number {
  const levels = new Map<Term, number>();
  for (const term of partsOf([whole])) {
    if ('op' in term && term.op.op === 'joined') {
      levels.set(term, term.op.listLevels);
      continue;
    }
    const below = 'op' in term ? term.inputs.map((input) => levels.get(input) as number) : [];
    const op = 'op' in term ? term.op.op : undefined;
    const own = op === 'summarize' ? 0 : op === 'find' ? below[1] : Math.max(Number(op === 'splitText'), ...below);
    levels.set(term, 'input' in term ? ofSource(term.input) : own);
  }
  return levels.get(whole) as number;
}

const termsByName = cached(
  (outputs: readonly Output[]) =>
    new Map(outputs.flatMap(({ columns, terms = [] }) => terms.map((term, at) => [columns[at], term] as const))),
);

/** The levels of lists of the outputs' columns, given those of the source's. */
export function listLevelsThrough(outputs: readonly Output[], ofSource: ListLevels): ListLevels {
  return (input) => listLevelsOf(termsByName(outputs).get(input) ?? { input }, ofSource);
}
