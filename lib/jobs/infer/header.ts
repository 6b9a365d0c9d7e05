import { isDateOrTime, isHex, isMissingNumber, numberOf } from './tokens.ts';

/** Two columns that start with 0 and 1 are as likely data. */
const FEWEST_NUMBERED_NAMES = 3;

function couldBeName(cell: string): boolean {
  return /\p{L}/u.test(cell) && numberOf(cell) === undefined && !isHex(cell) && !isDateOrTime(cell);
}

/**
 * A name above a column that holds none makes a header, as does pandas' `0,1,2`. Failing that, the row is data if a
 * cell could be no name or comes again below.
 */
export function isHeader(first: readonly string[], below: readonly string[][]): boolean {
  if (first.length >= FEWEST_NUMBERED_NAMES && first.every((cell, place) => cell === String(place))) return true;
  const columns = first
    .map((cell, place) => ({ cell, rest: below.map((row) => row[place] ?? '').filter((it) => !isMissingNumber(it)) }))
    .filter(({ cell }) => !isMissingNumber(cell));
  return (
    columns.some(({ cell, rest }) => couldBeName(cell) && rest.length > 0 && !rest.some(couldBeName)) ||
    columns.every(({ cell, rest }) => couldBeName(cell) && !rest.includes(cell))
  );
}
