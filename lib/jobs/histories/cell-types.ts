// The types that cells of text are given, once all of them have been seen. None changes a key or a number.
import { type DataType, Int64, Utf8 } from 'apache-arrow';
import type { CellKind, TextTraits } from '../../addon/histories.ts';
import { SerrateError } from '../../core/error.ts';
import type { Part } from '../../sources/part.ts';

export interface CellType {
  kind: CellKind;
  type: DataType;
}

/** `doubtful` where a file could have decimal commas, and nothing has said whether it does. */
export type Decimal = '.' | ',' | 'doubtful' | undefined;

export function decimalOf(parts: readonly Part[], declared: '.' | ',' | undefined): Decimal {
  if (declared !== undefined) return declared;
  if (parts.every(({ mark }) => mark?.decimal === ',')) return ',';
  return parts.some(({ delimiter = ',' }) => delimiter !== ',') ? 'doubtful' : undefined;
}

/** Parquet cannot record a decimal mark, so numbers that depend on one are respelt. */
export function cellTypeOf(column: string, traits: TextTraits, decimal?: Decimal): CellType {
  const { hasOtherThanIntegers, defiesPoint, defiesComma, hasPoint, hasComma } = traits;
  if (decimal === 'doubtful' && hasComma && !defiesComma) {
    const message =
      'its commas could mark decimals. Set input.decimal to "," if they do, or to "." if they separate thousands or the items of lists.';
    throw new SerrateError('BAD_DATA', message, { column });
  }
  if (decimal === ',' && (hasPoint || hasComma) && !defiesComma) return { kind: 'commaNumber', type: new Utf8() };
  if (!hasOtherThanIntegers) return { kind: 'integer', type: new Int64() };
  return { kind: decimal === '.' && hasComma && !defiesPoint ? 'pointNumber' : 'text', type: new Utf8() };
}
