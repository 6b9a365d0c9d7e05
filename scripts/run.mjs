import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
/** A clone has the TypeScript sources. An installed package has only what was compiled from them. */
export const IS_CLONE = existsSync(join(ROOT, 'lib'));

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Runs a program in the package's root, and ends this process if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {{ quiet?: boolean, cure?: string }} [options] `quiet` shows the program's output only if it fails.
 * @returns {void}
 */
export function run(program, args, { quiet = false, cure } = {}) {
  const result = spawnSync(program, args, { cwd: ROOT, stdio: quiet ? 'pipe' : 'inherit', maxBuffer: 2 ** 28 });
  if (result.status === 0) return;
  if (quiet) process.stderr.write(`${result.stdout ?? ''}${result.stderr ?? ''}`);
  console.error(`${[program, ...args].join(' ')} failed${result.error ? `: ${result.error.message}` : '.'}`);
  if (cure) console.error(cure);
  process.exit(result.status ?? 1);
}

/**
 * @param {string} program
 * @returns {boolean}
 */
export function isInstalled(program) {
  return spawnSync(program, ['--version'], { stdio: 'ignore' }).status === 0;
}
