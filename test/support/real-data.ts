// Public data sets are not part of the repository. SERRATE_TEST_DATA names the folder that holds them.
import { accessSync } from 'node:fs';
import { resolve } from 'node:path';
import { test } from 'uvu';
import { testEveryVariant } from './variants.ts';

const folder = process.env.SERRATE_TEST_DATA;

/** Throws where the file is missing, so that an incomplete folder fails the test. */
export function dataPath(name) {
  const path = resolve(folder, name);
  accessSync(path);
  return path;
}

export const testWithData = folder ? test : test.skip;
export const testEveryVariantWithData = folder ? testEveryVariant : test.skip;
