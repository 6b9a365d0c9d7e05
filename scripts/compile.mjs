// The two ways to compile the addon.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { run } from './run.mjs';

const OLDEST_CMAKE = [3, 24];
const NODE_PREFIX = dirname(dirname(process.execPath));
const NODE_HEADERS = join(NODE_PREFIX, 'include', 'node');
const COMPILER_CURE = 'The addon needs make and g++ 12 or later, which CXX can name.';

/** @returns {boolean} */
export function hasCMake() {
  const found = /(\d+)\.(\d+)/.exec(spawnSync('cmake', ['--version'], { encoding: 'utf8' }).stdout ?? '');
  return found !== null && (Number(found[1]) - OLDEST_CMAKE[0] || Number(found[2]) - OLDEST_CMAKE[1]) >= 0;
}

/**
 * @param {string} out The folder to build in.
 * @param {Record<string, string>} [chosen] Variables of CMakeLists.txt.
 * @returns {void}
 */
export function compileWithCMake(out, chosen = {}) {
  const definitions = {
    SERRATE_NODE_INCLUDE: existsSync(NODE_HEADERS) ? NODE_HEADERS : 'OFF',
    SERRATE_CUDA: process.env.SERRATE_CUDA === 'off' ? 'OFF' : 'ON',
    SERRATE_CUDA_ARCHITECTURES: process.env.SERRATE_CUDA_ARCHITECTURES ?? '75-real;80-real;90',
    ...chosen,
  };
  const cmakeJs = createRequire(import.meta.url).resolve('cmake-js/bin/cmake-js');
  const common = [cmakeJs, '--out', out, '--log-level', 'warn'];
  const settings = Object.entries(definitions).map(([name, value]) => `--CD${name}=${value}`);
  const cure = `${COMPILER_CURE} If it is nvcc that fails, set SERRATE_CUDA=off.`;
  run(process.execPath, [...common, 'configure', ...settings], { quiet: true, cure });
  run(process.execPath, [...common, 'build', '--parallel', String(availableParallelism())], { cure });
}

/** @returns {void} */
export function compileWithGyp() {
  const headers = existsSync(NODE_HEADERS) ? [`--nodedir=${NODE_PREFIX}`] : [];
  const args = ['configure', 'build', '--jobs=max', '--loglevel=warn', ...headers];
  // npm names its own node-gyp to the scripts that it runs.
  const bundled = process.env.npm_config_node_gyp;
  if (bundled) run(process.execPath, [bundled, ...args], { cure: COMPILER_CURE });
  else run('node-gyp', args, { cure: COMPILER_CURE });
}
