import { type Place, SerrateError } from '../core/error.ts';

/** Turns what a reader of a binary format threw into a SerrateError. One that already is stays as it is. */
export function asDamage(cause: unknown, format: 'Parquet' | 'Arrow', place: Place): SerrateError {
  if (cause instanceof SerrateError) return cause;
  const reason = cause instanceof Error ? cause.message : String(cause);
  const message = `the ${format} data is cut short or corrupt (${reason}). Copy or write the file again.`;
  return new SerrateError('BAD_DATA', message, place, { cause });
}
