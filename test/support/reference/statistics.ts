// Statistics of plain numbers. Sums are made in BigInt, so each result is rounded once.

/** Every float64 is a whole number of 2^-1074. */
const UNIT_BITS = 1074n;
/** More than a float64 keeps, so that the bits below them only break ties. */
const QUOTIENT_BITS = 80;

const sum = (values) => values.reduce((total, value) => total + value, 0n);

function unitsOf(value) {
  let [whole, bits] = [value, UNIT_BITS];
  for (; !Number.isInteger(whole); bits--) whole *= 2;
  return BigInt(whole) << bits;
}

function divide(top, bottom) {
  if (top < 0n) return -divide(-top, bottom);
  if (top === 0n) return 0;
  const shift = QUOTIENT_BITS + bottom.toString(2).length - top.toString(2).length;
  const [a, b] = shift < 0 ? [top, bottom << BigInt(-shift)] : [top << BigInt(shift), bottom];
  return Number((a / b) | (a % b === 0n ? 0n : 1n)) * 2 ** -shift;
}

export class NothingToFit extends Error {}

function sorted(values) {
  if (values.length === 0) throw new NothingToFit();
  return Float64Array.from(values).sort();
}

export const minOf = (values) => sorted(values)[0];
export const maxOf = (values) => sorted(values).at(-1);

export function meanOf(values) {
  return divide(sum(Array.from(sorted(values), unitsOf)), BigInt(values.length) << UNIT_BITS);
}

export function deviationOf(values) {
  const units = Array.from(sorted(values), unitsOf);
  const count = BigInt(units.length);
  const spread = count * sum(units.map((unit) => unit * unit)) - sum(units) ** 2n;
  return Math.sqrt(divide(spread, (count << UNIT_BITS) ** 2n));
}

export function medianOf(values) {
  const order = sorted(values);
  return (order[(order.length - 1) >> 1] + order[order.length >> 1]) / 2;
}

export function boundariesOf(values, quantiles) {
  const order = sorted(values);
  const picks = Array.from(
    { length: quantiles - 1 },
    (_, at) => order[Math.floor(((at + 1) * order.length) / quantiles)],
  );
  return [...new Set(picks)].filter((boundary) => boundary > order[0]);
}
