import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { OUT_FOLDER } from '../settings.ts';

const ENVIRONMENT_FILE = fileURLToPath(new URL('../environment.yml', import.meta.url));
const ENVIRONMENT_FOLDER = join(OUT_FOLDER, 'bench-python');
/** A copy of the environment file, written last: it tells a finished, current environment from any other. */
const STAMP_FILE = join(ENVIRONMENT_FOLDER, 'created-from.yml');

/** The peers' interpreter: `SERRATE_PYTHON`, or that of an environment which micromamba creates on first use. */
export function findPython(): string {
  if (process.env.SERRATE_PYTHON) return process.env.SERRATE_PYTHON;
  const wanted = readFileSync(ENVIRONMENT_FILE, 'utf8');
  if (!existsSync(STAMP_FILE) || readFileSync(STAMP_FILE, 'utf8') !== wanted) {
    createEnvironment();
    writeFileSync(STAMP_FILE, wanted);
  }
  return join(ENVIRONMENT_FOLDER, 'bin', 'python');
}

/** This process's variables, with the peers' thread pools sized and no forced choice of BLAS kernels. */
export function pythonVariables(threads: number): NodeJS.ProcessEnv {
  const { OPENBLAS_CORETYPE: _coreType, OPENBLAS_L2_SIZE: _cacheSize, ...inherited } = process.env;
  // Arrow sizes its pool from OMP_NUM_THREADS. Both libraries read their variable once, at import.
  return { ...inherited, OMP_NUM_THREADS: String(threads), POLARS_MAX_THREADS: String(threads) };
}

function createEnvironment(): void {
  const cure = `Set SERRATE_PYTHON to an interpreter that has the packages of ${ENVIRONMENT_FILE}`;
  if (spawnSync('micromamba', ['--version']).error)
    throw new Error(`The peers need Python. ${cure}, or install micromamba.`);
  console.error(`Creating the peers' environment in ${ENVIRONMENT_FOLDER}`);
  rmSync(ENVIRONMENT_FOLDER, { recursive: true, force: true });
  const args = ['create', '--yes', '--quiet', '--prefix', ENVIRONMENT_FOLDER, '--file', ENVIRONMENT_FILE];
  const { status } = spawnSync('micromamba', args, { stdio: ['ignore', process.stderr, 'inherit'] });
  if (status !== 0) throw new Error(`micromamba could not create the peers' environment. ${cure}.`);
}
