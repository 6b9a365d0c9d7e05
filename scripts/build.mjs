// Builds the addon, and in a clone dist/ too. CONTRIBUTING.md lists the flags and variables.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { compileWithCMake, compileWithGyp, hasCMake } from './compile.mjs';
import { IS_CLONE, isInstalled, ROOT, run, stop } from './run.mjs';

const { gyp, sanitize, dist } = parseArgs({
  options: { gyp: { type: 'boolean' }, sanitize: { type: 'string' }, dist: { type: 'boolean' } },
}).values;

/** @returns {void} */
function buildDist() {
  rmSync(join(ROOT, 'dist'), { recursive: true, force: true });
  run('npx', ['--no', '--', 'tsc', '-p', 'tsconfig.build.json'], { cure: 'If tsc is missing, run "npm ci".' });
}

/** @returns {void} */
function buildAddon() {
  if (!isInstalled(process.env.CXX ?? 'c++'))
    stop('Serrate found no C++ compiler to build its addon with. Install g++ 12 or later, or name one in CXX.');
  if (sanitize)
    compileWithCMake(join('out', sanitize.split(',')[0]), { SERRATE_SANITIZE: sanitize, SERRATE_CUDA: 'OFF' });
  else if (gyp || !hasCMake()) compileWithGyp();
  else compileWithCMake(join('out', 'release'));
}

// `npx serrate` in a clone runs the prepare script, which must not take dist/ from under another process.
const isInUse = dist && process.env.npm_command === 'exec' && existsSync(join(ROOT, 'dist'));
if (IS_CLONE && !isInUse) buildDist();
if (!dist) buildAddon();
