// `keep` gives the input's own columns, and none that the encoder derives or joins.
import { SerrateError } from '../core/error.ts';
import { plainColumnsOf, storedColumnsOf } from '../spec/derived.ts';
import { type Joined, joinHolding } from './joins.ts';

/** Those that are joined, or derived from columns of other names. */
export function computedAmong(model: Joined, keep: readonly string[] | 'all' | undefined): string[] {
  const { spec } = model;
  const isDerived = (name: string): boolean =>
    plainColumnsOf(spec).isDerived(name) && !storedColumnsOf(spec, [name]).includes(name);
  return keep === 'all' ? [] : (keep ?? []).filter((name) => isDerived(name) || joinHolding(model, name));
}

/** Throws for the first of those that the input lacks. */
export function refuseToKeep([column]: readonly string[]): void {
  if (column === undefined) return;
  const message = `it is derived or joined, and "keep" gives only the input's own columns. Keep those that it comes from.`;
  throw new SerrateError('BAD_OPTION', message, { column });
}
