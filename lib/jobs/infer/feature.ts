import type { FeatureSpec } from '../../spec/schema.ts';
import { presentValues, type SampledColumn, shareOf } from './column.ts';
import { nameSuggests } from './names.ts';
import { looksLikeIds, looksLikeTimestamps, scalingOf } from './numbers.ts';
import { findSplitting, type Splitting } from './splits.ts';
import { type DecimalMark, isDateOrTime, isHex, isMissingNumber, isZeroPadded, numberOf } from './tokens.ts';

/** A feature, or the sentence that says why there is none. Keys of the feature may be undefined. */
export type Draft = FeatureSpec | string;

/** A column is taken for what this share of its values are, so that a few odd ones do not decide. */
const NEARLY_ALL = 0.9;
/** Names of places and categories are mostly shorter. */
const FEWEST_PROSE_WORDS = 3;
/** More spellings than this among numbers are keys, not placeholders. */
const MOST_PLACEHOLDERS = 3;

const TIMES = 'it holds dates or times. Derive a column such as the hour or an age from it.';

function isProse(values: readonly string[]): boolean {
  const words = values.reduce((total, value) => total + value.split(/\s+/).length, 0);
  return words >= FEWEST_PROSE_WORDS * values.length && new Set(values).size > values.length / 2;
}

/** Hex ids such as `1e500000` and zero-padded ones read as numbers, but are none. */
function areSpeltAsIds(values: readonly string[]): boolean {
  return values.some(isZeroPadded) || (values.every(isHex) && values.some((value) => /[a-f]/i.test(value)));
}

/** The numbers, where every value that is not missing is one, and not a key. */
function numbersOf(values: readonly string[], decimal?: DecimalMark): number[] | undefined {
  const spelt = values.filter((value) => !isMissingNumber(value));
  const numbers = spelt.map((value) => numberOf(value, decimal));
  return spelt.length > 0 && !areSpeltAsIds(spelt) && numbers.every((it) => it !== undefined) ? numbers : undefined;
}

/** Why a column of numbers, but for a few placeholders, cannot be read as it is. */
function placeholderObstacle(
  { name, leaf }: SampledColumn,
  values: string[],
  decimal?: DecimalMark,
): string | undefined {
  const strays = values.filter((value) => !isMissingNumber(value) && numberOf(value, decimal) === undefined);
  const spellings = [...new Set(strays)];
  if (spellings.length === 0) return undefined;
  if (leaf === 'float') return 'it holds infinite numbers. Add it as a dense feature with a "clip".';
  const areFew = spellings.length <= MOST_PLACEHOLDERS && strays.length <= (1 - NEARLY_ALL) * values.length;
  if (!areFew || nameSuggests('id', name) || values.some(isZeroPadded) || spellings.some(isHex)) return undefined;
  return `it holds numbers, but also ${JSON.stringify(spellings)}. If that means missing, add it to input.missing.`;
}

function draftIds({ name, leaf, hasWeights }: SampledColumn, { rows, separator, sequence }: Splitting): Draft {
  const values = presentValues({ rows });
  const isPair = (value: string): boolean => numberOf(/^[^:]+:([^:]+)$/.exec(value)?.[1] ?? '') !== undefined;
  const hasSeveral = rows.some((steps) => steps.length > 1 || steps[0]?.length > 1);
  const weighted = hasWeights ?? (values.every(isPair) && (hasSeveral || values.some((it) => /:\d*\.\d+$/.test(it))));
  const areFloats = values.every((it) => /^-?\d+(\.0*)?$/.test(it)) && values.some((it) => it.includes('.'));
  const hasGaps = sequence !== undefined && separator === undefined && rows.flat(2).includes('');
  return {
    name,
    kind: 'sparse',
    separator,
    sequence,
    weighted: weighted || undefined,
    fill: hasGaps ? '' : undefined,
    keyType: leaf === 'text' && areFloats ? 'integer' : undefined,
  };
}

/** Rows of one length are a vector, and others a sequence. */
function draftVectors({ name, shape }: SampledColumn, splitting: Splitting, numbers: number[]): Draft {
  const { rows, separator, sequence } = splitting;
  const groups = sequence === undefined ? rows.map((steps) => steps.flat()) : rows.flat();
  const [width, ...others] = new Set(groups.map(({ length }) => length).filter((length) => length > 0));
  const feature = { name, kind: 'dense' as const };
  const scaling = scalingOf(numbers);
  if (others.length === 0) return { ...feature, separator, sequence, width: width > 1 ? width : undefined, ...scaling };
  if (sequence !== undefined || (shape !== 'scalar' && separator !== undefined)) {
    return 'its steps hold differing counts of numbers. Pad them to one width.';
  }
  return { ...feature, sequence: { delimiter: separator }, ...scaling };
}

function draftNumbers(column: SampledColumn, numbers: number[]): Draft {
  const { name, rows } = column;
  const areIntegers = numbers.every(Number.isInteger);
  if (areIntegers && nameSuggests('id', name)) return draftIds(column, { rows });
  // A column of times may hold 0 for never.
  const times = nameSuggests('time', name) && numbers.some(Boolean) ? numbers.filter(Boolean) : numbers;
  if (looksLikeTimestamps(times)) return TIMES;
  const areSpeltWhole = column.leaf !== 'float' && presentValues(column).every((value) => !/[.,]/.test(value));
  if (areIntegers && areSpeltWhole && looksLikeIds(numbers)) return draftIds(column, { rows });
  return { name, kind: 'dense', ...scalingOf(numbers) };
}

/** The feature that best reads a column. */
export function draftFeature(column: SampledColumn, decimal?: DecimalMark): Draft {
  if (column.obstacle !== undefined) return column.obstacle;
  const cells = presentValues(column);
  if (cells.length === 0) return 'it is empty in the sample. Sample more rows.';
  if (column.shape === 'map') return draftIds(column, { rows: column.rows });
  if (shareOf(cells, isDateOrTime) >= NEARLY_ALL) return TIMES;
  if (shareOf(cells, (cell) => /^(\[.*\]|\{.*\})$/s.test(cell)) >= NEARLY_ALL) {
    return 'it holds JSON or lists. For lists, add a feature with "bracketed": true.';
  }
  if (column.shape === 'scalar') {
    const numbers = numbersOf(cells, decimal);
    if (numbers !== undefined) return draftNumbers(column, numbers);
  }

  const splitting = findSplitting(column);
  const values = presentValues(splitting);
  if (isProse(values))
    return 'it holds free text. Split it into keys, or add it as a sparse feature to match it whole.';
  const isSingle = column.shape === 'scalar' && (splitting.separator ?? splitting.sequence) === undefined;
  const obstacle = isSingle || column.leaf === 'float' ? placeholderObstacle(column, values, decimal) : undefined;
  if (obstacle !== undefined) return obstacle;
  const numbers = isSingle ? undefined : numbersOf(values);
  if (numbers === undefined) return draftIds(column, splitting);
  const areFloats = column.leaf === 'float' || values.some((value) => value.includes('.'));
  const areKeys = numbers.every(Number.isInteger) && (!areFloats || nameSuggests('id', column.name));
  return areKeys ? draftIds(column, splitting) : draftVectors(column, splitting, numbers);
}
