import { z } from 'zod';
import { name } from '../ops/common.ts';
import { keyType } from '../ops/keys.ts';
import { tableKeys } from './sampling-schema.ts';

/** As native/ops/join.h has room for. */
const MOST_KEY_PARTS = 8;

const isEachOnce = (names: string[]): boolean => new Set(names).size === names.length;

export const joinSchema = z.strictObject({
  ...tableKeys,
  on: z
    .union(
      [name, z.array(name).min(1).max(MOST_KEY_PARTS).refine(isEachOnce, 'names a column twice. Keep one.')],
      `must be a column, or a list of up to ${MOST_KEY_PARTS}`,
    )
    .describe('The columns of the key, which both the input and the table have.'),
  keyType,
  unmatched: z.enum(['missing', 'error']).default('missing').describe('For a row whose key the table lacks.'),
  keep: z.array(name).optional().describe('Columns to hold though the spec does not read them, as for "where".'),
});

export type JoinSpec = z.output<typeof joinSchema>;

export const keyColumnsOf = ({ on }: JoinSpec): string[] => [on].flat();
