// What turns a column's cells into lists of values: native/ops/brackets.h, sequence.h, split_values.h and weights.h.
import { z } from 'zod';
import { LARGEST_INT32, name, positive } from './common.ts';

export const shapeKeys = {
  separator: name.optional().describe('Splits text into several values.'),
  bracketed: z
    .union([z.boolean(), z.literal('error')], 'must be true, false or "error"')
    .default('error')
    .describe('Whether text such as [7, 8] is a list. By default it is an error to split such text.'),
  sequence: z
    .strictObject({
      delimiter: name.default(';'),
      maxLength: positive.max(LARGEST_INT32).optional(),
      keep: z.enum(['last', 'first']).default('last'),
      alignedWith: name.optional().describe('A sequence that has as many steps in every row.'),
    })
    .optional()
    .describe('The row is a sequence of steps.'),
};

/** The nesting that an output wants, whatever its column has. */
export interface Shaping extends Partial<z.output<z.ZodObject<typeof shapeKeys>>> {
  /** For a dense feature: how many values each row or step must have. */
  width?: number;
  hasFill?: boolean;
  /** Text such as `NA` is then a missing value. */
  isNumeric?: boolean;
  weighted?: boolean;
}

export type ShapingOperator =
  | { op: 'refuseBrackets' }
  | { op: 'readBrackets'; hasTwoLevels: boolean }
  | { op: 'splitSteps'; delimiter: string; isNumeric?: boolean }
  | { op: 'countSteps'; padding: number }
  | { op: 'cutSteps'; maxLength?: number; keepsFirst: boolean; padding: number }
  | {
      op: 'splitValues';
      separator?: string;
      padding: number;
      isFixedWidth: boolean;
      isSequence: boolean;
      isNumeric?: boolean;
      keepsWeights?: boolean;
    }
  | { op: 'splitWeights' };

/** Adds a node to a graph, and gives the number of its result. */
type AddNode = (op: ShapingOperator, input: number) => number;

/** Gives the shaped column, and if asked each row's count of steps before any were cut. */
export function compileShaping(
  add: AddNode,
  column: number,
  { separator, bracketed, sequence, width, hasFill = false, isNumeric, weighted }: Shaping,
  countsSteps = false,
): { shaped: number; steps?: number } {
  const isSequence = sequence !== undefined;
  const splitsValues = separator !== undefined || (width ?? 1) > 1;
  const padding = Number(hasFill);
  if (bracketed === 'error' && (isSequence || splitsValues)) add({ op: 'refuseBrackets' }, column);
  let shaped =
    bracketed === true ? add({ op: 'readBrackets', hasTwoLevels: isSequence && splitsValues }, column) : column;
  let steps: number | undefined;
  if (sequence !== undefined) {
    shaped = add({ op: 'splitSteps', delimiter: sequence.delimiter, isNumeric }, shaped);
    if (countsSteps) steps = add({ op: 'countSteps', padding }, shaped);
    shaped = add(
      { op: 'cutSteps', maxLength: sequence.maxLength, keepsFirst: sequence.keep === 'first', padding },
      shaped,
    );
  }
  const values = { separator, padding: width ?? padding, isFixedWidth: width !== undefined };
  shaped = add({ op: 'splitValues', ...values, isSequence, isNumeric, keepsWeights: weighted }, shaped);
  return { shaped: weighted ? add({ op: 'splitWeights' }, shaped) : shaped, steps };
}
