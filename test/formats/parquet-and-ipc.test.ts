// What holds alike for Parquet and both forms of Arrow IPC.
import { gzipSync } from 'node:zlib';
import { createEncoder, fit, SerrateError } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText, clickTypes } from '../support/click-log.ts';
import { batchesFrom, ipcOf, keptOf, parquetOf, remoteFileOf, sourceOf } from '../support/columnar-files.ts';
import { ascending, range } from '../support/numbered-sources.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';

const BLOCK_ROWS = 100;
const inBlocks = (types, rows, blockRows = BLOCK_ROWS) =>
  tableOf(types, rows, { cuts: range(Math.ceil(rows.length / blockRows) - 1).map((at) => (at + 1) * blockRows) });

const FORMATS = {
  Parquet: (types, rows, groupRows = BLOCK_ROWS) => parquetOf(tableOf(types, rows), { groupRows }),
  'an Arrow file': (...contents) => ipcOf(inBlocks(...contents), 'file'),
  'an Arrow stream': (...contents) => ipcOf(inBlocks(...contents), 'stream'),
};

const clicks = clickRows(1050);
const numberedTypes = { note: 'utf8', x: 'int32' };
const numbered = range(1050).map((x) => ({ x, note: `row ${x}` }));

for (const [format, write] of Object.entries(FORMATS)) {
  test(`${format} fits and gives the batches that text and gzip do`, async () => {
    const text = clickText(clicks);
    const file = scratchFile('clicks', write(clickTypes, clicks));
    const [own, ofText] = [await fit(clickSpec, file), await fit(clickSpec, scratchFile('clicks.tsv', text))];
    const batches = await collect(own.batches(file, { batchSize: 256 }));
    assert.is(batches.length, 5);
    for (const source of [scratchFile('clicks.tsv', text), scratchFile('clicks.gz', gzipSync(text))])
      assertBatches(batches, await collect(ofText.batches(source, { batchSize: 256 })));
  });

  test(`${format}: columns are matched by name in each file`, async () => {
    const reversed = Object.fromEntries(Object.entries(clickTypes).reverse());
    const shouted = clicks.slice(700).map(({ user, ...row }) => ({ ...row, USER: user, extra: [1] }));
    const { user, ...others } = clickTypes;
    const folder = scratchFolder({
      a: write(clickTypes, clicks.slice(0, 350)),
      b: write(reversed, clicks.slice(350, 700)),
      c: write({ extra: 'list<int32>', USER: user, ...others }, shouted),
      _SUCCESS: '',
    });
    const encoder = await fit(clickSpec, clickTable(clicks));
    assertBatches(await collect(encoder.batches(folder)), await collect(encoder.batches(clickTable(clicks))));
  });

  test(`${format}: an absent column and a bad row are named`, async () => {
    const file = scratchFile('rows', write(numberedTypes, numbered));
    await assertRefused(() => batchesFrom(denseSpec({ column: 'notes' }), file), {
      code: 'BAD_DATA',
      file,
      column: 'notes',
      words: ['"note"'],
    });
    const spec = { features: [{ name: 'x', kind: 'sparse', ids: { method: 'identity', size: 777 } }] };
    await assertRefused(() => batchesFrom(spec, file), { code: 'BAD_DATA', file, row: 777, column: 'x' });
  });

  test(`${format} with no rows gives no batches`, async () => {
    assert.equal(await batchesFrom(denseSpec(), scratchFile('none', write(numberedTypes, []))), []);
  });

  test(`${format}: ranks share every row once, in equal steps`, async () => {
    const file = scratchFile('rows', write(numberedTypes, numbered));
    for (const mode of ['eval', 'train']) {
      const ranks = await Promise.all(
        range(4).map((index) => batchesFrom(denseSpec(), file, { mode, batchSize: 64, shard: { index, count: 4 } })),
      );
      assert.equal(
        ranks.map(({ length }) => length),
        [5, 5, 5, 5],
      );
      assert.equal(ascending(denseOf(ranks.flat(), 'x')), range(1050));
    }
  });

  test(`${format}: training shuffles alike at any thread count, and kept columns follow their rows`, async () => {
    const file = scratchFile('rows', write(numberedTypes, numbered));
    const options = { mode: 'train', seed: 3, shuffle: { rows: 150 }, batchSize: 64, keep: ['note'] };
    const batches = await batchesFrom(denseSpec(), file, options, { threads: 1 });
    const order = denseOf(batches, 'x');
    assert.not.equal(order, range(1050));
    assert.equal(ascending(order), range(1050));
    assert.equal(
      keptOf(batches, 'note'),
      order.map((x) => `row ${x}`),
    );
    assert.equal(denseOf(await batchesFrom(denseSpec(), file, options, { threads: 3 }), 'x'), order);
  });

  test(`${format} resumes with exactly the remaining batches`, async () => {
    const file = scratchFile('rows', write(numberedTypes, numbered));
    const encoder = await createEncoder(denseSpec());
    for (const mode of ['eval', 'train']) {
      const options = { mode, batchSize: 230 };
      const loader = encoder.batches(file, options);
      const [batches, states] = [[], []];
      for await (const batch of loader) {
        batches.push(batch);
        states.push(loader.state());
      }
      assert.is(states.length, 5);
      for (const [step, resume] of states.entries())
        assertBatches(await collect(encoder.batches(file, { ...options, resume })), batches.slice(step + 1));
    }
  });

  test(`${format}: a remote file is read by ranges, and an unwanted column is left there`, async () => {
    const rows = range(4000).map((x) => ({ x, note: range(150).map((at) => Math.sin(x * 150 + at)) }));
    const bytes = write({ x: 'int32', note: 'list<float64>' }, rows, 1000);
    const { file, requests } = remoteFileOf(bytes);
    const batches = await batchesFrom(denseSpec(), sourceOf(file), { shard: { index: 2, count: 4 } });
    assert.equal(denseOf(batches, 'x'), range(3000).slice(2000));
    const readBytes = requests.reduce((total, [begin, end]) => total + end - begin, 0);
    assert.ok(readBytes < bytes.length / 10, `${readBytes} of ${bytes.length} bytes were read`);
  });

  test(`${format}: a remote store's error is passed on as it is`, async () => {
    const denied = new SerrateError('IO', 'access is denied.');
    const bytes = write(numberedTypes, numbered);
    const { file } = remoteFileOf(
      bytes,
      (begin, end) => begin > bytes.length / 2 && end < bytes.length * 0.7 && denied,
    );
    assert.is(await errorOf(() => batchesFrom(denseSpec(), sourceOf(file))), denied);
  });
}

test('content outranks the name, and input.format outranks both', async () => {
  const table = columnOf('int32', [4, 5]);
  const read = async (name, content, input, spec = denseSpec()) =>
    denseOf(await batchesFrom(spec, scratchFile(name, content), { input }), 'x');
  assert.equal(await read('rows.csv', parquetOf(table)), [4, 5]);
  assert.equal(await read('rows.parquet', ipcOf(table, 'file')), [4, 5]);
  assert.equal(await read('rows.parquet', 'x\n4\n5\n', { format: 'text' }), [4, 5]);
  assert.equal(await read('rows', 'PAR1,x\n1,4\n1,5\n'), [4, 5]);
  for (const [format, word] of [
    ['parquet', 'Parquet'],
    ['arrow', 'Arrow'],
  ]) {
    await assertRefused(() => read('rows', 'x\n4\n5\n', { format }), { code: 'BAD_DATA', words: [word] });
    await assertRefused(() => read(`rows.${format}`, ''), { code: 'BAD_DATA', words: [word] });
  }
});

test.run();
