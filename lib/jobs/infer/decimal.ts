import { presentValues, type SampledColumn } from './column.ts';
import { nameSuggests } from './names.ts';
import { type DecimalMark, isMissingNumber, numberOf } from './tokens.ts';

/** The mark before a fraction, where some column of a text file holds numbers with commas in them. */
export function findDecimalMark(columns: readonly SampledColumn[], delimiter?: string): DecimalMark | undefined {
  const marked = columns
    .filter(({ name }) => !(['id', 'sequence', 'set'] as const).some((hint) => nameSuggests(hint, name)))
    .map((column) => presentValues(column).filter((value) => !isMissingNumber(value)))
    .filter((values) => values.some((value) => /[.,]/.test(value)));
  const readsWith = (mark: DecimalMark) => (values: string[]) =>
    values.every((value) => numberOf(value, mark) !== undefined);
  const withPoint = marked.filter(readsWith('.'));
  const withComma = delimiter === ',' ? [] : marked.filter(readsWith(','));
  const [needsPoint, needsComma] = [!withPoint.every(readsWith(',')), !withComma.every(readsWith('.'))];
  if (needsComma && !needsPoint) return ',';
  return withPoint.some((values) => values.some((value) => value.includes(','))) ? '.' : undefined;
}
