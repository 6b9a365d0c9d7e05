// Fill, clip and normalize: native/ops/numbers.h and normalize.h.
import { z } from 'zod';
import type { Refuse } from './common.ts';

/** A parameter that has no default is fitted where the spec leaves it out. */
const normalizeSchema = z.discriminatedUnion('method', [
  z.strictObject({ method: z.literal('log'), offset: z.number().default(1) }),
  z.strictObject({
    method: z.literal('log10'),
    threshold: z.number().min(0).default(1e-10),
    default: z.number().default(-10),
  }),
  z.strictObject({ method: z.literal('zscore'), mean: z.number().optional(), std: z.number().min(0).optional() }),
  z.strictObject({ method: z.literal('minmax'), min: z.number().optional(), max: z.number().optional() }),
]);

/** What a fit finds, under the names of the parameters that were left to it. */
export const statisticsSchema = z
  .object({
    fill: z.number(),
    mean: z.number(),
    std: z.number(),
    min: z.number(),
    max: z.number(),
    boundaries: z.array(z.number()),
  })
  .partial();

export type Statistics = z.output<typeof statisticsSchema>;

export const numberKeys = {
  clip: z.strictObject({ min: z.number().optional(), max: z.number().optional() }).optional(),
  normalize: normalizeSchema.optional(),
};

type Normalize = z.output<typeof normalizeSchema>;
/** The keys of a feature that say how it reads numbers. */
export type NumberOptions = z.output<z.ZodObject<typeof numberKeys>> & { fill?: number | number[] | string };

export interface NumberRule {
  fills: number[];
  fillToFit?: 'mean' | 'median';
  min?: number;
  max?: number;
  normalize: Normalize | { method: 'none' };
}

export interface DenseOperator {
  op: 'dense';
  numbers: NumberRule;
  width: number;
  isSequence?: boolean;
}

export function checkNumbers({ clip, normalize }: NumberOptions, refuse: Refuse): void {
  if ((clip?.min ?? -Infinity) > (clip?.max ?? Infinity)) refuse(['clip'], '"min" is above "max". Swap them.');
  if (normalize?.method === 'minmax' && (normalize.min ?? -Infinity) > (normalize.max ?? Infinity)) {
    refuse(['normalize'], '"min" is above "max". Swap them.');
  }
}

export function leavesNumbersToFit({ fill, normalize }: NumberOptions): boolean {
  const parameters = normalizeSchema.options.find(({ shape }) => shape.method.value === normalize?.method)?.shape ?? {};
  return (
    fill === 'mean' || fill === 'median' || Object.keys(parameters).some((key) => Object(normalize)[key] === undefined)
  );
}

function fillsOf({ fill, normalize }: NumberOptions, fitted: Statistics): Pick<NumberRule, 'fills' | 'fillToFit'> {
  if (fill !== 'mean' && fill !== 'median')
    return { fills: fill === undefined || typeof fill === 'string' ? [] : [fill].flat() };
  if (fitted.fill !== undefined) return { fills: [fitted.fill] };
  // Until it is fitted, any fill will do that refuses no row.
  return { fills: [normalize?.method === 'log' ? 1 + Math.abs(normalize.offset) * 2 : 1], fillToFit: fill };
}

export function numberRuleOf(options: NumberOptions, fitted: Statistics): NumberRule {
  const { clip, normalize = { method: 'none' } } = options;
  const { boundaries: _, ...parameters } = fitted;
  return { ...fillsOf(options, fitted), ...clip, normalize: { ...parameters, ...normalize } };
}
