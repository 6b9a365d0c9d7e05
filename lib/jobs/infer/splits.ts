import { presentValues, type SampledColumn, shareOf } from './column.ts';
import { nameSuggests } from './names.ts';

/** A column's rows as steps of values, and the keys of a feature that reads it so. */
export interface Splitting {
  rows: string[][][];
  separator?: string;
  sequence?: { delimiter?: string };
}

/** From the outermost, where two are used together. */
const MARKS = [';', '^', '|', ',', '\x1d', '\x03'];
/** These mean steps unless the name says otherwise. */
const STEP_MARKS = [';', '^'];
/** No text holds these by accident. */
const CONTROL_MARKS = ['\x1d', '\x03'];
/** A printable mark in fewer cells is part of an odd value. */
const LEAST_MARKED_SHARE = 0.02;

/** Punctuation is followed by a space, and a separator is not. */
function separates(mark: string, cells: readonly string[]): boolean {
  const marked = cells.filter((cell) => cell.includes(mark));
  if (CONTROL_MARKS.includes(mark)) return marked.length > 0;
  const isCommon = marked.length >= LEAST_MARKED_SHARE * cells.length;
  return isCommon && shareOf(marked, (cell) => !cell.includes(`${mark} `)) > 1 / 2;
}

/** Finds where the values of a column part, given that it has some. */
export function findSplitting(column: SampledColumn): Splitting {
  const { name, shape, leaf, rows } = column;
  const cells = presentValues(column);
  const [outer, inner] = leaf === 'text' && shape !== 'map' ? MARKS.filter((mark) => separates(mark, cells)) : [];
  const split = (text: string, mark?: string): string[] => (mark === undefined ? [text] : text.split(mark));
  const isOrdered = nameSuggests('sequence', name);
  if (shape === 'scalar' && outer === undefined) return { rows };
  if (shape !== 'scalar') {
    return {
      rows: rows.map((steps) => steps.map((step) => step.flatMap((value) => split(value, outer)))),
      separator: outer,
      sequence: shape === 'lists' || (shape === 'list' && isOrdered) ? {} : undefined,
    };
  }
  const steps = rows.map((row) => row.flat().flatMap((cell) => split(cell, outer).map((step) => split(step, inner))));
  return inner !== undefined || isOrdered || (STEP_MARKS.includes(outer) && !nameSuggests('set', name))
    ? { rows: steps, separator: inner, sequence: { delimiter: outer } }
    : { rows: steps, separator: outer };
}
