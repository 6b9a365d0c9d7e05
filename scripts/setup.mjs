// Installs the dependencies unless they are up to date, then builds.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './run.mjs';

/**
 * @param {string} path
 * @returns {number}
 */
function modifiedMs(path) {
  return statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

if (modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json'))
  run('npm', ['ci', '--include=dev']);
run('npm', ['run', '--silent', 'build']);
