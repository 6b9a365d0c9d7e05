import { SerrateError } from '../core/error.ts';
import { describePath, type Path } from '../core/validation.ts';

/** Ids run from 0 to 2^31 - 1. */
export const INT32_TABLE_SIZE = 2 ** 31;

export type Refuse = (path: Path, message: string) => never;

export function refuseAt(...prefix: Path): Refuse {
  return (path, message) => {
    throw new SerrateError('BAD_SPEC', `${describePath('spec', [...prefix, ...path])}: ${message}`);
  };
}

export function firstRepeat<T>(items: readonly T[]): number {
  const seen = new Set<T>();
  return items.findIndex((item) => seen.size === seen.add(item).size);
}
