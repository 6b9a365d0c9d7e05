// Builds dist/ and the addon. CONTRIBUTING.md lists the flags and variables.
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { isInstalled, ROOT, run } from './run.mjs';

const OLDEST_CMAKE = [3, 24];

const { values: flags } = parseArgs({ options: { gyp: { type: 'boolean' }, sanitize: { type: 'string' } } });
const nodePrefix = dirname(dirname(process.execPath));
const nodeHeaders = join(nodePrefix, 'include', 'node');

/** @returns {boolean} */
function hasCMake() {
  const found = /(\d+)\.(\d+)/.exec(spawnSync('cmake', ['--version'], { encoding: 'utf8' }).stdout ?? '');
  return found !== null && (Number(found[1]) - OLDEST_CMAKE[0] || Number(found[2]) - OLDEST_CMAKE[1]) >= 0;
}

/** @returns {void} */
function buildWithCMake() {
  const out = join('out', flags.sanitize?.split(',')[0] ?? 'release');
  const definitions = {
    SERRATE_NODE_INCLUDE: existsSync(nodeHeaders) ? nodeHeaders : '',
    SERRATE_SANITIZE: flags.sanitize ?? '',
    SERRATE_CUDA: process.env.SERRATE_CUDA === 'off' || flags.sanitize ? 'OFF' : 'ON',
    SERRATE_CUDA_ARCHITECTURES: process.env.SERRATE_CUDA_ARCHITECTURES ?? '75-real;80-real;90',
  };
  const common = ['--no', '--', 'cmake-js', '--out', out, '--log-level', 'warn'];
  const settings = Object.entries(definitions).map(([name, value]) => `--CD${name}=${value || 'OFF'}`);
  run('npx', [...common, 'configure', ...settings], { quiet: true });
  run('npx', [...common, 'build', '--parallel', String(availableParallelism())]);
}

/** @returns {void} */
function buildWithGyp() {
  const headers = existsSync(nodeHeaders) ? [`--nodedir=${nodePrefix}`] : [];
  const args = ['configure', 'build', '--jobs=max', '--loglevel=warn', ...headers];
  // npm names its own node-gyp to the scripts that it runs.
  const bundled = process.env.npm_config_node_gyp;
  if (bundled) run(process.execPath, [bundled, ...args]);
  else run('node-gyp', args);
}

if (!isInstalled(process.env.CXX ?? 'c++')) {
  console.error('No C++ compiler was found. Install g++ 12 or later, or name one in CXX.');
  process.exit(1);
}
rmSync(join(ROOT, 'dist'), { recursive: true, force: true });
run('npx', ['--no', '--', 'tsc', '-p', 'tsconfig.build.json']);
if (flags.gyp || !hasCMake()) buildWithGyp();
else buildWithCMake();
