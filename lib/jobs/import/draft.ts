// What the conversions of a feature share.
import type { FeatureSpec } from '../../spec/schema.ts';
import { type Block, numberIn } from './block.ts';
import type { Bucketizer, HashFunction } from './bucketizer.ts';

export type Mode = 'FG_NONE' | 'FG_NORMAL' | 'FG_DAG' | 'FG_BUCKETIZE';

export interface SequenceSettings {
  delimiter: string;
  maxLength?: number;
  /** "GROUP__" in a sequence group, and otherwise "". */
  prefix: string;
}

/** Where values come from: a column, several crossed, or an expression, whose lists and steps are split already. */
export interface Origin {
  /** The input's columns that it reads. */
  inputs: string[];
  column?: string;
  columns?: string[];
  expression?: string;
}

/** What holds for all features of a config. */
export interface FeatureSettings {
  mode: Mode;
  /** Between encoded values. */
  encodedSeparator: string;
  hash: HashFunction;
  /** The features so far that give one number a row, which later ones may read. */
  outputs: Map<string, Origin>;
  /** What the user should know of a feature that does convert. */
  notes: string[];
}

/** A feature that is being converted. */
export interface Draft extends FeatureSettings {
  block: Block;
  /** Without "sequence_". */
  kind: string;
  name: string;
  steps?: SequenceSettings;
  separator: string;
  /** Its default_value. "" is none. */
  rawDefault: string;
  /** 0 is any count of values. */
  valueDim: number;
  bucketizer?: Bucketizer;
  /** Whether its values are keys, and not numbers. */
  hasKeys: boolean;
}

export interface Converted extends Pick<Origin, 'inputs' | 'expression'> {
  spec: FeatureSpec;
}

/** Whether a row or step may hold several values. */
export function isSplit({ valueDim, bucketizer, steps }: Draft): boolean {
  return valueDim > 1 || (bucketizer !== undefined && (steps === undefined || valueDim === 0));
}

/** A default that is no number, one, or one for each of `width`. */
export function numbersIn(block: Block, field: string, text: string, separator: string, width: number): number[] {
  const numbers = text === '' ? [] : text.split(separator).map(numberIn);
  if (!numbers.includes(undefined) && [0, 1, width].includes(numbers.length)) return numbers as number[];
  block.refuse(`${field} must be one number${width > 1 ? `, or ${width}` : ''}. Correct it.`, field);
  return [];
}

export function keyIn(block: Block, field: string, text: string, separator: string): string | undefined {
  if (text.includes(separator) || (block.flag('weighted') && text.includes(':')))
    block.refuse(`${field} must be one key, with no weight. Correct it.`, field);
  return text || undefined;
}

/** With no default, a row of numbers must be there, and a sequence may be empty. */
export function denseKeys(
  { valueDim, steps }: Draft,
  fills: number[],
): { width?: number; fill?: number | number[] | 'error' } {
  const fill = fills.length > 1 ? fills : (fills[0] ?? (steps ? undefined : 'error'));
  return { width: valueDim > 1 ? valueDim : undefined, fill };
}
