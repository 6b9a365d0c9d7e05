// The gate's rules. slow/planted-slowdown.ts runs it under Valgrind.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compare, readBaseline, writeBaseline } from '../../bench/check/baseline.ts';
import { compilerOf } from '../../bench/check/conditions.ts';
import { PATHS } from '../../bench/check/paths.ts';
import { runProgram } from '../support/processes.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';

const conditions = { platform: 'linux-x64', instructionSet: 'avx2', compiler: 'GCC 12.2' };

test('growth of over 10% on one path fails, and a fall of as much asks for a new baseline', () => {
  for (const [cost, passes, row, advice] of [
    [1100, true, /^fit .* \+10\.0% +ok$/m],
    [900, true, /^fit .* -10\.0% +ok$/m],
    [1101, false, /^fit .* \+10\.1% +GREW$/m, /grew .* --update/],
    [899, true, /^fit .* -10\.1% +fell$/m, /fell .* --update/],
  ]) {
    const result = compare({ text: 50, fit: 1000 }, { text: 50, fit: cost });
    assert.is(result.passes, passes);
    assert.match(result.text, row);
    assert.match(result.text, /^text .* ok$/m);
    if (advice) assert.match(result.text, advice);
    else assert.not.match(result.text, '--update');
  }
  assert.is(compare({ text: 50, fit: 1000 }, { text: 60, fit: 1 }).passes, false);
});

test('a baseline is read back, unless it is for another build or lacks a path', async () => {
  const file = scratchPath('baseline.json');
  await writeBaseline(file, conditions, { text: 50 });
  assert.equal(await readBaseline(file, conditions, ['text']), { text: 50 });
  const zero = scratchFile('baseline.json', JSON.stringify({ conditions, instructionsPerRow: { text: 0 } }));
  for (const [path, changes, name, reason] of [
    [file, { compiler: 'GCC 14.1' }, 'text', /is for GCC 12.2, and this build has GCC 14.1.*--baseline FILE/],
    [file, { instructionSet: 'portable' }, 'text', 'is for avx2, and this build has portable'],
    [file, { platform: 'linux-arm64' }, 'text', 'is for linux-x64, and this build has linux-arm64'],
    [file, {}, 'tdm', 'has no count for tdm'],
    [zero, {}, 'text', 'is not a list of instruction counts'],
    [scratchPath('absent.json'), {}, 'text', 'cannot be read'],
  ]) {
    const reading = readBaseline(path, { ...conditions, ...changes }, [name]);
    assert.match(await reading.then(assert.unreachable, ({ message }) => message), reason);
  }
});

test('the committed baseline has every path', () => {
  const { instructionsPerRow } = JSON.parse(readFileSync(new URL('../../bench/check/baseline.json', import.meta.url)));
  assert.equal(
    Object.keys(instructionsPerRow),
    PATHS.map(({ benchCase }) => benchCase.name),
  );
});

test('the compiler is told from those of the libraries that are linked in', () => {
  const cuda = 'GCC: (GNU) 8.5.0 20210514 (Red Hat 8.5.0-20)\0';
  assert.is(compilerOf(`${cuda}GCC: (Debian 12.2.0-14+deb12u1) 12.2.0\0`), 'GCC 12.2');
  assert.is(compilerOf(`${cuda}Debian clang version 16.0.6 (15)\0`), 'Clang 16.0');
  assert.throws(() => compilerOf('stripped'), /does not name its compiler/);
});

test('without Valgrind the command fails, and names the cure', () => {
  const env = { ...process.env, PATH: scratchFolder() };
  const { status, stderr } = runProgram([process.execPath, '--import=tsx', 'bench/check/main.ts'], { env });
  assert.is(status, 1);
  assert.match(stderr, 'apt-get install valgrind');
});

test.run();
