/** Draws numbers that are uniform in [0, 1). */
export type Random = () => number;

/** 2^32 divided by the golden ratio: its multiples fall evenly over the 32-bit integers. */
const GOLDEN_STEP = 0x9e3779b9;

/** Mixes the bits of a 32-bit integer. It is one-to-one, so distinct inputs stay distinct. */
export function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/**
 * The xoshiro128++ generator, whose period outlasts any file. Every safe integer is a different seed. Only integer
 * arithmetic is used, so a seed gives the same numbers on every machine.
 */
export function seededRandom(seed: number): Random {
  const low = seed | 0;
  const high = Math.floor(seed / 2 ** 32) | 0;
  const state = Int32Array.from([1, 2, 3, 4], (word) => scramble(scramble(low + Math.imul(word, GOLDEN_STEP)) ^ high));
  return () => {
    const a = state[0];
    const b = state[1];
    const c = state[2] ^ a;
    const d = state[3] ^ b;
    const bits = (rotateLeft((a + state[3]) | 0, 7) + a) >>> 0;
    state[0] = a ^ d;
    state[1] = b ^ c;
    state[2] = c ^ (b << 9);
    state[3] = rotateLeft(d, 11);
    return bits / 2 ** 32;
  };
}

function rotateLeft(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits));
}
