import { statSync } from 'node:fs';
import fc from 'fast-check';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText, clickTypes } from '../support/click-log.ts';
import { textOf } from '../support/delimited-text.ts';
import { withBlocks } from '../support/environment.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { batchSizes, blockSizes, threadCounts } from '../support/scenarios.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';
import { until } from '../support/until.ts';
import { testEveryVariant } from '../support/variants.ts';

const rows = clickRows(1000);
const table = clickTable(rows);
const file = scratchFile('clicks.csv', clickText(rows));
const reference = fitReference(clickSpec, rows);

testEveryVariant('batches are re-cut across any files and blocks', (options) => {
  const parts = fc.array(fc.record({ size: fc.nat(60), gzip: fc.boolean() }), { minLength: 1, maxLength: 6 });
  return checkProperty(
    40,
    fc.tuple(parts, batchSizes, blockSizes, threadCounts),
    ([files, batchSize, blocks, threads]) =>
      withBlocks(blocks, async () => {
        let end = 0;
        const entries = files.map(({ size, gzip }, index) => {
          end += size;
          const text = clickText(rows.slice(end - size, end));
          return [`part-${index}`, gzip ? gzipMembers(text) : text];
        });
        const encoder = await fit(clickSpec, table, { ...options, threads });
        const batches = await collect(encoder.batches(scratchFolder(Object.fromEntries(entries)), { batchSize }));
        assertBatches(batches, reference.batches(rows.slice(0, end), { batchSize }));
      }),
  );
});

test('a batch has 8,192 rows by default, and none is empty', async () => {
  const encoder = await createEncoder(denseSpec());
  const sizes = async (count) =>
    (await collect(encoder.batches(columnOf('int32', Array(count).fill(1))))).map((batch) => batch.rows);
  assert.equal(await sizes(16_384), [8192, 8192]);
  assert.equal(await sizes(8193), [8192, 1]);
});

testEveryVariant('predict mode gives no labels, whether or not the file has them', async (options) => {
  const columns = Object.keys(clickTypes);
  const unlabelled = columns.filter((name) => name !== 'click');
  const emptyLabels = rows.map((row) => ({ ...row, click: null }));
  const encoder = await fit(clickSpec, table, options);
  for (const [text, input] of [
    [textOf(columns, emptyLabels)],
    [textOf(unlabelled, rows)],
    [textOf(columns, rows, { header: false }), { columns }],
    [textOf(unlabelled, rows, { header: false }), { columns }],
  ]) {
    const batches = await collect(encoder.batches(scratchFile('rows.csv', text), { mode: 'predict', input }));
    assertBatches(batches, reference.batches(rows, { mode: 'predict' }));
  }
});

test('eval mode needs the label column, and points to predict mode', async () => {
  const encoder = await createEncoder({ ...denseSpec(), labels: ['click'] });
  const expected = { code: 'BAD_DATA', column: 'click', words: ['predict'] };
  await assertRefused(() => collect(encoder.batches(scratchFile('rows.csv', 'x,z\n1,2\n'))), expected);
  await assertRefused(() => collect(encoder.batches(columnOf('int32', [1]))), expected);
});

testEveryVariant('a loop that is not being read does not hold up another', (options) =>
  withBlocks({ bytes: 200 }, async () => {
    const encoder = await fit(clickSpec, table, { ...options, threads: 1 });
    const cut = { batchSize: 10 };
    const paused = encoder.batches(file, cut)[Symbol.asyncIterator]();
    const { value: first } = await paused.next();
    assertBatches(await collect(encoder.batches(file, cut)), reference.batches(rows, cut));
    const rest = await collect({ [Symbol.asyncIterator]: () => paused });
    assertBatches([first, ...rest], reference.batches(rows, cut));
  }),
);

test('stats count what was handed over', async () => {
  const loader = (await fit(clickSpec, table)).batches(file, { batchSize: 300 });
  const seen = [];
  for await (const _batch of loader) seen.push(`${loader.stats.batches}:${loader.stats.rows}`);
  assert.equal(seen, ['1:300', '2:600', '3:900', '4:1000']);
});

const READERS = {
  fit: (source, options) => fit(clickSpec, source, options),
  batches: async (source, options) =>
    collect((await fit(clickSpec, table)).batches(source, { batchSize: 100, ...options })),
};

for (const [name, read] of Object.entries(READERS)) {
  test(`the progress of ${name} only grows, and ends at the size on disk`, async () => {
    for (const source of [file, scratchFile('clicks.gz', gzipMembers(clickText(rows)))]) {
      const reports = [];
      await withBlocks({ bytes: 4096 }, () => read(source, { onProgress: (report) => reports.push({ ...report }) }));
      const { size } = statSync(source);
      assert.equal(reports.at(-1), { rows: 1000, bytes: size, totalBytes: size });
      for (const field of ['rows', 'bytes']) {
        const values = reports.map((report) => report[field]);
        assert.equal(
          values,
          values.toSorted((a, b) => a - b),
        );
      }
    }
  });

  test(`${name} rejects on a signal that is already aborted`, async () => {
    assert.is((await errorOf(() => read(file, { signal: AbortSignal.abort() }))).name, 'AbortError');
  });

  test(`a signal stops ${name} on an endless source`, async () => {
    const controller = new AbortController();
    async function* endless() {
      for (let count = 0; ; count++) {
        if (count === 5) controller.abort();
        yield await new Promise((resolve) => setImmediate(resolve, table.batches[0]));
      }
    }
    assert.is((await errorOf(() => read(endless(), { signal: controller.signal }))).name, 'AbortError');
  });
}

test('close ends the loop', async () => {
  const loader = (await fit(clickSpec, table)).batches(file, { batchSize: 10 });
  let count = 0;
  for await (const _batch of loader) if (++count === 3) await loader.close();
  assert.is(count, 3);
});

test('leaving a loop early closes an iterable source', async () => {
  let closed = false;
  async function* endless() {
    try {
      while (true) yield table.batches[0];
    } finally {
      closed = true;
    }
  }
  for await (const _batch of (await fit(clickSpec, table)).batches(endless())) break;
  await until(
    () => closed,
    () => 'the source is still open',
  );
});

test.run();
