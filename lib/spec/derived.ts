import { cached } from '../core/cached.ts';
import { compileExpression, type FindColumn } from '../ops/expression/compile.ts';
import type { Operand } from '../ops/expression/operand.ts';
import { inputsOf, type Term } from '../ops/term.ts';
import { refuseAt } from './refusal.ts';
import type { ResolvedSpec } from './schema.ts';

/** The columns that a spec can name: those of `derive`, and under them those that are stored. */
export class Columns {
  readonly #expressions: Map<string, { text: string; place: number }>;
  readonly #stored: (name: string) => Term;
  readonly #derived = new Map<string, Operand>();

  constructor({ derive = {} }: ResolvedSpec, stored = (input: string): Term => ({ input })) {
    this.#expressions = new Map(Object.entries(derive).map(([name, text], place) => [name, { text, place }]));
    this.#stored = stored;
  }

  isDerived(name: string): boolean {
    return this.#expressions.has(name);
  }

  /** Throws a spec error for a mistake in an expression that it needs. */
  operandOf(name: string): Operand {
    const expression = this.#expressions.get(name);
    if (expression === undefined) return { term: this.#stored(name), type: 'column' };
    const refuse = (message: string): never => refuseAt('derive', name)([], message);
    const operand =
      this.#derived.get(name) ?? compileExpression(expression.text, this.#seenFrom(expression.place), refuse);
    this.#derived.set(name, operand);
    return operand;
  }

  /** An expression's own name is the stored column, which it then hides. */
  #seenFrom(own: number): FindColumn {
    return (name) => {
      const place = this.#expressions.get(name)?.place ?? -1;
      if (place > own) return `"${name}" is derived only later. Move it before this one.`;
      return place === own ? { term: this.#stored(name), type: 'column' } : this.operandOf(name);
    };
  }
}

/** With every stored column taken for one of the source's. */
export const plainColumnsOf = cached((spec: ResolvedSpec) => new Columns(spec));

/** The stored columns that these are, or are derived from. */
export function storedColumnsOf(spec: ResolvedSpec, names: readonly string[]): string[] {
  const columns = plainColumnsOf(spec);
  return inputsOf(names.map((name) => columns.operandOf(name).term));
}
