// random() shows each row's hash, which must follow from its file's name and its number alone.
import { gzipSync } from 'node:zlib';

import { createEncoder, fit, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { ipcOf, parquetOf } from '../support/columnar-files.ts';
import { atBlockSizes } from '../support/environment.ts';
import { tfRecords } from '../support/exports.ts';
import { CPU, fitParts } from '../support/fitted-parts.ts';
import { range } from '../support/numbered-sources.ts';
import { randomOf } from '../support/reference/row-hashes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { valuesOf } from '../support/tfrecord.ts';
import { testEveryVariant } from '../support/variants.ts';

const dense = (name, more) => ({ name, kind: 'dense', ...more });
const spec = { derive: { r: 'random(7)' }, features: [dense('n'), dense('r')] };
const rowsOf = (count) => range(count).map((n) => ({ n }));
const tableOfRows = (count, cuts) => tableOf({ n: 'int32' }, rowsOf(count), { cuts });
const csvOf = (count) => `n,x\n${range(count).join(',a\n')},a\n`;
const expected = (name, count) => range(count).map((row) => Math.fround(randomOf(name, row, 7)));

/** In the order of `n`. */
function numbersIn(batches) {
  const numbers = denseOf(batches, 'r');
  return Object.values(Object.fromEntries(denseOf(batches, 'n').map((n, at) => [n, numbers[at]])));
}

function pathOf(name, content) {
  return `${scratchFolder({ [name]: content })}/${name}`;
}

testEveryVariant('a file has the same numbers in every format and block size', async (options) => {
  const encoder = await createEncoder(spec, { ...options, threads: 3 });
  const table = tableOfRows(300, [100, 130]);
  const files = {
    'log.csv': csvOf(300).replace('\n50,a', '\n\n\n50,"a\nb"'),
    'log.csv.gz': gzipSync(csvOf(300)),
    'log.jsonl': rowsOf(300)
      .map((row) => `${JSON.stringify(row)}\n`)
      .join(''),
    'log.parquet': await parquetOf(table),
    'log.arrow': ipcOf(table, 'file'),
    'log.arrows': ipcOf(table, 'stream'),
  };
  for (const [name, content] of Object.entries(files)) {
    const path = pathOf(name, content);
    await atBlockSizes([64], async () =>
      assert.equal(numbersIn(await collect(encoder.batches(path))), expected('log', 300), name),
    );
  }
  const nested = pathOf('day=1/more/log.csv', csvOf(5));
  assert.equal(numbersIn(await collect(encoder.batches(nested))), expected('day=1/log', 5));
});

testEveryVariant('shuffles, shards, resuming and skipped rows move no number', async (options) => {
  const rows = 20_000;
  const encoder = await createEncoder(spec, options);
  const path = pathOf('log.csv', csvOf(rows).replace('\n9000,a', '\nx,a'));
  const batches = [];
  for (const index of range(3)) {
    const settings = { mode: 'train', batchSize: 1000, shard: { index, count: 3 }, onBadRow: 'skip' };
    const loader = encoder.batches(path, settings);
    for await (const batch of loader) if (batches.push(batch) && loader.stats.batches === 2) break;
    batches.push(...(await collect(encoder.batches(path, { ...settings, resume: loader.state() }))));
  }
  assert.equal(numbersIn(batches), expected('log', rows).toSpliced(9000, 1));
});

testEveryVariant('a table, an iterable and a call of encode number their rows alike', async (options) => {
  const encoder = await createEncoder(spec, options);
  const table = tableOfRows(200, [70]);
  await atBlockSizes([32], async () => {
    for (const batches of [
      await collect(encoder.batches(table)),
      await collect(encoder.batches(table, { mode: 'train' })),
      await collect(encoder.batches(table.batches.values())),
      [await encoder.encode(table)],
      [encoder.encodeSync(table)],
      [encoder.encodeSync(rowsOf(200))],
    ])
      assert.equal(numbersIn(batches), expected('', 200));
  });
  const inOrder = async (source) => denseOf(await collect(encoder.batches(source)), 'r');
  assert.equal(await inOrder([table, table]), [...expected('', 200), ...expected('table 1', 200)]);
  const custom = { splits: () => [{ rows: 200, id: 'a' }, { rows: 200 }], read: () => table };
  assert.equal(await inOrder(custom), [...expected('a', 200), ...expected('split 1', 200)]);
});

test('fits, whole or in shards, and exports see the numbers that batches do', async () => {
  const path = pathOf('log.csv', csvOf(9000));
  const scaled = { ...spec, features: [dense('r', { normalize: { method: 'minmax' } })] };
  const numbers = range(9000).map((row) => randomOf('log', row, 7));
  for (const encoder of [await fit(scaled, path, CPU), await merge((await fitParts(scaled, path, 3)).paths, CPU)])
    assert.equal(encoder.inspect().features[0].fitted, { min: Math.min(...numbers), max: Math.max(...numbers) });
  const { train } = await tfRecords({ spec, train: path, parts: 1, ...CPU });
  assert.equal(valuesOf(train, 'r'), expected('log', 9000));
});

test('seeds give unrelated numbers that are spread evenly', async () => {
  const derive = { cell: 'floor(random() * 4) * 4 + floor(random(1) * 4)' };
  const encoder = await createEncoder({ derive, features: [dense('n'), dense('cell')] }, CPU);
  const counts = new Array(16).fill(0);
  for (const cell of denseOf([encoder.encodeSync(tableOfRows(16_000))], 'cell')) counts[cell]++;
  // Four standard deviations.
  assert.ok(
    counts.every((count) => Math.abs(count - 1000) < 125),
    String(counts),
  );
});

test.run();
