import type { Dialect } from '../../addon/splits.ts';
import { placesOf } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import type { OpenOptions } from '../part.ts';
import type { TextRecord } from './records.ts';

/** Numbers that only a decimal comma explains: `1.234,5`, and `4,5` but not `1,234`. */
const GROUPED_WITH_COMMA = /^[+-]?[1-9]\d{0,2}(\.\d{3})+,\d+$/;
const WITH_COMMA = /^[+-]?(?![1-9]\d{0,2},\d{3}$)\d*,\d+(e[+-]?\d+)?$/i;
/** Likewise for a decimal point. */
const WITH_POINT = /^[+-]?(?![1-9]\d{0,2}\.\d{3}$)[\d,]*\.\d+(e[+-]?\d+)?$/i;
const EITHER = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;

export interface DecimalMark extends Pick<Dialect, 'decimal'> {
  /** Where nothing settles the mark: throws for a number that a comma, shown at that place, would change. */
  refuseBeside?(comma: string): never;
}

interface Cell {
  text: string;
  line: number;
  column: string;
}

/**
 * One mark for a whole file, from the numbers in its head. It is a point unless they show a comma, and the addon then
 * refuses any later number that needs one.
 */
export function findDecimalMark(
  records: readonly TextRecord[],
  { delimiter, columns = [] }: { delimiter: string; columns: readonly string[] | undefined },
  { featureColumns, labelColumns, columnKinds }: OpenOptions,
  file: string,
): DecimalMark {
  const kinds = columnKinds ?? [...featureColumns, ...labelColumns].map((name) => ({ name, numbersApartBy: [] }));
  const cellsAt = (place: number, marks: readonly string[]): Cell[] =>
    records.flatMap(({ cells, line }) =>
      marks
        .reduce((texts, mark) => texts.flatMap((text) => text.split(mark)), [cells[place] ?? ''])
        .map((text) => ({ text: text.trim(), line, column: columns[place] })),
    );
  const numbers = kinds.flatMap(({ name, numbersApartBy }) =>
    numbersApartBy ? placesOf(name, columns).flatMap((place) => cellsAt(place, numbersApartBy)) : [],
  );
  const showsComma = ({ text }: Cell): boolean =>
    GROUPED_WITH_COMMA.test(text) || (delimiter !== ',' && WITH_COMMA.test(text));
  if (numbers.some(({ text }) => WITH_POINT.test(text))) return { decimal: 'pointAssumed' };
  if (numbers.some(showsComma)) return { decimal: ',' };

  const doubtful = numbers.find(({ text }) => EITHER.test(text));
  if (doubtful === undefined) return { decimal: 'pointAssumed' };
  const refuseBeside = (comma: string): never => {
    const message =
      `the point in "${doubtful.text}" could mark decimals or thousands, as ${comma}. ` +
      'Set input.decimal to "." for the first or "," for the second.';
    throw new SerrateError('BAD_DATA', message, { file, line: doubtful.line, column: doubtful.column });
  };
  // A column that is not read may hold decimal commas, or lists.
  const read = new Set(kinds.flatMap(({ name }) => placesOf(name, columns)));
  const other = columns.flatMap((_, place) => (read.has(place) ? [] : cellsAt(place, []))).find(showsComma);
  return other ? refuseBeside(`line ${other.line} has "${other.text}"`) : { decimal: 'pointAssumed', refuseBeside };
}
