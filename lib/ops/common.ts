import { z } from 'zod';
import type { Path } from '../core/validation.ts';

export const name = z.string().min(1);
export const positive = z.int().min(1);

/** Throws a spec error at a path below the feature or label that is being checked. */
export type Refuse = (path: Path, message: string) => never;

export const LARGEST_INT32 = 2 ** 31 - 1;
/** Ids run from 0 to 2^31 - 1. */
export const INT32_TABLE_SIZE = 2 ** 31;
