import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { denseOf, idsOf } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickText } from '../support/click-log.ts';
import { assertMatchesRay } from '../support/criteo.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { parseJsonLines, runSerrate } from '../support/processes.ts';
import { dataPath, testEveryVariantWithData, testWithData } from '../support/real-data.ts';
import { fitReference } from '../support/reference.ts';
import { contentsOf, scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const rows = clickRows(250);
const file = scratchFile('clicks.csv', clickText(rows));
const specFile = (spec) => scratchFile('spec.json', JSON.stringify(spec));
const spec = specFile(clickSpec);
const reference = fitReference(clickSpec, rows);

/** The batches of the click log that `jsonl` text holds, with their typed arrays restored. */
function batchesIn(text) {
  return parseJsonLines(text).map(({ dense, sparse, labels, ...rest }) => ({
    ...rest,
    dense: { ...dense, values: Float32Array.from(dense.values) },
    sparse: {
      ...sparse,
      ...Object.fromEntries(['values', 'lengths', 'offsets'].map((field) => [field, Int32Array.from(sparse[field])])),
    },
    labels: Object.fromEntries(Object.entries(labels).map(([name, values]) => [name, Float32Array.from(values)])),
  }));
}

testEveryVariantWithData('the criteo preset gives what Ray gave', ({ device }) => {
  const { stdout } = runSerrate(['encode', dataPath('criteo/train.tsv'), '--spec', 'criteo', '--device', device]);
  assertMatchesRay(parseJsonLines(stdout));
});

testWithData('ragged Criteo is refused with its line and cure', () => {
  const { stdout, stderr } = runSerrate(['encode', dataPath('criteo/ragged.tsv'), '--spec', 'criteo'], { status: 1 });
  assert.match(stderr, /ragged\.tsv line 3\b.*shortRows/s);
  assert.is(stdout, '');
});

test('on a pipe, encode says that it fits first and prints a batch a line', () => {
  const { stdout, stderr } = runSerrate(['encode', file, '--spec', spec, '--batch-size', 100, '--threads', 2]);
  assertBatches(batchesIn(stdout), reference.batches(rows, { batchSize: 100 }));
  assert.match(stderr, /\bfit/i);
});

test('an encoder kept by --save-encoder serves a later run in predict mode', async () => {
  const folder = scratchPath('encoder');
  runSerrate(['encode', file, '--spec', spec, '--format', 'none', '--save-encoder', folder]);
  assertTableSizes(await loadEncoder(folder), reference);

  const fresh = clickRows(50, 1);
  const input = clickText(fresh);
  const { stdout } = runSerrate(['encode', '-', '--encoder', folder, '--mode', 'predict', '--device', 'cpu'], {
    input,
  });
  assertBatches(batchesIn(stdout), reference.batches(fresh, { mode: 'predict' }));
});

test('gzip on standard input is both fitted and encoded', () => {
  const { stdout } = runSerrate(['encode', '-', '--spec', spec], { input: gzipMembers(clickText(rows)) });
  assertBatches(batchesIn(stdout), reference.batches(rows));
});

test('--format none gives only a summary', () => {
  const { stdout, stderr } = runSerrate(['encode', file, '--spec', spec, '--format', 'none']);
  assert.not.match(stdout, '{');
  assert.match(stdout + stderr, /\b250 rows/);
  assert.match(stdout + stderr, 'rows/s');
});

test('int64 values are written as strings', () => {
  const labelled = specFile({ ...denseSpec(), labels: [{ name: 'y', type: 'int64' }] });
  const { stdout } = runSerrate(['encode', '-', '--spec', labelled], { input: 'x,y\n1,9007199254740993\n' });
  assert.equal(parseJsonLines(stdout)[0].labels, { y: ['9007199254740993'] });
});

test('each input option has its flag', () => {
  const odd = scratchFile('odd.txt', Buffer.from('é~1,234\né~?\né\né~-\n', 'latin1'));
  const flags = '--delimiter ~ --columns y,x --encoding latin1 --decimal , --missing ?,- --short-rows fill'.split(' ');
  const { stdout } = runSerrate(['encode', odd, '--spec', specFile(denseSpec({ fill: 5 })), ...flags]);
  assert.equal(denseOf(parseJsonLines(stdout), 'x').map(Math.fround), [Math.fround(1.234), 5, 5, 5]);
});

test('paths in a spec file are relative to that file', () => {
  const folder = scratchFolder({
    'specs/spec.json': JSON.stringify(sparseSpec({ ids: { method: 'vocabulary', file: 'counts/x.json' } })),
    'specs/counts/x.json': '[["b",1],["a",1]]',
    'rows.csv': 'x\na\nb\nc\n',
  });
  const { stdout } = runSerrate(['encode', 'rows.csv', '--spec', 'specs/spec.json'], { cwd: folder });
  assert.equal(idsOf(parseJsonLines(stdout), 'x'), [[3], [2], [1]]);
});

test('--out replaces a file only with --overwrite', () => {
  const out = scratchFile('batches.jsonl', 'kept');
  const args = ['encode', file, '--spec', spec, '--format', 'jsonl', '--out', out];
  assert.match(runSerrate(args, { status: 1 }).stderr, 'overwrite');
  assert.is(readFileSync(out, 'utf8'), 'kept');

  assert.is(runSerrate([...args, '--overwrite']).stdout, '');
  assertBatches(batchesIn(readFileSync(out, 'utf8')), reference.batches(rows));
  assert.equal(readdirSync(dirname(out)), ['batches.jsonl']);
});

test('a bad row after many batches leaves no output, and spares the old one', () => {
  const bad = scratchFile('late.csv', `x,y\n${'1,2\n'.repeat(300_000)}free,2\n`);
  const folder = scratchFolder({ 'old.jsonl': 'kept' });
  for (const name of ['new.jsonl', 'old.jsonl']) {
    const output = ['--format', 'jsonl', '--out', join(folder, name), '--overwrite'];
    const { stderr } = runSerrate(['encode', bad, '--spec', specFile(denseSpec()), ...output], { status: 1 });
    assert.match(stderr, 'late.csv line 300002, column x: ');
    assert.equal(contentsOf(folder), { 'old.jsonl': Buffer.from('kept') });
  }
});

test.run();
