import type { InputOptions } from '../../spec/input-schema.ts';

/** One row of a text file's head. */
export interface TextRecord {
  cells: string[];
  /** From 1. */
  line: number;
  /** Where the rows after it start. */
  endByte: number;
  endLine: number;
}

/** Enough to see past a title and to tell delimiters apart. */
const HEAD_RECORDS = 64;

function escaped(text: string): string {
  return [...text].map((character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`).join('');
}

/** How cells are set apart. */
export interface CellSyntax extends Pick<InputOptions, 'quote' | 'escape'> {
  delimiter: string;
}

/** The place after the quote that closes the one at `opening`; 0 where none does. */
function afterClosingQuote(text: string, opening: number, escapes: RegExp): number {
  const next = new RegExp(`${escapes.source}|"`, 'g');
  next.lastIndex = opening + 1;
  for (let found = next.exec(text); found !== null; found = next.exec(text))
    if (found[0] === '"') return next.lastIndex;
  return 0;
}

/**
 * The first rows of a head, cut as the native reader would but without judging them. `text` has a character for each
 * byte, and so do the cells. A last row with no line end counts only where the head is the whole file.
 */
export function firstRecords(
  text: string,
  start: { byte: number; line: number },
  { delimiter, quote, escape: style }: CellSyntax,
  isWhole: boolean,
  most = HEAD_RECORDS,
): TextRecord[] {
  const cellEnd = new RegExp(`${escaped(delimiter)}|\\r\\n|\\r|\\n|$`, 'g');
  const escapes = style === 'backslash' ? /""|\\["\\]/g : /""/g;
  const trims = !delimiter.includes(' ');
  const records: TextRecord[] = [];
  let { byte: at, line } = start;
  let record = { cells: [] as string[], line };
  while (records.length < most && (at < text.length || record.cells.length > 0)) {
    while (trims && text[at] === ' ') at++;
    const opensQuote = quote !== 'none' && text[at] === '"';
    const afterQuotes = opensQuote ? afterClosingQuote(text, at, escapes) : at;
    if (opensQuote && afterQuotes === 0) break;
    cellEnd.lastIndex = afterQuotes;
    const { 0: mark, index: end } = cellEnd.exec(text) as RegExpExecArray;
    const inside = opensQuote ? text.slice(at + 1, afterQuotes - 1) : '';
    // In `"Odd" Band` the quotes are part of the cell.
    const isQuoted =
      opensQuote && (text.slice(afterQuotes, end).trim() === '' || inside.includes(delimiter) || /[\r\n]/.test(inside));
    let cell = isQuoted ? inside.replace(escapes, (pair) => pair[1]) : text.slice(at, end);
    if (isQuoted) line += cell.match(/\r\n|\r|\n/g)?.length ?? 0;
    else if (trims && cell.endsWith(' ')) cell = cell.slice(0, [...cell].findLastIndex((byte) => byte !== ' ') + 1);
    record.cells.push(cell);
    at = end + mark.length;
    if (mark === delimiter) continue;
    // At the end of a partial head, a CR may be half of a CRLF.
    if (!isWhole && at === text.length && !mark.endsWith('\n')) break;
    line++;
    if (record.cells.length > 1 || cell !== '' || isQuoted) records.push({ ...record, endByte: at, endLine: line });
    record = { cells: [], line };
  }
  return records;
}
