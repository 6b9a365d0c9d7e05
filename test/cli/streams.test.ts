// The command line on pipes and on a terminal.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CHILD_LIMIT_MS, runProgram, runSerrate, serrateCommand } from '../support/processes.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const PERCENTAGE = /\d+ ?%/;
/** How a shell reports a program that a closed pipe ended. */
const SIGPIPE_STATUS = 141;

const file = scratchFile('rows.csv', `x,y\n${'1,2\n'.repeat(500_000)}`);
const dense = scratchFile('dense.json', JSON.stringify(denseSpec()));
const sparse = scratchFile('sparse.json', JSON.stringify(sparseSpec()));

const hasScript = spawnSync('script', ['-qec', 'true', '/dev/null']).status === 0;
const testOnTerminal = hasScript ? test : test.skip;

function runOnTerminal(args) {
  const command = [...serrateCommand, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
  const { status, stdout } = runProgram(['script', '-qec', `stty cols 120; ${command}`, '/dev/null'], {
    env: { ...process.env, SHELL: '/bin/sh', TERM: 'xterm' },
  });
  assert.is(status, 0, stdout);
  return stdout;
}

test('a closed pipe ends encode quietly', () => {
  const pipeline = ['bash', '-c', 'set -o pipefail; "$@" | head -c 1', 'bash'];
  const { status, stdout, stderr } = runProgram([...pipeline, ...serrateCommand, 'encode', file, '--spec', dense]);
  assert.is(stdout, '{');
  assert.not.match(stderr, 'EPIPE');
  assert.ok([0, SIGPIPE_STATUS].includes(status), `exit status ${status}: ${stderr}`);
});

test('an endless line is refused without waiting for the end of the input', async () => {
  const [program, ...args] = [...serrateCommand, 'encode', '-', '--spec', dense];
  const child = spawn(program, args, {
    stdio: ['pipe', 'ignore', 'pipe'],
    timeout: CHILD_LIMIT_MS,
    killSignal: 'SIGKILL',
  });
  // The child is meant to stop reading, which fails the write.
  child.stdin.on('error', () => {});
  child.stdin.write(`x,y\n1,${'a'.repeat(48 * 2 ** 20)}`);
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  child.stdin.destroy();
  assert.match(stderr, '16 MiB');
  assert.is(status, 1);
});

test('off a terminal there is no progress bar', () => {
  const { stderr } = runSerrate(['encode', file, '--spec', sparse, '--format', 'none']);
  for (const control of ['\r', '\x1b']) assert.not.match(stderr, control);
});

testOnTerminal('on a terminal, encode shows a progress bar and a summary, not batches', () => {
  const screen = runOnTerminal(['encode', file, '--spec', dense]);
  assert.match(screen, PERCENTAGE);
  assert.match(screen, 'rows/s');
  assert.not.match(screen, '"dense"');
});

testOnTerminal('on a terminal, fit shows a progress bar', () => {
  assert.match(runOnTerminal(['fit', file, '--spec', sparse, '--out', scratchPath('encoder')]), PERCENTAGE);
});

test.run();
