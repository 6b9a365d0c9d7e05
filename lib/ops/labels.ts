// Labels and sample weights: native/ops/labels.h.
import { z } from 'zod';
import { name, type Refuse } from './common.ts';
import { keyOf } from './keys.ts';

export const labelSchema = z.strictObject({
  name,
  column: name.optional(),
  type: z.enum(['float32', 'int32', 'int64']).default('float32'),
  value: z.number().optional().describe('A constant.'),
  atLeast: z.number().optional().describe('1 from this number up, otherwise 0.'),
  positive: z
    .union([z.array(z.string()).min(1), z.array(z.number()).min(1)], 'must be a list of keys, or a list of numbers')
    .optional()
    .describe('1 for these values, otherwise 0.'),
});

type LabelOptions = z.output<typeof labelSchema>;

type LabelMethod =
  | { method: 'integer' }
  | { method: 'constant'; value: number }
  | { method: 'atLeast'; least: number }
  | { method: 'positiveNumbers'; numbers: number[] }
  | { method: 'positiveKeys'; keys: string[] };

export type LabelOperator = { op: 'floatLabel' } | ({ op: 'label'; type: LabelOptions['type'] } & LabelMethod);

export function checkLabel({ value, atLeast, positive, column, type }: LabelOptions, refuse: Refuse): void {
  if ([value, atLeast, positive].filter((rule) => rule !== undefined).length > 1) {
    refuse([], 'give only one of "value", "atLeast" and "positive".');
  }
  if (value === undefined) return;
  if (column !== undefined) refuse(['column'], 'a constant label reads no column. Remove one of the two.');
  const fits = {
    float32: Number.isFinite(Math.fround(value)),
    int32: value === (value | 0),
    int64: Number.isSafeInteger(value),
  };
  if (!fits[type]) refuse(['value'], `does not fit ${type}. Change it, or the label's "type".`);
}

export function compileLabel({ type, value, atLeast, positive }: Omit<LabelOptions, 'name'>): LabelOperator {
  const label = { op: 'label', type } as const;
  if (value !== undefined) return { ...label, method: 'constant', value };
  if (atLeast !== undefined) return { ...label, method: 'atLeast', least: atLeast };
  if (positive === undefined) return type === 'float32' ? { op: 'floatLabel' } : { ...label, method: 'integer' };
  return typeof positive[0] === 'string'
    ? { ...label, method: 'positiveKeys', keys: positive.map((key) => keyOf(key, 'auto') as string) }
    : { ...label, method: 'positiveNumbers', numbers: positive as number[] };
}
