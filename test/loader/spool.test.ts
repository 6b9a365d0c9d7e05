// The temporary copy of a source that is read twice but can be read only once.
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { withEnvironment } from '../support/environment.ts';
import { assertNoExport, tfRecords } from '../support/exports.ts';
import { runSerrate } from '../support/processes.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';

const spec = denseSpec({ normalize: { method: 'zscore' } });
const numbers = columnOf('utf8', ['1', '2']);

test('a bad row of a pipe is placed in the pipe, not in its copy', () => {
  const args = ['encode', '-', '--spec', scratchFile('spec.json', JSON.stringify(spec))];
  assert.match(
    runSerrate(args, { input: 'x\n1\nfree\n', status: 1 }).stderr,
    'serrate: standard input line 3, column x',
  );
});

test('so is one of an iterable', () =>
  assertNoExport(
    tfRecords,
    { train: [numbers, columnOf('utf8', ['free'])].values(), spec },
    { code: 'BAD_DATA', file: 'record batches', row: 2, column: 'x' },
  ));

test('the copy is in no folder, so a process or worker that is killed leaves nothing', async () => {
  const folder = scratchFolder();
  const seen = [];
  function* train() {
    yield numbers;
    seen.push(readdirSync(folder));
  }
  const result = await withEnvironment({ TMPDIR: folder }, () => tfRecords({ train: train(), spec, prebatch: 2 }));
  assert.equal([seen, result.train.rows], [[[]], 2]);
});

test('a temporary folder that cannot be used is named', () => {
  const file = scratchPath('absent');
  return withEnvironment({ TMPDIR: file }, () =>
    assertNoExport(tfRecords, { train: [numbers].values(), spec }, { code: 'IO', file, words: ['TMPDIR'] }),
  );
});

test.run();
