// Parts merge only where their shards saw the same contents.
import { closeSync, cpSync, openSync, utimesSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { fitShard, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CPU, rewriteManifest, vocabulary } from '../support/fitted-parts.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';

const spec = { features: [vocabulary('x')] };
const ROW = `a,${'-'.repeat(997)}\n`;
/** Two files of that many rows are over the size up to which a source is compared whole. */
const [FEW_ROWS, MANY_ROWS] = [1000, 34_000];

function sourceOf(rows) {
  const folder = scratchFolder();
  for (const name of ['one', 'two']) {
    writeFileSync(join(folder, name), `x,pad\n${ROW.repeat(rows)}`);
    utimesSync(join(folder, name), 1000, 1000);
  }
  return folder;
}

function changeKey(folder, row, seconds) {
  const descriptor = openSync(join(folder, 'one'), 'r+');
  writeSync(descriptor, 'b', 'x,pad\n'.length + row * ROW.length);
  closeSync(descriptor);
  utimesSync(join(folder, 'one'), seconds, seconds);
}

async function partOf(source, index) {
  const out = scratchPath('part');
  await fitShard(spec, source, { shard: { index, count: 2 }, out, index: false });
  return out;
}

for (const [name, rows, row, seconds] of [
  ['any byte of a small source, at the same time', FEW_ROWS, 77, 1000],
  ['any byte of a large source, at another time', MANY_ROWS, 77, 2000],
  ['the end of a large source, at the same time', MANY_ROWS, MANY_ROWS - 1, 1000],
]) {
  test(`parts from before and after a change to ${name} are refused`, async () => {
    const source = sourceOf(rows);
    const before = await partOf(source, 0);
    changeKey(source, row, seconds);
    const after = await partOf(source, 1);
    await assertRefused(() => merge([before, after], CPU), { code: 'INCOMPATIBLE', file: after, words: [before] });
  });
}

test('each shard may have its own copy: any of a small source, and one with its times of a large one', async () => {
  for (const rows of [FEW_ROWS, MANY_ROWS]) {
    const [source, copy] = [sourceOf(rows), scratchFolder()];
    cpSync(source, copy, { recursive: true, preserveTimestamps: rows === MANY_ROWS });
    assert.is((await merge([await partOf(source, 0), await partOf(copy, 1)], CPU)).inspect().rows, 2 * rows);
  }
});

test('a part that records no contents merges with one that does', async () => {
  const source = sourceOf(FEW_ROWS);
  const parts = [await partOf(source, 0), await partOf(source, 1)];
  rewriteManifest(parts[0], (manifest) => delete manifest.contents);
  assert.is((await merge(parts, CPU)).inspect().rows, 2 * FEW_ROWS);
});

test.run();
