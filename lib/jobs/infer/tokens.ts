// What a single value looks like.
export type DecimalMark = '.' | ',';

const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = { '.': /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/, ',': /^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$/ };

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
