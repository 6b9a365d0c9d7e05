// A key's count, or its mean label: native/fit/key_sums.h and native/ops/pick_values.h.
import { z } from 'zod';
import type { Handle } from '../addon/handles.ts';
import { name } from './common.ts';

/** More come close to leaving out one row, whose value then falls as its own label rises. */
const MOST_FOLDS = 20;

export const statisticSchema = z
  .discriminatedUnion('method', [
    z.strictObject({ method: z.literal('count') }),
    z.strictObject({
      method: z.literal('target'),
      label: name.describe('The name of the label to average.'),
      smoothing: z.number().min(0).max(1e15).default(20).describe('How many rows of the overall mean each key gets.'),
      folds: z.int().min(2).max(MOST_FOLDS).default(5).describe("Training leaves out the row's own."),
    }),
  ])
  .describe('Replaces each key by a number that the fit finds for it.');

export type Statistic = z.output<typeof statisticSchema>;

/** Each id has `folds` values. A second input, of row hashes, chooses among them, and otherwise `fold` does. */
export interface PickOperator {
  op: 'pickValues';
  values: Handle<'values'>;
  folds: number;
  fold: number;
}
