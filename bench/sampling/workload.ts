import type { FittedInputs } from '../data/input.ts';

export interface SamplingWorkload extends FittedInputs {
  /** The path of the items, or of the tree's nodes. The encoder holds them encoded. */
  table: string;
  batchSize: number;
  /** Negatives for each batch, or under TDM for each row and level. */
  negatives: number;
  /** What rows/s counts: the input rows and the sampled ones. */
  outputRows: number;
}

/** Enough for several batches on every thread. */
export const WARM_UP_BATCHES = 8;
