// Joining a sketch's hundreds of bins into bars that a person can read.
import { groupBy } from '../group-by.ts';
import { sum } from '../sum.ts';
import type { Bin } from './sketch.ts';

const MOST_BARS = 32;
/** The values at each end that may not stretch the scale, and go into its first and last bar. */
const TAIL_SHARE = 0.005;
/** Bars of one width are easier to read, so they are taken unless they tell less than this share of what others do. */
const LEAST_ENTROPY = 0.8;

type Weigh = (bin: Bin) => number;

function join(bins: readonly Bin[]): Bin {
  const [count, fitCount] = [sum(bins, (bin) => bin.count), sum(bins, (bin) => bin.fitCount)];
  return { ...bins[0], to: bins[bins.length - 1].to, count, fitCount };
}

/** Joins the neighbours that `numberOf` numbers alike. */
export function joinBy(bins: readonly Bin[], numberOf: (bin: Bin) => number): Bin[] {
  return [...groupBy(bins, numberOf)].map(([number, run]) => ({ ...join(run), number }));
}

/** Bars that widen with their distance from 0, as bins do. */
function wideningBars(bins: Bin[]): Bin[] {
  let bars = bins;
  while (bars.length > MOST_BARS) bars = joinBy(bars, ({ number }) => Math.trunc(number / 2));
  return bars;
}

/** Their width is a power of two, so that no bin is cut. */
function evenBars(bins: Bin[]): Bin[] {
  const range = bins[bins.length - 1].to - bins[0].from;
  const widest = Math.max(...bins.map(({ from, to }) => to - from));
  const width = 2 ** Math.ceil(Math.log2(Math.max(widest, range / MOST_BARS)));
  const used = joinBy(bins, ({ from }) => Math.floor(from / width));
  return Array.from({ length: used[used.length - 1].number - used[0].number + 1 }, (_, at) => {
    const number = used[0].number + at;
    const { count = 0, fitCount = 0 } = used.find((bar) => bar.number === number) ?? {};
    return { number, from: number * width, to: (number + 1) * width, count, fitCount };
  });
}

const entropyOf = (bars: Bin[], weigh: Weigh): number =>
  -sum(bars.map(weigh), (share) => (share > 0 ? share * Math.log(share) : 0));

/** How many of the first bins hold no more than a tail. */
function tailOf(bins: readonly Bin[], weigh: Weigh): number {
  let share = 0;
  return bins.findIndex((bin) => {
    share += weigh(bin);
    return share > TAIL_SHARE;
  });
}

export function barsOf(bins: Bin[]): Bin[] {
  if (bins.length <= MOST_BARS) return bins;
  const { count: total, fitCount: fitTotal } = join(bins);
  const sides = Math.sign(total) + Math.sign(fitTotal);
  const weigh: Weigh = ({ count, fitCount }) => (count / (total || 1) + fitCount / (fitTotal || 1)) / sides;
  const [begin, end] = [tailOf(bins, weigh), bins.length - tailOf(bins.toReversed(), weigh)];
  const body = bins.slice(begin, end);
  const widening = wideningBars(body);
  const even = body.length > MOST_BARS ? evenBars(body) : widening;
  const bars = [...(entropyOf(even, weigh) >= LEAST_ENTROPY * entropyOf(widening, weigh) ? even : widening)];
  const absorb = (at: number, tail: Bin[]): void => {
    const all = [bars[at], ...tail];
    const [from, to] = [Math.min(...all.map((bin) => bin.from)), Math.max(...all.map((bin) => bin.to))];
    bars[at] = { ...join(all), from, to };
  };
  absorb(0, bins.slice(0, begin));
  absorb(bars.length - 1, bins.slice(end));
  return bars;
}

/** The number with the fewest digits that a bin may hold. A bin of one whole number, or of 0.1, gives that. */
export function roundestIn(from: number, to: number): number {
  if (from <= 0 && to >= 0) return 0;
  if (to < 0) return -roundestIn(-to, -from);
  for (let power = Math.ceil(Math.log10(to)); to - from > 0 && 10 ** power > from * 1e-12; power--) {
    const round = Number(`${Math.ceil(from / 10 ** power - 1e-9)}e${power}`);
    if (round >= from && round < to) return round;
  }
  return from;
}

/** Undefined where there are no numbers. */
export function quartilesOf(bins: readonly Bin[], side: 'count' | 'fitCount'): number[] | undefined {
  const total = sum(bins, (bin) => bin[side]);
  if (total === 0) return undefined;
  return [0.25, 0.5, 0.75].map((share) => {
    let passed = 0;
    const { from, to } = bins.find((bin) => {
      passed += bin[side];
      return passed >= share * total;
    }) as Bin;
    return roundestIn(from, to);
  });
}
