// Child processes, all started in the package's root, where `serrate` resolves to the built product.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';

export const packageRoot = fileURLToPath(new URL('../..', import.meta.url));
export const serrateCommand = [process.execPath, `${packageRoot}bin/serrate.js`];
/** Ends a hung child. Far above what any child needs, even under a sanitizer. */
export const CHILD_LIMIT_MS = 120_000;

const MAX_OUTPUT_BYTES = 2 ** 28;

/** `{ status, stdout, stderr }`. Fails if the child hangs, dies by a signal or prints a stack trace. */
export function runProgram([program, ...args], options = {}) {
  const { status, signal, stdout, stderr, error } = spawnSync(program, args.map(String), {
    cwd: packageRoot,
    encoding: 'utf8',
    timeout: CHILD_LIMIT_MS,
    killSignal: 'SIGKILL',
    maxBuffer: MAX_OUTPUT_BYTES,
    ...options,
  });
  if (error && error.code !== 'EPIPE') throw error;
  assert.is(signal, null, `killed by ${signal}: ${stderr}`);
  assert.not.match(stderr, /^\s+at .*:\d+:\d+/m, `a stack trace: ${stderr}`);
  return { status, stdout, stderr };
}

function expectStatus(expected, result) {
  assert.is(result.status, expected, `exit status ${result.status}: ${result.stderr}`);
  return result;
}

/** Runs the command line, which must exit with `status`. `input` is its standard input. */
export function runSerrate(args, { status = 0, ...options } = {}) {
  return expectStatus(status, runProgram([...serrateCommand, ...args], options));
}

/** Runs JavaScript that must exit by itself with status 0, and gives what it printed. It finds its `args` in `args`. */
export function runScript(source, { args = {}, type = 'module', input } = {}) {
  const script = `const args = ${JSON.stringify(args)};\n${source}`;
  return expectStatus(
    0,
    runProgram([process.execPath, `--input-type=${type}`, '--eval', script], { input }),
  ).stdout.trim();
}

/** The batches in `jsonl` output. */
export function parseJsonLines(text) {
  assert.ok(text.endsWith('\n'), 'the output ends with a whole line');
  return text
    .slice(0, -1)
    .split('\n')
    .map((line) => JSON.parse(line));
}
