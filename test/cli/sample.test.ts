import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fit, presets } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { criteoSpec, readRows } from '../support/criteo.ts';
import { runSerrate } from '../support/processes.ts';
import { fitReference } from '../support/reference.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { variants } from '../support/variants.ts';

const CRITEO_LINE = /^[01](\t(-?\d+)?){13}(\t([0-9a-f]{8})?){26}$/;

function sample(rows, ...flags) {
  const out = scratchPath('sample.tsv');
  runSerrate(['sample', '--rows', rows, '--out', out, ...flags]);
  return out;
}

test('a sample has the shape of Criteo, with both labels and some empty cells', () => {
  const lines = readFileSync(sample(1234), 'utf8').split('\n');
  assert.is(lines.pop(), '');
  assert.is(lines.length, 1234);
  for (const line of lines) assert.match(line, CRITEO_LINE);
  assert.equal([...new Set(lines.map((line) => line[0]))].sort(), ['0', '1']);
  assert.ok(lines.some((line) => line.includes('\t\t')));
});

test('a sample encodes under the criteo preset as the reference does, on every variant', async () => {
  const file = sample(3000);
  const rows = readRows(file);
  const expected = fitReference(criteoSpec, rows).batches(rows);
  for (const { name, run } of variants) {
    const batches = await run(async (options) => collect((await fit(presets.criteo(), file, options)).batches(file)));
    assertBatches(batches, expected, name);
  }
});

test('the seed decides the sample', () => {
  const [first, same, other] = [7, 7, 8].map((seed) => readFileSync(sample(20, '--seed', seed), 'utf8'));
  assert.is(same, first);
  assert.is.not(other, first);
});

test("a seed's bytes never change, as the benchmark's baseline and the manual depend on them", () => {
  const digestOf = (seed) =>
    createHash('sha256')
      .update(readFileSync(sample(20_000, '--seed', seed)))
      .digest('hex');
  assert.is(digestOf(0), '35d2766731826b8f192b33abf793fb79a0355517253868a140e1e17f3c7a4148');
  assert.is(digestOf(2 ** 32 + 5), '93c5e774bd4653d7bf3cff5ec9981d2ddd37aa9b2991d1c06586e4279d47016b');
});

test('counts of one are reported in the singular', () => {
  const [file, encoder] = [scratchPath('sample.tsv'), scratchPath('encoder')];
  assert.match(runSerrate(['sample', '--rows', 1, '--out', file]).stderr, 'Wrote 1 row to');
  const spec = scratchFile('spec.json', JSON.stringify({ features: [{ name: 'x', kind: 'sparse' }] }));
  const { stderr } = runSerrate(['fit', scratchFile('x.csv', 'x\na\n'), '--spec', spec, '--out', encoder]);
  assert.match(stderr, /Fitted on 1 row in .*; 1 table holds 3 ids/);
});

test('a sample does not replace a file unasked', () => {
  const out = scratchFile('sample.tsv', 'kept');
  assert.match(runSerrate(['sample', '--rows', 5, '--out', out], { status: 1 }).stderr, 'overwrite');
  assert.is(readFileSync(out, 'utf8'), 'kept');
});

test.run();
