// Installs the dependencies unless they are up to date, then builds unless given --no-build.
// With --cuda it builds with conda-forge's nvcc.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './run.mjs';
import { useNvcc } from './toolchain.mjs';

/**
 * @param {string} path
 * @returns {number}
 */
function modifiedMs(path) {
  return statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

// `npm pack --dry-run` hands its flag down to this, which must install all the same.
if (modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json'))
  run('npm', ['ci', '--include=dev', '--no-dry-run']);
if (process.argv.includes('--cuda')) useNvcc();
if (!process.argv.includes('--no-build')) run('npm', ['run', '--silent', 'build']);
