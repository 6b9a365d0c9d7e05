// Merging and reading the histograms of native/fit/sketch.h.
import { z } from 'zod';
import type { Sketch } from '../../addon/fit.ts';
import { SerrateError } from '../../core/error.ts';

/** The numbers of each sign lie within this many bins, which they do once 18 bits are dropped. */
const SPAN = 512;
const MOST_DROPPED_BITS = 18;
/** The upper 32 bits of 2^-64 and of 2^64. */
const [LEAST_BITS, END_BITS] = [(1023 - 64) << 20, (1023 + 64) << 20];

export const sketchSchema = z.object({
  droppedBits: z.int().min(0).max(MOST_DROPPED_BITS),
  bins: z
    .string()
    .max(2 ** 15)
    .regex(/^(?:-?\d{1,10}:[1-9]\d{0,15}(?: |$))*$/),
  unknown: z.int().min(0).optional(),
});

/** A bin of two sketches. Its numbers lie between `from` and `to`, and may be the one that is nearer to 0. */
export interface Bin {
  number: number;
  from: number;
  to: number;
  count: number;
  fitCount: number;
}

/** Adds up counts by bin, with that many bits dropped. */
function countsOf(sketches: readonly Sketch[], bits: number): Map<number, number> {
  const counts = new Map<number, number>();
  for (const { bins, droppedBits } of sketches) {
    for (const [, fine, count] of bins.matchAll(/(-?\d+):(\d+)/g)) {
      const upperBits = Math.abs(Number(fine)) * 2 ** droppedBits;
      if (upperBits !== 0 && (upperBits < LEAST_BITS || upperBits >= END_BITS))
        throw new SerrateError('INCOMPATIBLE', 'a stored histogram is malformed. Fit the encoder again.');
      const bin = Math.trunc(Number(fine) / 2 ** (bits - droppedBits));
      counts.set(bin, (counts.get(bin) ?? 0) + Number(count));
    }
  }
  return counts;
}

const mostDropped = (sketches: readonly Sketch[]): number =>
  sketches.reduce((most, { droppedBits }) => Math.max(most, droppedBits), 0);

/** The bits that one sketch of all their numbers would drop. */
function bitsFor(sketches: readonly Sketch[]): number {
  const least = mostDropped(sketches);
  const bins = [...countsOf(sketches, least).keys()].sort((a, b) => Math.abs(a) - Math.abs(b));
  const sides = [bins.filter((bin) => bin > 0), bins.filter((bin) => bin < 0)].filter((side) => side.length > 0);
  const spanOf = (side: number[], more: number): number =>
    (Math.abs(side[side.length - 1]) >> more) - (Math.abs(side[0]) >> more);
  let bits = least;
  while (bits < MOST_DROPPED_BITS && sides.some((side) => spanOf(side, bits - least) >= SPAN)) bits++;
  return bits;
}

/** The sketch that one pass over all their numbers gives. */
export function mergeSketches(sketches: readonly Sketch[]): Sketch {
  if (sketches.length === 1) return sketches[0];
  const droppedBits = bitsFor(sketches);
  const counts = [...countsOf(sketches, droppedBits)].sort(([a], [b]) => a - b);
  const unknown = sketches.reduce((total, { unknown = 0 }) => total + unknown, 0);
  return { droppedBits, bins: counts.map((pair) => pair.join(':')).join(' '), ...(unknown > 0 && { unknown }) };
}

const double = new DataView(new ArrayBuffer(8));

function edgeOf(bin: number, droppedBits: number): number {
  double.setUint32(0, bin * 2 ** droppedBits);
  return double.getFloat64(0);
}

/** The bins that either uses, ascending. */
export function alignSketches(now: Sketch, fit: Sketch | undefined): Bin[] {
  const bits = mostDropped(fit ? [now, fit] : [now]);
  const [counts, fitCounts] = [countsOf([now], bits), countsOf(fit ? [fit] : [], bits)];
  return [...new Set([...counts.keys(), ...fitCounts.keys()])]
    .sort((a, b) => a - b)
    .map((number) => {
      const [near, far] = [0, 1].map((next) => (number === 0 ? 0 : edgeOf(Math.abs(number) + next, bits)));
      const [from, to] = number < 0 ? [-far, -near] : [near, far];
      return { number, from, to, count: counts.get(number) ?? 0, fitCount: fitCounts.get(number) ?? 0 };
    });
}
