import { z } from 'zod';
import type { KeyType } from '../addon/vocabularies.ts';

export const keyType = z
  .enum(['auto', 'text', 'integer'])
  .default('auto')
  .describe('7.0 is the key 7, except with "text". With "integer", so is 007.');

/** The key that a token of the spec stands for; undefined where an integer is wanted and it is none. */
export function keyOf(token: string | number, keyType: KeyType): string | undefined {
  if (typeof token === 'number') return Number.isSafeInteger(token) ? String(token) : undefined;
  if (keyType === 'auto') return token.replace(/^(?:-?(0)|(-?[1-9]\d*))\.0+$/, '$1$2');
  if (keyType === 'text' || token === '') return token;
  const digits = /^\s*([+-]?\d+)(?:\.0*)?\s*$/.exec(token)?.[1];
  return digits === undefined ? undefined : BigInt(digits).toString();
}

/** How native/ops/key_rule.h reads a value as a key. */
export interface KeyRule {
  keyType: KeyType;
  /** The key of a missing value. */
  fill?: string;
}

export function keyRuleOf({ keyType, fill }: { keyType: KeyType; fill?: string | number }): KeyRule {
  return { keyType, fill: fill === undefined ? undefined : keyOf(fill, keyType) };
}
