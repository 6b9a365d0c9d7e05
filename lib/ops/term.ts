import type { Operator } from './operators.ts';

/** How to make a column: it is one of the source's, or an operator makes it from others. Terms may share their parts. */
export type Term = { input: string } | { op: Operator; inputs: readonly Term[] } | typeof ROW_HASH;

/** A uint64 for each row, from the name of its file and its number there. */
export const ROW_HASH = { isRowHash: true } as const;

/** The terms and all their parts, each once, and after its own parts. */
export function partsOf(terms: readonly Term[], found = new Set<Term>()): Set<Term> {
  for (const term of terms) if (!found.has(term)) partsOf('op' in term ? term.inputs : [], found).add(term);
  return found;
}

/** The source's columns that they read. */
export function inputsOf(terms: readonly Term[]): string[] {
  return [...new Set([...partsOf(terms)].flatMap((term) => ('input' in term ? term.input : [])))];
}
