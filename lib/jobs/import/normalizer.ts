import type { NumberOptions } from '../../ops/numbers.ts';
import { type Block, numberIn } from './block.ts';
import { floatLiteral } from './formula.ts';

export interface Normalizer {
  /** Of x, in TorchEasyRec's syntax. */
  formula: string;
  /** The same as a feature's `normalize`, with what it takes to give `result`: NaN where nothing does. */
  builtIn?: { normalize: NonNullable<NumberOptions['normalize']>; inverse(result: number): number };
}

const PARAMETERS = new Map<string, Record<string, number | undefined>>([
  ['log10', { threshold: 1e-10, default: -10 }],
  ['zscore', { mean: undefined, standard_deviation: undefined }],
  ['minmax', { min: undefined, max: undefined }],
]);

function expressionNormalizer(formula: string): Normalizer {
  const [, before, after] = /^(?:log|ln)\((?:(.+)\+x|x\+(.+))\)$/.exec(formula.replace(/\s/g, '')) ?? [];
  const offset = numberIn(before ?? after ?? '');
  if (offset === undefined) return { formula };
  const inverse = (result: number): number => {
    const x = Math.exp(result) - offset;
    return Math.fround(Math.log(x + offset)) === Math.fround(result) ? x : NaN;
  };
  return { formula, builtIn: { normalize: { method: 'log', offset }, inverse } };
}

function log10Normalizer(threshold: number, floor: number): Normalizer {
  const [least, t] = [Math.max(threshold, Number.MIN_VALUE), threshold].map(floatLiteral);
  const inverse = (result: number): number => (result === floor ? 0 : 10 ** result > threshold ? 10 ** result : NaN);
  return {
    formula: `(x > ${t}) * log10(max(x, ${least})) + (x <= ${t}) * ${floatLiteral(floor)}`,
    builtIn: { normalize: { method: 'log10', threshold, default: floor }, inverse },
  };
}

export function normalizerOf(block: Block): Normalizer | undefined {
  const text = block.text('normalizer')?.trim();
  if (!text) return undefined;
  const refuse = (message: string): undefined => block.refuse(`normalizer ${message}`, 'normalizer');
  // A formula has commas and equals signs of its own.
  const pairs = text.split(/,(?=\s*\w+\s*=(?!=))/).map((pair) => pair.split(/=(.*)/s, 2).map((part) => part.trim()));
  const { method, ...given } = Object.fromEntries(pairs) as Record<string, string | undefined>;
  const defaults = method === 'expression' ? { expr: undefined } : PARAMETERS.get(method ?? '');
  if (defaults === undefined) return refuse('has no method that is known. Use log10, zscore, minmax or expression.');
  const keys = Object.keys(defaults);
  const cure = `Give ${method} its ${keys.join(' and ')}.`;
  const stray = Object.keys(given).find((key) => !keys.includes(key));
  if (stray !== undefined) return refuse(`has the unknown key ${JSON.stringify(stray)}. ${cure}`);
  if (method === 'expression') return expressionNormalizer(given.expr ?? '');
  const [a, b] = Object.entries(defaults).map(([key, byDefault]) => numberIn(given[key] ?? String(byDefault)));
  if (a === undefined || b === undefined) return refuse(`lacks a number. ${cure}`);
  if (method === 'log10') return log10Normalizer(a, b);
  const divisor = method === 'zscore' ? b : b - a;
  if (divisor <= 0) return refuse(`would divide by ${divisor}. Raise its ${keys[1]}.`);
  return {
    formula: `(x - ${floatLiteral(a)}) / ${floatLiteral(divisor)}`,
    builtIn: {
      normalize: method === 'zscore' ? { method, mean: a, std: b } : { method: 'minmax', min: a, max: b },
      inverse: (result) => a + result * divisor,
    },
  };
}
