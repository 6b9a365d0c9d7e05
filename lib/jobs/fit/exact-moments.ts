/** Every double is a whole multiple of 2^-1074, so sums in this unit are exact. */
const UNIT_BITS = 1074;
const INFINITE_EXPONENT = 0x7ffn;
/** As native/fit/moments.h exports them. */
const WORDS_PER_EXPONENT = 7;

function scaleOf(biasedExponent: bigint): bigint {
  return biasedExponent === 0n ? 0n : biasedExponent - 1n;
}

function bitLength(value: bigint): number {
  return (value < 0n ? -value : value).toString(2).length;
}

/** numerator / denominator as [mantissa, power of two], with an even power. */
function divide(numerator: bigint, denominator: bigint): [number, number] {
  const power = 2 * Math.floor((bitLength(numerator) - bitLength(denominator) - 80) / 2);
  const quotient =
    power >= 0 ? numerator / (denominator << BigInt(power)) : (numerator << BigInt(-power)) / denominator;
  return [Number(quotient), power];
}

/** In two steps, as 2^power alone may leave the range of doubles. */
function scaled(value: number, power: number): number {
  const half = Math.trunc(power / 2);
  return value * 2 ** half * 2 ** (power - half);
}

/** A count, a sum and a sum of squares with no rounding, so that results cannot depend on the order of the values. */
export class ExactMoments {
  #count: bigint;
  #sum = 0n;
  #squares = 0n;
  #isFinite = true;

  constructor(words: BigUint64Array, count: number) {
    this.#count = BigInt(count);
    for (let at = 0; at < words.length; at += WORDS_PER_EXPONENT) {
      const wide = (first: number): bigint => words[at + first] | (words[at + first + 1] << 64n);
      const scale = scaleOf(words[at]);
      this.#isFinite &&= words[at] !== INFINITE_EXPONENT;
      this.#sum += BigInt.asIntN(128, wide(1)) << scale;
      this.#squares += (wide(3) + (wide(5) << 64n)) << (2n * scale);
    }
  }

  /** Adds a finite value several times. */
  add(value: number, times: number): void {
    const bits = new BigUint64Array(Float64Array.of(value).buffer)[0];
    const exponent = (bits >> 52n) & INFINITE_EXPONENT;
    const units = (BigInt.asUintN(52, bits) | (exponent === 0n ? 0n : 1n << 52n)) << scaleOf(exponent);
    this.#count += BigInt(times);
    this.#sum += (value < 0 ? -units : units) * BigInt(times);
    this.#squares += units * units * BigInt(times);
  }

  /** NaN where there are no values, or an infinite one. */
  get mean(): number {
    if (this.#count === 0n || !this.#isFinite) return Number.NaN;
    const [mantissa, power] = divide(this.#sum, this.#count);
    return scaled(mantissa, power - UNIT_BITS);
  }

  /** The population's. */
  get deviation(): number {
    if (this.#count === 0n || !this.#isFinite) return Number.NaN;
    const [mantissa, power] = divide(this.#squares * this.#count - this.#sum ** 2n, this.#count ** 2n);
    return scaled(Math.sqrt(mantissa), power / 2 - UNIT_BITS);
  }
}
