import type { Case } from '../case.ts';
import { arrowCase } from '../cases/arrow.ts';
import { fitCase } from '../cases/fit.ts';
import { tdmCase } from '../cases/tdm.ts';
import { textCase } from '../cases/text.ts';

/** A case of the benchmark whose first entrant is counted. */
export interface Path {
  benchCase: Case;
  /** The `--rows` of the two runs. Their difference is some hundred million instructions, which hides all noise. */
  sizes: [small: number, large: number];
}

/** Whole batches of the default size. */
const CRITEO_SIZES: Path['sizes'] = [8192, 98_304];

export const PATHS: Path[] = [
  { benchCase: textCase, sizes: CRITEO_SIZES },
  { benchCase: arrowCase, sizes: CRITEO_SIZES },
  { benchCase: fitCase, sizes: CRITEO_SIZES },
  // One batch of clicks and sixteen.
  { benchCase: tdmCase, sizes: [8192, 131_072] },
];
