// What a single value looks like.
export type DecimalMark = '.' | ',';

const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = { '.': /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/, ',': /^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$/ };
const DAY = String.raw`(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})`;
const CLOCK = String.raw`[0-2]?\d:[0-5]\d(:[0-6]\d([.,]\d+)?)? ?([AP]M|Z|UTC|[+-]\d\d:?(\d\d)?)?`;
const DATE_OR_TIME = new RegExp(`^(${DAY}([T ]${CLOCK})?|${CLOCK})$`, 'i');

/** The spellings that are missing only where a number is read. */
export function isMissingNumber(value: string): boolean {
  return /^(|na|n\/a|nan|null|\\n)$/i.test(value);
}

/** Undefined unless it spells a finite number. Thousands may be separated only where the mark is given. */
export function numberOf(value: string, decimal?: DecimalMark): number | undefined {
  if (/^(true|false)$/i.test(value)) return Number(value.toLowerCase() === 'true');
  const ungrouped = decimal && GROUPED[decimal].test(value) ? value.replaceAll(decimal === '.' ? ',' : '.', '') : value;
  if (decimal === ',' && ungrouped.includes('.')) return undefined;
  const plain = decimal === ',' ? ungrouped.replace(',', '.') : ungrouped;
  return PLAIN_NUMBER.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : undefined;
}

export function isZeroPadded(value: string): boolean {
  return /^0\d+$/.test(value);
}

/** Six digits or more, as shorter runs of a to f are often words. */
export function isHex(value: string): boolean {
  return /^(0x)?[\da-f]{6,}$/i.test(value);
}

export function isDateOrTime(value: string): boolean {
  return DATE_OR_TIME.test(value);
}
