import { SerrateError } from '../core/error.ts';
import { describePath, type Path } from '../core/validation.ts';
import type { Refuse } from '../ops/common.ts';

export function refuseAt(...prefix: Path): Refuse {
  return (path, message) => {
    throw new SerrateError('BAD_SPEC', `${describePath('spec', [...prefix, ...path])}: ${message}`);
  };
}

export function firstRepeat<T>(items: readonly T[]): number {
  const seen = new Set<T>();
  return items.findIndex((item) => seen.size === seen.add(item).size);
}
