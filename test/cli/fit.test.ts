import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatch, assertTableSizes } from '../support/batch-assertions.ts';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { runSerrate } from '../support/processes.ts';
import { fitReference } from '../support/reference.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';

const rows = clickRows(250);
const spec = scratchFile('spec.json', JSON.stringify(clickSpec));
const files = [rows.slice(0, 100), rows.slice(100)].map((part) => scratchFile('clicks.csv', clickText(part)));

test('fit counts all its inputs and saves an encoder', async () => {
  const out = scratchPath('encoder');
  assert.is(runSerrate(['fit', ...files, '--spec', spec, '--out', out]).stdout, '');
  assertBatch(await (await loadEncoder(out)).encode(clickTable(rows)), fitReference(clickSpec, rows).encode(rows));
});

test('fit replaces an encoder only with --overwrite', async () => {
  const out = scratchPath('encoder');
  runSerrate(['fit', '-', '--spec', spec, '--out', out], { input: clickText(rows) });
  const again = ['fit', files[0], '--spec', spec, '--out', out];
  assert.match(runSerrate(again, { status: 1 }).stderr, 'overwrite');
  assertTableSizes(await loadEncoder(out), fitReference(clickSpec, rows));
  runSerrate([...again, '--overwrite']);
  assertTableSizes(await loadEncoder(out), fitReference(clickSpec, rows.slice(0, 100)));
});

test('a failed fit leaves nothing behind', () => {
  const out = scratchPath('encoder');
  const bad = scratchFile('short.csv', `${clickText(rows)}1,2\n`);
  assert.match(runSerrate(['fit', bad, '--spec', spec, '--out', out], { status: 1 }).stderr, /short\.csv line \d+/);
  assert.equal(readdirSync(dirname(out)), []);
});

test.run();
