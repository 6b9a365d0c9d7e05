// Makes the addon that `npm pack` carries. `--remove` takes it away again, so that a clone never loads a stale one.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compileWithCMake, hasCMake } from './compile.mjs';
import { ROOT, run, stop } from './run.mjs';
import { provideToolchain, TOOL_PREFIX, useNvcc } from './toolchain.mjs';

const PLATFORM = 'linux-x64';
const PREBUILDS = join(ROOT, 'prebuilds');
const ADDON = join(PREBUILDS, PLATFORM, 'serrate.node');
const OUT = join('out', 'prebuild');
const SOURCE_ONLY = 'For a package that builds its addon at install, run "npm ci && npm pack --ignore-scripts".';

/** @returns {void} */
function checkMachine() {
  if (`${process.platform}-${process.arch}` !== PLATFORM) stop(`The addon is prebuilt on ${PLATFORM}. ${SOURCE_ONLY}`);
  if (!hasCMake()) stop(`Install CMake 3.24 or later to prebuild the addon. ${SOURCE_ONLY}`);
}

/** @returns {void} */
function prebuild() {
  const toolchain = provideToolchain();
  const tools = join(toolchain, 'bin', TOOL_PREFIX);
  if (process.env.SERRATE_CUDA !== 'off') useNvcc();
  // CMake takes compilers from the environment, where a change of them does not discard the other settings.
  Object.assign(process.env, { CXX: `${tools}g++`, CUDAHOSTCXX: `${tools}g++` });
  compileWithCMake(OUT, { SERRATE_PREBUILT: 'ON', SERRATE_ZSTD_LIBRARY: join(toolchain, 'lib', 'libzstd.a') });
  mkdirSync(dirname(ADDON), { recursive: true });
  run(`${tools}strip`, ['-o', ADDON, join(OUT, 'serrate.node')]);
}

/**
 * CMake leaves CUDA out where nvcc cannot compile, which must not happen to a package unnoticed.
 * @returns {void}
 */
function checkCuda() {
  const probe = 'require(process.argv[1]).surveyCuda().built';
  const hasCuda = execFileSync(process.execPath, ['--print', probe, ADDON], { encoding: 'utf8' }).includes('true');
  if (hasCuda || process.env.SERRATE_CUDA === 'off') return;
  rmSync(PREBUILDS, { recursive: true });
  stop(`The prebuilt addon has no CUDA backend, as nvcc failed CMake's check. Mend that, and remove ${OUT}.`);
}

rmSync(PREBUILDS, { recursive: true, force: true });
if (!process.argv.includes('--remove')) {
  checkMachine();
  prebuild();
  checkCuda();
}
