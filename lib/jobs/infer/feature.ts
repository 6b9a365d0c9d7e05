import type { ColumnSummary } from '../../addon/infer.ts';
import type { InputOptions } from '../../spec/input-schema.ts';
import type { FeatureSpec } from '../../spec/schema.ts';
import { type SampledColumn, summarize } from './column.ts';
import { declaredTypeOf, nameSuggests } from './names.ts';
import { looksLikeCodes, looksLikeCompactDates, looksLikeIds, looksLikeTimestamps, scalingOf } from './numbers.ts';
import { findSplitting, MARKS, NEARLY_ALL, type Splitting } from './splitting.ts';

/** A feature, or the sentence that says why there is none. Keys of the feature may be undefined. */
export type Draft = FeatureSpec | string;

/** Names of places and categories are mostly shorter. */
const FEWEST_PROSE_WORDS = 3;
/** More spellings than this among numbers are keys, not placeholders. */
const MOST_PLACEHOLDERS = 3;

/** So many rows under a name such as `id`, or so many under any name, do not all differ by chance. */
const FEWEST_NAMED_ROW_IDS = 5;
const FEWEST_ROW_IDS = 1000;
const FEWEST_ROW_NUMBERS = 10;

const ROW_IDS =
  'it differs in every row, as the id of a row does, so nothing can be learnt from it. To carry it along, use keep.';
const EMPTY = 'it is empty in the sample. Sample more rows.';
const TIMES = 'it holds dates or times. Derive a column such as the hour or an age from it.';

/** Hex ids such as `1e500000` and zero-padded ones read as numbers, but are keys. */
function areNumbers({ numbers, strays, zeroPadded, hex, hexWithLetters }: ColumnSummary): boolean {
  return numbers.count > 0 && strays === 0 && zeroPadded === 0 && !(hex === numbers.count && hexWithLetters > 0);
}

/** Why a column of numbers, but for a few placeholders, cannot be read as it is. */
function placeholderSkipReason({ name, leaf }: SampledColumn, summary: ColumnSummary): string | undefined {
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
  const mayBeIds = numbers.areIntegers && declaredTypeOf(name) === undefined;
  if (mayBeIds && nameSuggests('id', name)) return draftIds(column, { summary });
  // A column of times may hold 0 for never.
  if (looksLikeTimestamps(nameSuggests('time', name) ? numbers.leastNonzero : numbers.least, numbers.most))
    return TIMES;
  if (nameSuggests('calendar', name) && looksLikeCompactDates(numbers)) return TIMES;
  const areSpeltWhole = leaf !== 'float' && withPoint + withComma === 0;
  const areCodes =
    !nameSuggests('quantity', name) && (nameSuggests('code', name) || (areSpeltWhole && looksLikeCodes(numbers)));
  if (mayBeIds && (areCodes || (areSpeltWhole && looksLikeIds(numbers)))) return draftIds(column, { summary });
  return { name, kind: 'dense', ...scalingOf(numbers) };
}

/** For text in brackets, which may be lists. */
async function draftBracketed(column: SampledColumn): Promise<Draft> {
  const lists = { ...column, isBracketed: true };
  const items = await summarize(lists, {});
  if (items.brokenLists > 0)
    return 'it holds JSON objects, or lists that are not whole. Give each field a column, or read it from JSON Lines.';
  if (items.values === 0) return EMPTY;
  const draft = await draftValues({ ...lists, shape: items.nestedLists > 0 ? 'lists' : 'list' }, items);
  return typeof draft === 'string' ? draft : { ...draft, bracketed: true };
}

async function draftValues(column: SampledColumn, whole: ColumnSummary): Promise<Draft> {
  const { name, shape, leaf, isBracketed } = column;
  const declared = declaredTypeOf(name);
  if (shape === 'map' || (declared === 'token' && shape === 'scalar')) return draftIds(column, { summary: whole });
  if (leaf === 'time' || whole.times / whole.values >= NEARLY_ALL) return TIMES;
  if (leaf === 'key') return draftIds(column, await findSplitting(column, whole));
  if (!isBracketed && whole.bracketed / whole.values >= NEARLY_ALL)
    return shape === 'scalar' ? draftBracketed(column) : 'its items hold JSON. Give each field a column.';
  if (shape === 'scalar' && declared?.endsWith('_seq') !== true && areNumbers(whole))
    return draftNumbers(column, whole);

  const splitting = await findSplitting(column, whole);
  const { summary } = splitting;
  if (declared === 'token_seq') return draftIds(column, splitting);
  if (summary.words >= FEWEST_PROSE_WORDS * summary.values && summary.distinct > summary.values / 2)
    return 'it holds free text. Split it into keys, or add it as a sparse feature to match it whole.';
  const isSingle = summary === whole && !isBracketed;
  const placeholders = isSingle || leaf === 'float' ? placeholderSkipReason(column, summary) : undefined;
  if (placeholders !== undefined) return placeholders;
  if (isSingle || !areNumbers(summary)) return draftIds(column, splitting);
  const areFloats = leaf === 'float' || summary.withPoint > 0;
  const areKeys = summary.numbers.areIntegers && declared === undefined && (!areFloats || nameSuggests('id', name));
  return areKeys ? draftIds(column, splitting) : draftVectors(column, splitting);
}

/** An id that is named for what it identifies, such as `movieId` in a table of films, is no row's own. */
function holdsRowIds(
  { name, rows, shape }: SampledColumn,
  { distinct, numbers }: ColumnSummary,
  draft: FeatureSpec,
): boolean {
  if (shape !== 'scalar' || distinct < rows || draft.separator || draft.sequence || draft.bracketed) return false;
  if (nameSuggests('row', name)) return rows >= FEWEST_NAMED_ROW_IDS;
  if (draft.kind !== 'sparse' || nameSuggests('id', name) || declaredTypeOf(name) !== undefined) return false;
  return rows >= (numbers.count === rows && numbers.isSeries ? FEWEST_ROW_NUMBERS : FEWEST_ROW_IDS);
}

/** The values of folders are categories, whatever they spell. */
async function draftFolders(column: SampledColumn, whole: ColumnSummary): Promise<Draft> {
  if (whole.distinct === 1 && whole.values === column.rows) return 'it is a folder that has one value for all files.';
  const areDates =
    whole.numbers.count === whole.values &&
    nameSuggests('calendar', column.name) &&
    looksLikeCompactDates(whole.numbers);
  return areDates ? TIMES : draftValues(column, whole);
}

/** The feature that best reads a column. */
export async function draftFeature(column: SampledColumn, decimal: InputOptions['decimal']): Promise<Draft> {
  if (column.skipReason !== undefined) return column.skipReason;
  const whole = await summarize(column, { decimal, marks: MARKS });
  if (whole.values === 0) return EMPTY;
  if (column.isFolder) return draftFolders(column, whole);
  const draft = await draftValues(column, whole);
  return typeof draft !== 'string' && holdsRowIds(column, whole, draft) ? ROW_IDS : draft;
}
