// Runs the tests in test/interop against real peers: Python's libraries, and MinIO on a network of loopback alone.
//
//   npm run test:interop [filter...]
//
// SERRATE_NO_BUILD=1 skips the build. SERRATE_INTEROP_ENV names an environment to use instead of out/interop-env.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { isInstalled, ROOT, run } from './run.mjs';

const RECIPE = join(ROOT, 'test/interop/environment.yml');
/** Marks the second run of this script, inside the network namespace. The environment's path follows it. */
const ISOLATED = '--isolated';

/** Any port is free in a new namespace. */
const MINIO_ADDRESS = '127.0.0.1:9000';
const MINIO_USER = 'serrate';
const MINIO_PASSWORD = 'serrate-tests';
/** MinIO is ready in about a second on an idle machine. */
const MINIO_START_LIMIT_MS = 120_000;
const MINIO_POLL_MS = 100;

/**
 * @param {string} message
 * @returns {never}
 */
function stop(message) {
  console.error(message);
  process.exit(1);
}

/** @returns {string} The folder of an environment that follows the recipe. */
function provideEnvironment() {
  const named = process.env.SERRATE_INTEROP_ENV;
  if (named) {
    const missing = ['python', 'minio'].find((program) => !existsSync(join(named, 'bin', program)));
    if (missing) stop(`SERRATE_INTEROP_ENV names ${named}, which has no bin/${missing}. Unset it to have one created.`);
    return resolve(named);
  }
  const prefix = join(ROOT, 'out/interop-env');
  // Copied last, so that an environment with a recipe is whole.
  const followed = join(prefix, 'environment.yml');
  if (existsSync(followed) && readFileSync(followed).equals(readFileSync(RECIPE))) return prefix;
  if (!isInstalled('micromamba')) stop('Install micromamba, or name an existing environment in SERRATE_INTEROP_ENV.');
  console.error(`Creating ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  const channels = ['--override-channels', '--channel', 'conda-forge'];
  run('micromamba', ['create', '--yes', ...channels, '--prefix', prefix, '--file', RECIPE], { quiet: true });
  copyFileSync(RECIPE, followed);
  return prefix;
}

/**
 * @param {string} prefix
 * @param {string} folder Holds the server's data and settings.
 * @returns {Promise<import('node:child_process').ChildProcess>} A server that answers.
 */
async function startMinio(prefix, folder) {
  const server = spawn(join(prefix, 'bin/minio'), ['server', '--address', MINIO_ADDRESS, join(folder, 'data')], {
    env: {
      HOME: folder,
      MINIO_ROOT_USER: MINIO_USER,
      MINIO_ROOT_PASSWORD: MINIO_PASSWORD,
      MINIO_UPDATE: 'off',
      MINIO_BROWSER: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
    },
  });
  process.on('exit', () => server.kill('SIGKILL'));
  let log = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
  for (const deadline = Date.now() + MINIO_START_LIMIT_MS; server.exitCode === null && Date.now() < deadline; ) {
    const health = await fetch(`http://${MINIO_ADDRESS}/minio/health/cluster`).catch(() => undefined);
    if (health?.ok) return server;
    await sleep(MINIO_POLL_MS);
  }
  return stop(`${log}MinIO did not start.`);
}

/**
 * The tests' variables, in which nothing of the user's own AWS settings is left.
 * @param {string} prefix
 * @param {string} folder
 * @returns {NodeJS.ProcessEnv}
 */
function testVariables(prefix, folder) {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^AWS_|_proxy$/i.test(name))),
    SERRATE_PYTHON: join(prefix, 'bin/python'),
    AWS_ENDPOINT_URL: `http://${MINIO_ADDRESS}`,
    AWS_ACCESS_KEY_ID: MINIO_USER,
    AWS_SECRET_ACCESS_KEY: MINIO_PASSWORD,
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: join(folder, 'no-config'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'no-credentials'),
  };
}

/**
 * @param {string} prefix
 * @param {string[]} filters
 * @returns {Promise<void>}
 */
async function runTests(prefix, filters) {
  if (Object.keys(networkInterfaces()).length > 0)
    stop('This is no new network namespace. Use "npm run test:interop".');
  run('ip', ['link', 'set', 'lo', 'up']);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  const folder = mkdtempSync(join(tmpdir(), 'serrate-minio-'));
  const starting = startMinio(prefix, folder);
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  await starting;
  const tests = spawn(process.execPath, ['--import', 'tsx', 'test/run.ts', '--interop', ...filters], {
    cwd: ROOT,
    env: testVariables(prefix, folder),
    stdio: 'inherit',
  });
  process.on('exit', () => tests.kill());
  const [status] = await once(tests, 'close');
  process.exit(status ?? 1);
}

const args = process.argv.slice(2);
if (args[0] === ISOLATED) {
  await runTests(args[1], args.slice(2));
} else {
  if (process.env.SERRATE_NO_BUILD !== '1') run('npm', ['run', '--silent', 'setup']);
  const prefix = provideEnvironment();
  const namespaces = process.getuid?.() === 0 ? '-n' : '-rn';
  const script = fileURLToPath(import.meta.url);
  const isolated = spawn('unshare', [namespaces, process.execPath, script, ISOLATED, prefix, ...args], {
    stdio: 'inherit',
  });
  isolated.on('error', (error) => stop(`Cannot run unshare (${error.message}). Install util-linux and iproute2.`));
  isolated.on('close', (status) => process.exit(status ?? 1));
  process.on('SIGTERM', () => isolated.kill());
}
