// Runs each test file whose path contains one of the arguments (all, given none) in a process of its own, so that a
// crash costs one file. The last line of output is the tally. The files in interop/ need real peers and those in install/
// compile, so they run only under `--interop` and `--install`, which their scripts pass.
//
// Files load the test addon, which lies beside the shipped one. Those in SHIPPED_TESTS load the shipped one, and under
// `--shipped` all do.
import { spawn } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratchFolder } from './support/scratch.ts';

const SEPARATE_SUITES = ['interop', 'install'];
const suite = SEPARATE_SUITES.find((name) => process.argv.includes(`--${name}`));
/** The tests of what a user installs and reads. */
const SHIPPED_TESTS = /^(docs|examples|install|package)\/|^interop\/docs\./;
/** Ends a hung file. Far above what any file needs, even under a sanitizer. */
const FILE_LIMIT_MS =
  (suite === 'install' ? 60 : 10) * 60_000 * Math.max(1, Number(process.env.SERRATE_TEST_RUNS) || 1);
/** Each file starts threads of its own, so more at once gains nothing. */
const MAX_FILES_AT_ONCE = 4;
const UVU_SUMMARY = /Total: +(\d+)\n +Passed: +(\d+)\n +Skipped: +(\d+)\n/;

/** Loaded before tsx, the product's hundreds of modules are spared its hooks, which cost each file over a second. */
const PRELOAD = suite === 'install' ? [] : ['--import', import.meta.resolve('serrate')];

const runner = fileURLToPath(import.meta.url);
const folder = dirname(runner);

function findFiles(args) {
  const filters = args.filter((arg) => arg !== `--${suite}` && arg !== '--shipped');
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(`.test${extname(runner)}`))
    .filter((file) => SEPARATE_SUITES.find((name) => file.startsWith(`${name}/`)) === suite)
    .filter((file) => filters.length === 0 || filters.some((filter) => join('test', file).includes(filter)))
    .sort();
}

const usesTestAddon = (file) => !SHIPPED_TESTS.test(file) && !process.argv.includes('--shipped');

async function findTestAddon() {
  const { addonPath } = await import(new URL('addon/addon.js', import.meta.resolve('serrate')).href);
  const path = join(dirname(addonPath() ?? 'out/release/serrate.node'), 'serrate_test.node');
  if (existsSync(path)) return path;
  console.log(`There is no ${path}. Run "npm run build", or give --shipped.`);
  process.exit(1);
}

function runFile(file) {
  const addon = usesTestAddon(file) ? { SERRATE_ADDON: testAddon } : {};
  const child = spawn(process.execPath, [...PRELOAD, ...process.execArgv, join(folder, file)], {
    env: { ...process.env, ...addon, FORCE_COLOR: '0', XDG_CACHE_HOME: scratchFolder() },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: FILE_LIMIT_MS,
    killSignal: 'SIGKILL',
  });
  const result = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      result[stream] += text;
    });
  }
  return new Promise((resolve) => {
    child.on('error', (error) => resolve({ ...result, ending: error.message }));
    child.on('close', (status, signal) => resolve({ ...result, ending: signal ?? status }));
  });
}

/** A file that holds no tests, stops early or exits badly counts as at least one failure. */
function countTests({ stdout, ending }) {
  const [total = 0, passed = 0, skipped = 0] = stdout.match(UVU_SUMMARY)?.slice(1).map(Number) ?? [];
  const broken = ending !== 0 || total + skipped === 0;
  return { passed, failed: Math.max(total - passed, broken ? 1 : 0), skipped };
}

function describe({ passed, failed, skipped }) {
  return `${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`;
}

const waiting = findFiles(process.argv.slice(2));
const testAddon = waiting.some(usesTestAddon) ? await findTestAddon() : undefined;
const tally = { passed: 0, failed: 0, skipped: 0 };

async function runWaitingFiles() {
  while (waiting.length > 0) {
    const file = waiting.shift();
    const result = await runFile(file);
    const counts = countTests(result);
    for (const outcome of Object.keys(tally)) tally[outcome] += counts[outcome];
    if (counts.failed > 0) console.log(`FAIL ${file} (exit: ${result.ending})\n${result.stdout}${result.stderr}`);
    else console.log(`ok   ${file} (${counts.passed} run, ${counts.skipped} skipped)`);
  }
}

await Promise.all(Array.from({ length: Math.min(availableParallelism(), MAX_FILES_AT_ONCE) }, runWaitingFiles));
if (tally.passed + tally.failed === 0) console.log('No test ran.');
console.log(describe(tally));
process.exitCode = tally.failed > 0 || tally.passed === 0 ? 1 : 0;
