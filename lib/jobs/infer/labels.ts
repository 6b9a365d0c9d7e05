import { presentValues, type SampledColumn } from './column.ts';
import { nameSuggests } from './names.ts';
import type { Sample } from './sample.ts';
import { numberOf } from './tokens.ts';

/** The columns that are likely labels. Each has a number in every sampled row, since a missing label is an error. */
export function findLabels({ columns, input, isNameless }: Sample): SampledColumn[] {
  const holdsOnly = (passes: (number: number | undefined) => boolean) => (column: SampledColumn) => {
    const values = presentValues(column);
    const isWhole = column.obstacle === undefined && column.shape === 'scalar' && values.length === column.rows.length;
    return isWhole && values.every((value) => passes(numberOf(value, input.decimal)));
  };
  const isNumeric = holdsOnly((number) => number !== undefined);
  const isBinary = holdsOnly((number) => number === 0 || number === 1);
  if (isNameless) {
    const varies = (column: SampledColumn): boolean => new Set(presentValues(column)).size > 1;
    const ends = columns.length > 1 ? [columns[0], columns[columns.length - 1]].filter(isBinary) : [];
    return [...ends.filter(varies), ...ends].slice(0, 1);
  }
  const named = (hint: 'label' | 'outcome' | 'rating') => columns.filter(({ name }) => nameSuggests(hint, name));
  const labels = [...named('label').filter(isNumeric), ...named('outcome').filter(isBinary)];
  return labels.length > 0 ? labels : named('rating').filter(isNumeric);
}
