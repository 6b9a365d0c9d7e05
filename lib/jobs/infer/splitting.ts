// How the text of a column is cut into steps and values.
import type { ColumnSummary } from '../../addon/infer.ts';
import { type SampledColumn, summarize } from './column.ts';
import { declaredTypeOf, nameSuggests } from './names.ts';

/** A column is taken for what this share of its values are, so that a few odd ones do not decide. */
export const NEARLY_ALL = 0.9;

/** Marks that may separate values. Where two are used together, the earlier is the outer. */
const SEPARATORS = [';', '^', '|', ',', '\x1d', '\x03'];
/** What the summary of a whole column must count. */
export const MARKS = [...SEPARATORS, ' '];
/** These mean steps unless the name says otherwise. */
const STEP_MARKS = [';', '^'];
/** No text holds these by accident. */
const CONTROL_MARKS = ['\x1d', '\x03'];
/** A printable mark in fewer cells is part of an odd value. */
const LEAST_MARKED_SHARE = 0.02;

/** The keys of a feature that cuts a column into values, and the summary of those values. */
export interface Splitting {
  summary: ColumnSummary;
  separator?: string;
  sequence?: { delimiter?: string };
}

/** Punctuation is followed by a space, and a separator is not. */
function separatorsIn({ marks, values }: ColumnSummary): string[] {
  return SEPARATORS.filter((mark, at) => {
    const [marked, beforeSpace] = marks[at];
    if (CONTROL_MARKS.includes(mark)) return marked > 0;
    return marked >= LEAST_MARKED_SHARE * values && beforeSpace < marked / 2;
  });
}

const spacedValuesOf = ({ marks }: ColumnSummary): number => marks[SEPARATORS.length][0];

/** Spaces also stand inside names and prose, so they separate only what a name or its digits show to be a list. */
function areSpacesMarks(name: string, whole: ColumnSummary, parts: ColumnSummary): boolean {
  if (nameSuggests('sequence', name) && parts.values >= 2 * whole.values) return true;
  if (parts.withDigit < NEARLY_ALL * parts.values) return false;
  const [fewest, most] = parts.rowWidths;
  // Two parts in every cell are as likely a postcode.
  const isPair = fewest === 2 && most === 2 && parts.withPoint + parts.weightedKeys === 0;
  return !isPair || nameSuggests('sequence', name) || nameSuggests('set', name);
}

async function splitAtSpaces(column: SampledColumn, whole: ColumnSummary, isDeclared: boolean): Promise<Splitting> {
  if (!isDeclared && spacedValuesOf(whole) < LEAST_MARKED_SHARE * whole.values) return { summary: whole };
  const { name } = column;
  const summary = await summarize(column, { stepMark: ' ' });
  if (!isDeclared && !areSpacesMarks(name, whole, summary)) return { summary: whole };
  const areValues = summary.weightedKeys > 0 || (summary.withPoint > 0 && summary.strays === 0);
  const isOrdered = nameSuggests('sequence', name) || !(areValues || nameSuggests('set', name));
  return isOrdered ? { summary, sequence: { delimiter: ' ' } } : { summary, separator: ' ' };
}

async function splitLists(column: SampledColumn, whole: ColumnSummary): Promise<Splitting> {
  const { name, shape, leaf, isBracketed } = column;
  // The fields of a list's structs belong together step by step.
  const isOrdered = nameSuggests('sequence', name) || (name.includes('[].') && !nameSuggests('set', name));
  const sequence = shape === 'lists' || isOrdered ? {} : undefined;
  // A separator cuts no item of a bracketed list, but it is what asks for two levels.
  if (isBracketed) return { summary: whole, separator: shape === 'lists' ? ',' : undefined, sequence };
  const [separator] = leaf === 'text' ? separatorsIn(whole) : [];
  return { summary: await summarize(column, { valueMark: separator }), separator, sequence };
}

/** `whole` has counted MARKS, and is given back as the summary where a scalar is not cut. */
export async function findSplitting(column: SampledColumn, whole: ColumnSummary): Promise<Splitting> {
  const { name, shape, leaf } = column;
  if (shape !== 'scalar') return splitLists(column, whole);
  if (leaf !== 'text') return { summary: whole };
  const isDeclared = declaredTypeOf(name)?.endsWith('_seq') ?? false;
  const [outer, inner] = isDeclared && spacedValuesOf(whole) > 0 ? [] : separatorsIn(whole);
  if (outer === undefined) return splitAtSpaces(column, whole, isDeclared);
  const summary = await summarize(column, { stepMark: outer, valueMark: inner });
  const areSteps = (isDeclared || STEP_MARKS.includes(outer)) && !nameSuggests('set', name);
  return inner !== undefined || nameSuggests('sequence', name) || areSteps
    ? { summary, separator: inner, sequence: { delimiter: outer } }
    : { summary, separator: outer };
}
