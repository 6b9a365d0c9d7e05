import { createEncoder, exportTfRecord, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { writeValueCounts } from '../../dist/jobs/store/value-counts.js';
import { columnOf } from '../support/arrow-tables.ts';
import { assertBatch, assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const rows = clickRows(2000);
const table = clickTable(rows);
const reference = fitReference(clickSpec, rows);

const arraysOf = ({ dense, sparse, labels }) => [
  dense.values,
  sparse.values,
  sparse.lengths,
  sparse.offsets,
  ...Object.values(labels),
];
const lengthsOf = (arrays) => arrays.map(({ length }) => length);

const oneIdARow = { ...clickSpec, features: clickSpec.features.slice(0, 2) };

for (const [shape, spec] of Object.entries({ jagged: clickSpec, 'one-hot': oneIdARow })) {
  testEveryVariant(`release empties every array of a ${shape} batch, and may be called twice`, async (options) => {
    const encoder = await fit(spec, table, options);
    const [read, unread] = [await encoder.encode(table), encoder.encodeSync(table)];
    const held = arraysOf(read);
    for (const batch of [read, unread, read]) batch.release();
    for (const arrays of [held, arraysOf(read), arraysOf(unread)]) assert.equal(lengthsOf(arrays), [0, 0, 0, 0, 0]);
  });

  test(`a ${shape} batch's fields are its own, so that it can be cloned`, async () => {
    const batch = await (await fit(spec, table)).encode(table);
    assertBatch(structuredClone(batch), fitReference(spec, rows).encode(rows));
  });

  testEveryVariant(`changing and releasing ${shape} batches leaves the others intact`, async (options) => {
    const encoder = await fit(spec, table, options);
    const kept = [];
    let index = 0;
    for await (const batch of encoder.batches(table, { batchSize: 100 })) {
      if (index++ % 2 === 0) {
        kept.push(batch);
      } else {
        for (const array of arraysOf(batch)) array.fill(-1);
        batch.release();
      }
    }
    const expected = fitReference(spec, rows).batches(rows, { batchSize: 100 });
    assertBatches(
      kept,
      expected.filter((_, at) => at % 2 === 0),
    );
  });
}

testEveryVariant('a batch outlives its encoder', async (options) => {
  const encoder = await fit(clickSpec, table, options);
  const batch = await encoder.encode(table);
  await encoder.close();
  assertBatch(batch, reference.encode(rows));
});

testEveryVariant('calls may overlap, the first use included', async (options) => {
  const encoder = await fit(clickSpec, table, options);
  const starts = Array.from({ length: 24 }, (_, index) => index * 50);
  const pending = starts.map((start) => encoder.encode(table.slice(start)));
  assertBatch(encoder.encodeSync(table), reference.encode(rows));
  const expected = starts.map((start) => reference.encode(rows.slice(start)));
  assertBatches(await Promise.all(pending), expected);
});

testEveryVariant('a first call or pass that has started finishes although the encoder is closed', async (options) => {
  const encoder = await fit(clickSpec, table, options);
  const started = [encoder.encode(table), collect(encoder.batches(table))];
  encoder.close();
  const [batch, batches] = await Promise.all(started);
  assertBatches([batch, ...batches], [reference.encode(rows), reference.encode(rows)]);
});

test('so do a save, an export and a fit that extends it', async () => {
  const [saved, counts, out] = ['encoder', 'counts', 'records'].map(scratchPath);
  const [spec, words] = [sparseSpec(), columnOf('utf8', ['a', 'b', 'b'])];
  for (const [start, encoderOf] of [
    [(encoder) => encoder.save(saved), () => loadEncoder(saved)],
    [
      (encoder) => writeValueCounts(encoder, counts),
      () => createEncoder(sparseSpec({ ids: { method: 'vocabulary', file: `${counts}/x-value_counts.json` } })),
    ],
    [(encoder) => exportTfRecord({ train: words, encoder, out, prebatch: 1 }), (result) => loadEncoder(result.encoder)],
    [(extend) => fit(spec, words, { extend }), (extended) => extended],
  ]) {
    const encoder = await fit(spec, words);
    const started = start(encoder);
    encoder.close();
    assert.equal((await encoderOf(await started)).decode('x', [2, 3]), ['b', 'a']);
  }
});

testEveryVariant('an encoder still works after bad data', async (options) => {
  const encoder = await createEncoder(denseSpec(), options);
  await assertRefused(() => encoder.encode(columnOf('utf8', ['free'])), { code: 'BAD_DATA' });
  assert.equal(denseOf(await encoder.encode(columnOf('utf8', ['5'])), 'x'), [5]);
});

test('a closed encoder refuses work, but may be closed again', async () => {
  const encoder = await fit(clickSpec, table);
  await encoder.close();
  await encoder.close();
  const expected = { code: 'BAD_OPTION', words: [/closed/] };
  await assertRefused(() => encoder.encode(table), expected);
  await assertRefused(() => encoder.encodeSync(table), expected);
  await assertRefused(() => collect(encoder.batches(table)), expected);
  await assertRefused(() => encoder.save(scratchPath('encoder')), expected);
});

test.run();
