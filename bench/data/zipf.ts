import type { Random } from './random.ts';

/** The exponent is 1 + 1/20, which `rankAt` relies on to invert the curve by multiplying alone. */
const TAIL_POWER = 20;
const EXPONENT = 1 + 1 / TAIL_POWER;

/** The area under x^-EXPONENT from `rank` to infinity, divided by TAIL_POWER. */
function tailFrom(rank: number): number {
  return rank ** (-1 / TAIL_POWER);
}

/** The inverse of `tailFrom`: `tail` to the power of -20. */
function rankAt(tail: number): number {
  const squared = tail * tail;
  const fifth = squared * squared * tail;
  const tenth = fifth * fifth;
  return 1 / (tenth * tenth);
}

/** A rank owns the slice of tail from `tailFrom(rank + 0.5)` up to this, which is as wide as the rank is likely. */
function sliceEnd(rank: number): number {
  return tailFrom(rank + 0.5) + rank ** -EXPONENT / TAIL_POWER;
}

/** A point no further than this below its rank is inside that rank's slice: rank 2 leaves the widest gap. */
const SURELY_INSIDE = 2 - rankAt(sliceEnd(2));

/** Zipf(1.05) over ranks 1 to `size`, by rejection-inversion (Hörmann and Derflinger, 1996), which needs no table. */
export class Zipf {
  private readonly tailEnd = sliceEnd(1);
  private readonly tailWidth: number;

  constructor(size: number) {
    this.tailWidth = this.tailEnd - tailFrom(size + 0.5);
  }

  draw(random: Random): number {
    for (;;) {
      const tail = this.tailEnd - random() * this.tailWidth;
      const point = rankAt(tail);
      const rank = Math.floor(point + 0.5);
      if (rank - point <= SURELY_INSIDE || rank === 1 || tail <= sliceEnd(rank)) return rank;
    }
  }
}
