import type { ColumnSummary } from '../../addon/infer.ts';
import type { InputOptions } from '../../spec/input-schema.ts';
import type { FeatureSpec } from '../../spec/schema.ts';
import { type SampledColumn, summarize } from './column.ts';
import { nameSuggests } from './names.ts';
import { looksLikeIds, looksLikeTimestamps, scalingOf } from './numbers.ts';

/** A feature, or the sentence that says why there is none. Keys of the feature may be undefined. */
export type Draft = FeatureSpec | string;

/** A column is taken for what this share of its values are, so that a few odd ones do not decide. */
const NEARLY_ALL = 0.9;
/** Names of places and categories are mostly shorter. */
const FEWEST_PROSE_WORDS = 3;
/** More spellings than this among numbers are keys, not placeholders. */
const MOST_PLACEHOLDERS = 3;

/** Marks that may separate values. Where two are used together, the earlier is the outer. */
const MARKS = [';', '^', '|', ',', '\x1d', '\x03'];
/** These mean steps unless the name says otherwise. */
const STEP_MARKS = [';', '^'];
/** No text holds these by accident. */
const CONTROL_MARKS = ['\x1d', '\x03'];
/** A printable mark in fewer cells is part of an odd value. */
const LEAST_MARKED_SHARE = 0.02;

const TIMES = 'it holds dates or times. Derive a column such as the hour or an age from it.';

/** The keys of a feature that cuts a column into values, and the summary of those values. */
interface Splitting {
  summary: ColumnSummary;
  separator?: string;
  sequence?: { delimiter?: string };
}

/** Punctuation is followed by a space, and a separator is not. */
function separatorsIn({ marks, values }: ColumnSummary): string[] {
  return MARKS.filter((mark, at) => {
    const [marked, beforeSpace] = marks[at];
    if (CONTROL_MARKS.includes(mark)) return marked > 0;
    return marked >= LEAST_MARKED_SHARE * values && beforeSpace < marked / 2;
  });
}

async function findSplitting(column: SampledColumn, whole: ColumnSummary): Promise<Splitting> {
  const { name, shape, leaf } = column;
  const [outer, inner] = leaf === 'text' ? separatorsIn(whole) : [];
  const isOrdered = nameSuggests('sequence', name);
  if (shape !== 'scalar') {
    const sequence = shape === 'lists' || isOrdered ? {} : undefined;
    return { summary: await summarize(column, { valueMark: outer }), separator: outer, sequence };
  }
  if (outer === undefined) return { summary: whole };
  const summary = await summarize(column, { stepMark: outer, valueMark: inner });
  return inner !== undefined || isOrdered || (STEP_MARKS.includes(outer) && !nameSuggests('set', name))
    ? { summary, separator: inner, sequence: { delimiter: outer } }
    : { summary, separator: outer };
}

/** Hex ids such as `1e500000` and zero-padded ones read as numbers, but are keys. */
function areNumbers({ numbers, strays, zeroPadded, hex, hexWithLetters }: ColumnSummary): boolean {
  return numbers.count > 0 && strays === 0 && zeroPadded === 0 && !(hex === numbers.count && hexWithLetters > 0);
}

/** Why a column of numbers, but for a few placeholders, cannot be read as it is. */
function placeholderObstacle({ name, leaf }: SampledColumn, summary: ColumnSummary): string | undefined {
  const { values, strays, straySpellings, hexStrays, zeroPadded } = summary;
  if (strays === 0) return undefined;
  if (leaf === 'float') return 'it holds infinite numbers. Add it as a dense feature with a "clip".';
  const areFew = straySpellings.length <= MOST_PLACEHOLDERS && strays <= (1 - NEARLY_ALL) * values;
  if (!areFew || nameSuggests('id', name) || zeroPadded > 0 || hexStrays > 0) return undefined;
  return `it holds numbers, but also ${JSON.stringify(straySpellings)}. If that means missing, add it to input.missing.`;
}

function draftIds({ name, leaf, hasWeights }: SampledColumn, { summary, separator, sequence }: Splitting): Draft {
  const { values, weightedKeys, fractionalWeights, hasSeveral, wholeDecimals, withPoint, emptyValues } = summary;
  const weighted = hasWeights ?? (weightedKeys === values && (hasSeveral || fractionalWeights > 0));
  return {
    name,
    kind: 'sparse',
    separator,
    sequence,
    weighted: weighted || undefined,
    fill: sequence !== undefined && separator === undefined && emptyValues > 0 ? '' : undefined,
    keyType: leaf === 'text' && wholeDecimals === values && withPoint > 0 ? 'integer' : undefined,
  };
}

/** Rows of one length are a vector, and others a sequence. */
function draftVectors({ name, shape }: SampledColumn, { summary, separator, sequence }: Splitting): Draft {
  const [width, widest] = sequence === undefined ? summary.rowWidths : summary.stepWidths;
  const feature = { name, kind: 'dense' as const };
  const scaling = scalingOf(summary.numbers);
  if (width === widest) return { ...feature, separator, sequence, width: width > 1 ? width : undefined, ...scaling };
  if (sequence !== undefined || (shape !== 'scalar' && separator !== undefined)) {
    return 'its steps hold differing counts of numbers. Pad them to one width.';
  }
  return { ...feature, sequence: { delimiter: separator }, ...scaling };
}

function draftNumbers(column: SampledColumn, summary: ColumnSummary): Draft {
  const { name, leaf } = column;
  const { numbers, withPoint, withComma } = summary;
  if (numbers.areIntegers && nameSuggests('id', name)) return draftIds(column, { summary });
  // A column of times may hold 0 for never.
  if (looksLikeTimestamps(nameSuggests('time', name) ? numbers.leastNonzero : numbers.least, numbers.most))
    return TIMES;
  const areSpeltWhole = leaf !== 'float' && withPoint + withComma === 0;
  if (numbers.areIntegers && areSpeltWhole && looksLikeIds(numbers)) return draftIds(column, { summary });
  return { name, kind: 'dense', ...scalingOf(numbers) };
}

/** The feature that best reads a column. */
export async function draftFeature(column: SampledColumn, decimal: InputOptions['decimal']): Promise<Draft> {
  const { name, shape, leaf, obstacle } = column;
  if (obstacle !== undefined) return obstacle;
  const whole = await summarize(column, { decimal, marks: MARKS });
  if (whole.values === 0) return 'it is empty in the sample. Sample more rows.';
  if (shape === 'map') return draftIds(column, { summary: whole });
  if (whole.times / whole.values >= NEARLY_ALL) return TIMES;
  if (whole.bracketed / whole.values >= NEARLY_ALL)
    return 'it holds JSON or lists. For lists, add a feature with "bracketed": true.';
  if (shape === 'scalar' && areNumbers(whole)) return draftNumbers(column, whole);

  const splitting = await findSplitting(column, whole);
  const { summary } = splitting;
  if (summary.words >= FEWEST_PROSE_WORDS * summary.values && summary.distinct > summary.values / 2)
    return 'it holds free text. Split it into keys, or add it as a sparse feature to match it whole.';
  const isSingle = summary === whole;
  const placeholders = isSingle || leaf === 'float' ? placeholderObstacle(column, summary) : undefined;
  if (placeholders !== undefined) return placeholders;
  if (isSingle || !areNumbers(summary)) return draftIds(column, splitting);
  const areFloats = leaf === 'float' || summary.withPoint > 0;
  const areKeys = summary.numbers.areIntegers && (!areFloats || nameSuggests('id', name));
  return areKeys ? draftIds(column, splitting) : draftVectors(column, splitting);
}
