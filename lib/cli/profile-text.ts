// What the table and the page of `inspect --on` both say of a profile.

import type { Encoder, Profile } from '../index.ts';
import type { FeatureProfile, ProfiledKey } from '../jobs/profile/types.ts';
import { describeLeftOut, pluralize } from './format.ts';
import { showKey } from './shown-keys.ts';

export type ShowKey = (feature: FeatureProfile, key: ProfiledKey) => string;

export function keyFormatter({ spec }: Encoder): ShowKey {
  const crosses = new Set(spec.features.flatMap((own) => (own.kind === 'sparse' && own.columns ? own.name : [])));
  return ({ name, kind }, key) => showKey(key, kind === 'sparse' && crosses.has(name));
}

export function describeRows({ rows, badRows, filteredRows, fitRows }: Profile): string {
  const fit = fitRows > 0 ? `beside the ${pluralize(fitRows, 'row')} of the fit` : 'with no fit to compare';
  return [`Profiled ${pluralize(rows, 'row')}, ${fit}.`, ...describeLeftOut({ filteredRows, badRows })].join(' ');
}

export function kindOf({ kind, method }: FeatureProfile): string {
  return kind === 'item' ? 'item table' : (method ?? kind);
}

export function showNumber(number: number): string {
  const isPlain = number === 0 || (Math.abs(number) >= 1e-4 && Math.abs(number) < 1e15);
  if (!isPlain) return Number(number.toPrecision(7)).toExponential();
  return number.toLocaleString('en-US', { maximumSignificantDigits: 15, useGrouping: Math.abs(number) >= 1e4 });
}

export function describeRefusals({ refuses }: FeatureProfile): string[] {
  return refuses ? [`encoding refuses its ${refuses.join(' and ')} values`] : [];
}
