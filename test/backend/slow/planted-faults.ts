// Compiles faults into copies of the addon, and shows that the tests find each. `.ci/run planted` runs this.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot, runProgram } from '../../support/processes.ts';
import { scratchFolder } from '../../support/scratch.ts';

const BUILD = join(packageRoot, 'out/release');
const commands = JSON.parse(readFileSync(join(BUILD, 'compile_commands.json'), 'utf8'));
const sources = commands
  .map(({ file }) => relative(packageRoot, file))
  .filter((file) => /(?<!no_cuda|binding\/module)\.cc$/.test(file));
const objectOf = (source) => `CMakeFiles/${source.startsWith('test/') ? 'serrate_test' : 'objects'}.dir/${source}.o`;

/** An edit is a source, what it holds, and what takes the place of that. */
const FAULTS = {
  'a missing wait: the last work of a job is taken for done': {
    edit: [
      'native/backend/gpu/gpu_executor.cc',
      '  Settle();\n  Wait();',
      '  Settle();\n  Send();\n  is_busy_ = false;',
    ],
    tests: 'backend/stream-orders',
  },
  "an early reuse: the next block is read into a queued block's buffer": {
    edit: ['native/pipeline/block.cc', 'sink.Queue(chunks_); });', 'sink.Queue(chunks_); });\n  workspaces_.clear();'],
    tests: 'backend/stream-orders',
  },
  'an exit that does not stop the threads': {
    edit: ['native/backend/gpu/gpu.cc', 'std::atexit(CloseGate);', '(void)CloseGate;'],
    tests: 'backend/gpu-exit',
  },
};

function succeed(command, cwd) {
  const { status, stderr } = runProgram(command, { cwd });
  assert.is(status, 0, stderr);
}

/** A test addon of the release build's objects, but for the sources that `edits` change, and with no CUDA. */
function addonWith(edits) {
  const folder = scratchFolder();
  const [flags] = commands.find(({ file }) => file.endsWith(sources[0])).command.match(/ -[DI].*(?= -o )/);
  const compile = ([source, old = '', planted = '']) => {
    const text = readFileSync(join(packageRoot, source), 'utf8');
    assert.ok(text.includes(old), `${source} no longer holds ${old}`);
    const copy = join(folder, basename(source));
    writeFileSync(copy, text.replace(old, planted));
    succeed(['sh', '-c', `c++ ${flags} -O1 -c "$0" -o "$0.o"`, copy], BUILD);
    return `${copy}.o`;
  };
  const untouched = sources.filter((source) => !edits.some(([edited]) => edited === source));
  const objects = [...untouched.map(objectOf), ...[...edits, ['native/backend/gpu/no_cuda.cc']].map(compile)];
  succeed(['c++', '-shared', '-Wl,-z,nodelete', ...objects, '-o', join(folder, 'serrate_test.node')], BUILD);
  return join(folder, 'serrate_test.node');
}

/** The status of a run of some tests, and its tally. */
function runTests(addon, tests) {
  const env = { ...process.env, SERRATE_ADDON: addon, SERRATE_TEST_RUNS: '0.04' };
  const { status, stdout } = runProgram([process.execPath, '--import=tsx', 'test/run.ts', ...tests], { env });
  return [status, stdout.trim().split('\n').at(-1)];
}

test('with nothing planted, the tests pass', () => {
  const [status, tally] = runTests(
    addonWith([]),
    Object.values(FAULTS).map(({ tests }) => tests),
  );
  assert.is(status, 0, tally);
});

for (const [name, { edit, tests }] of Object.entries(FAULTS)) {
  test(name, () => {
    const [status, tally] = runTests(addonWith([edit]), [tests]);
    console.log(`${name}: ${tally}`);
    assert.is(status, 1, tally);
  });
}

test.run();
