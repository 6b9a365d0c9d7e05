import { cpSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ROOT } from './run.mjs';

/** Types, source maps, caches and nested packages: nothing loads the first three, and npm lists the last itself. */
const UNNEEDED = /\.([cm]?ts|map)$|(^|\/)(node_modules|__pycache__)$/;

/**
 * @param {string} path A file or folder of the clone.
 * @param {string} target
 * @returns {void}
 */
export function copyRuntimeFiles(path, target) {
  const source = join(ROOT, path);
  cpSync(source, target, {
    recursive: true,
    dereference: true,
    filter: (one) => !UNNEEDED.test(relative(source, one)),
  });
}
