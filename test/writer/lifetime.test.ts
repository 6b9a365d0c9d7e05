// Opening, parts, refusals, and how a writer ends.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tableFromArrays } from 'apache-arrow';
import { createEncoder, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seededRandom } from '../support/click-log.ts';
import { runProgram } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { contentsOf, scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';
import { writeAll } from '../support/written-files.ts';

const FORMATS = ['parquet', 'csv', 'arrow', 'jsonl'];
const tableOf = (...values) => tableFromArrays({ x: Int32Array.from(values) });
const batchOf = async (options) => (await createEncoder(denseSpec(options))).encodeSync([{ x: 1 }]);
const visibleIn = (folder) => readdirSync(folder).filter((name) => !name.startsWith('.'));

test('a writer works unawaited, in the order of its calls, and shows nothing until it is closed', async () => {
  const path = scratchPath('rows.csv');
  const writer = openWriter(path);
  await Promise.all([writer.write(tableOf(1)), writer.write(tableOf(2, 3))]);
  assert.equal(visibleIn(dirname(path)), []);
  assert.equal(await writer.close(), { files: [path], rows: 3, escapedCells: 0 });
  await writer.abort();
  await assertRefused(() => writer.write(tableOf(4)), { code: 'BAD_OPTION', words: ['closed'] });
  assert.is(readFileSync(path, 'utf8'), 'x\n1\n2\n3\n');
});

test('bad options and existing files are refused, awaited or not', async () => {
  const file = scratchFile('rows.csv', 'old');
  await assertRefused(() => openWriter(file), { code: 'IO', file, words: ['overwrite'] });
  await assertRefused(() => openWriter(file).write(tableOf(1)), { code: 'IO', file });
  await assertRefused(() => openWriter(scratchPath('rows.csv.gz')), { code: 'BAD_OPTION', words: ['format'] });
  await assertRefused(() => openWriter(file, { shard: { index: 2, count: 2 } }), {
    code: 'BAD_OPTION',
    words: ['shard'],
  });
  await assertRefused(() => openWriter(file, { shard: { index: 0, count: 2 } }), { code: 'IO', words: ['folder'] });
});

test('each rank writes its own part, and a narrower run refuses the leftovers of a wider one', async () => {
  const folder = scratchPath('out');
  const rank = async (index, count, format = 'csv') => {
    const writer = await openWriter(folder, { format, shard: { index, count }, overwrite: true });
    await writer.write(tableOf(10 * count + index));
    await writer.close();
  };
  await Promise.all([0, 1].map((index) => rank(index, 2)));
  await Promise.all([0, 1, 2].map((index) => rank(index, 3)));
  await assertRefused(() => rank(0, 2), { code: 'IO', file: join(folder, 'part-00002.csv'), words: ['Remove'] });
  await assertRefused(() => rank(0, 3, 'parquet'), { code: 'IO', words: ['another run'] });
  const parts = [0, 1, 2].map((index) => [`part-0000${index}.csv`, Buffer.from(`x\n3${index}\n`)]);
  assert.equal(contentsOf(folder), Object.fromEntries(parts));
});

for (const format of FORMATS) {
  test(`${format}: a write that does not fit is refused, and then nothing can be completed`, async () => {
    const misfits = [
      [[tableFromArrays({ x: Float32Array.of(1) })], { code: 'BAD_DATA', column: 'x', words: ['Float32', 'Int32'] }],
      [[tableOf(1), { y: [1] }], { code: 'BAD_DATA', column: 'y', words: ['first write'] }],
      [[tableOf(1), { y: [1, 2] }], { code: 'BAD_DATA', column: 'y', words: ['2 values for 1 row.'] }],
      [[tableOf(1, 2), { y: [1, 'a'] }], { code: 'BAD_DATA', column: 'y', row: 1 }],
      [[tableOf(1), { x: [1] }], { code: 'BAD_OPTION', column: 'x', words: ['two columns'] }],
      [[await batchOf()], { code: 'BAD_DATA', words: ['first write'] }],
      [[undefined], { code: 'BAD_OPTION', words: ['keep'] }],
    ];
    for (const [args, refusal] of misfits) {
      const file = scratchPath(`rows.${format}`);
      const writer = await openWriter(file);
      await writer.write(tableOf(1));
      await assertRefused(() => writer.write(...args), { file, ...refusal });
      await assertRefused(() => writer.close(), refusal);
      assert.equal(readdirSync(dirname(file)), []);
    }
  });

  test(`${format}: a batch of another spec, or a released one, is refused`, async () => {
    const [first, other] = [await batchOf(), await batchOf({ name: 'y', column: 'x' })];
    await assertRefused(() => writeAll(`b.${format}`, [first, other]), { code: 'BAD_DATA', words: ['first write'] });
    first.release();
    await assertRefused(() => writeAll(`b.${format}`, [first]), { code: 'BAD_OPTION', words: ['released'] });
  });

  test(`${format}: abort spares the old file`, async () => {
    const folder = scratchFolder({ old: 'kept' });
    const writer = await openWriter(join(folder, 'old'), { format, overwrite: true });
    await writer.write(tableOf(1));
    await writer.abort();
    await assertRefused(() => writer.close(), { code: 'BAD_OPTION', words: ['aborted'] });
    assert.equal(contentsOf(folder), { old: Buffer.from('kept') });
  });

  test(`${format}: a full disk stops the writes early, and says so`, async () => {
    const writer = await openWriter('/dev/full', { format });
    const table = tableFromArrays({ x: Float64Array.from({ length: 100_000 }, seededRandom(1)) });
    const writeMany = async () => {
      for (let count = 0; count < 20; count++) await writer.write(table);
    };
    await assertRefused(writeMany, { code: 'IO', words: ['disk space'] });
  });
}

const PRELUDE = `import { tableFromArrays } from 'apache-arrow'; import { openWriter } from 'serrate';
  const table = tableFromArrays({ x: new Int32Array(100000) });`;
const nodeRunning = (script) => [process.execPath, '--input-type=module', '--eval', PRELUDE + script];

test('a writer that is never closed warns, and leaves nothing', () => {
  const path = scratchPath('rows.parquet');
  const { stderr } = runProgram(nodeRunning(`await openWriter(${JSON.stringify(path)}).write(table);`));
  assert.match(stderr, /rows\.parquet was not completed/);
  assert.equal(readdirSync(dirname(path)), []);
});

test('a write that stops short is an error, and leaves nothing', () => {
  const path = scratchPath('rows.arrows');
  const script = `const writer = openWriter(${JSON.stringify(path)});
    await writer.write(table.slice(0, 10000)).catch((error) => console.error(error.code));`;
  assert.is(runProgram(['bash', '-c', 'ulimit -f 8; "$@"', 'bash', ...nodeRunning(script)]).stderr, 'IO\n');
  assert.equal(readdirSync(dirname(path)), []);
});

test('a closed pipe is an error that can be caught', () => {
  const script = `const writer = openWriter('-', { format: 'csv' });
    try { for (;;) await writer.write(table); } catch (error) { console.error(error.code, error.message); }`;
  const { status, stderr } = runProgram([
    'bash',
    '-c',
    'set -o pipefail; "$@" | head -c 1',
    'bash',
    ...nodeRunning(script),
  ]);
  assert.match(stderr, /^IO standard output: .*broken pipe/);
  assert.is(status, 0);
});

test.run();
