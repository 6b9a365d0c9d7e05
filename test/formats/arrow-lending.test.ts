// Arrow buffers are read in place. The caller may take them away at any time, which must never crash or mislead.
import { setTimeout as sleep } from 'node:timers/promises';
import { MessageChannel } from 'node:worker_threads';
import { Bool, Dictionary, Float32, Int32, makeData, makeVector } from 'apache-arrow';
import { createEncoder, fit, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { recordBatchOf } from '../support/arrow-tables.ts';
import { collect } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const ROWS = 100_000;
const BYTES = ROWS * Int32Array.BYTES_PER_ELEMENT;
/** The allocator gives a buffer of over 32 MiB back to the system, so that reading it once freed is a crash. */
const LARGE_ROWS = 9_000_000;
const DISTINCT = 1000;
const DETACHED = { code: 'BAD_DATA', words: ['transferred', 'Wait until'] };

function countingData(buffer) {
  const data = new Int32Array(buffer, 0, buffer.byteLength / Int32Array.BYTES_PER_ELEMENT);
  for (let row = 0; row < data.length; row++) data[row] = row % DISTINCT;
  return makeData({ type: new Int32(), data });
}

const countingBatch = (buffer) => recordBatchOf([['x', countingData(buffer)]]);

function assertCounts({ dense: { values } }) {
  assert.is(values.length, ROWS);
  const firstWrongRow = values.findIndex((value, row) => value !== row % DISTINCT);
  assert.is(firstWrongRow, -1);
}

const move = (buffer) => structuredClone(buffer, { transfer: [buffer] });

const TAKINGS = {
  'posted to a closed port'(buffer) {
    const { port1 } = new MessageChannel();
    port1.close();
    port1.postMessage(undefined, [buffer]);
  },
  'moved and overwritten': (buffer) => new Int32Array(move(buffer)).fill(7),
  // Node 20 lacks the method.
  ...(ArrayBuffer.prototype.transfer && { 'transferred to no length': (buffer) => buffer.transfer(0) }),
};

for (const [how, take] of Object.entries(TAKINGS)) {
  testEveryVariant(`a buffer that is ${how} once encode has been called is an error`, async (options) => {
    const encoder = await createEncoder(denseSpec(), options);
    const buffer = new ArrayBuffer(BYTES);
    const pending = encoder.encode(countingBatch(buffer));
    take(buffer);
    await assertRefused(() => pending, DETACHED);
    assertCounts(await encoder.encode(countingBatch(new ArrayBuffer(BYTES))));
  });

  /** It goes on when its record batch has just been pushed, and keeps the call open for the threads to read on. */
  async function* takenMidway() {
    const buffer = new ArrayBuffer(LARGE_ROWS * Int32Array.BYTES_PER_ELEMENT);
    yield countingBatch(buffer);
    take(buffer);
    await sleep(50);
  }

  test(`a buffer that is ${how} while threads read it is an error`, async () => {
    await assertRefused(() => fit(sparseSpec(), takenMidway()), DETACHED);
    const encoder = await createEncoder(denseSpec());
    await assertRefused(() => collect(encoder.batches(takenMidway())), DETACHED);
  });
}

test("a dictionary's buffer is watched as a column's is", async () => {
  const buffer = new ArrayBuffer(BYTES);
  const type = new Dictionary(new Int32(), new Int32());
  const data = makeData({ type, data: Int32Array.of(3, 4), dictionary: makeVector(countingData(buffer)) });
  const pending = fit(sparseSpec(), recordBatchOf([['x', data]]));
  move(buffer);
  await assertRefused(() => pending, DETACHED);
});

/** Its second value is null. */
function halfNull(nullBitmap = new Uint8Array(8)) {
  nullBitmap[0] = 1;
  return makeData({ type: new Int32(), data: Int32Array.of(5, 6), nullBitmap, nullCount: 1 });
}

test('a bitmap that is gone does not turn nulls into values', async () => {
  const encoder = await createEncoder(denseSpec({ fill: 0 }));
  const moved = halfNull();
  const shrunk = halfNull(new Uint8Array(new ArrayBuffer(8, { maxByteLength: 8 })));
  const batches = [moved, shrunk].map((data) => recordBatchOf([['x', data]]));
  move(moved.nullBitmap.buffer);
  shrunk.nullBitmap.buffer.resize(0);
  for (const batch of batches) {
    await assertRefused(() => encoder.encodeSync(batch), { ...DETACHED, column: 'x' });
    await assertRefused(() => encoder.encode(batch, { copy: true }), { ...DETACHED, column: 'x' });
    for (const format of ['arrow', 'parquet', 'csv']) {
      const writer = await openWriter(scratchPath(`rows.${format}`), { format });
      await assertRefused(() => writer.write(batch), DETACHED);
    }
  }
});

test('a kept column that is taken away during a pass is an error', async () => {
  const flags = makeData({ type: new Bool(), length: ROWS, data: new Uint8Array(ROWS / 8).fill(0xff) });
  const columns = Object.entries({ x: countingData(new ArrayBuffer(BYTES)), flags });
  // One thread reads only a few small batches ahead, so most rows are still to be read.
  const encoder = await createEncoder(denseSpec(), { device: 'cpu', threads: 1 });
  const batches = encoder.batches(recordBatchOf(columns), { keep: ['flags'], batchSize: 1000 })[Symbol.asyncIterator]();
  await batches.next();
  move(flags.values.buffer);
  await assertRefused(() => collect(batches), DETACHED);
});

test('a kept column that is refilled is an error, unless it is copied', async () => {
  function* refilled() {
    const data = new Int32Array(100);
    for (let batch = 0; batch < 5; batch++) {
      const id = makeData({ type: new Int32(), data: data.fill(batch) });
      yield recordBatchOf(Object.entries({ x: countingData(new ArrayBuffer(data.byteLength)), id }));
    }
  }
  const encoder = await createEncoder(denseSpec());
  const refusal = { code: 'BAD_DATA', words: ['written to', 'copy'] };
  await assertRefused(() => collect(encoder.batches(refilled(), { keep: ['id'] })), refusal);
  const [{ kept }] = await collect(encoder.batches(refilled(), { keep: ['id'], copy: true }));
  assert.equal([...new Set(kept.getChild('id'))], [0, 1, 2, 3, 4]);
});

test('a buffer that was lent can be transferred afterwards', async () => {
  const encoder = await createEncoder(denseSpec());
  const uses = [
    (batch) => encoder.encode(batch),
    (batch) => collect(encoder.batches(batch)),
    (batch) => fit(sparseSpec(), [batch].values()),
  ];
  for (const use of uses) {
    const buffer = new ArrayBuffer(BYTES);
    await use(countingBatch(buffer));
    assert.equal([move(buffer).byteLength, buffer.byteLength], [BYTES, 0]);
  }
});

test('a buffer is read in place, and so shows what is written before the work starts', async () => {
  const encoder = await createEncoder(denseSpec());
  const data = new Int32Array(3);
  const pending = encoder.encode(recordBatchOf([['x', makeData({ type: new Int32(), data })]]));
  data.fill(7);
  assert.equal([...(await pending).dense.values], [7, 7, 7]);
});

test("a batch's array may be encoded, and the batch released at once", async () => {
  const encoder = await createEncoder(denseSpec());
  const first = await encoder.encode(countingBatch(new ArrayBuffer(BYTES)));
  const { values } = first.dense;
  const pending = encoder.encode(recordBatchOf([['x', makeData({ type: new Float32(), data: values })]]));
  first.release();
  assert.is(values.length, 0);
  encoder.encodeSync(recordBatchOf([['x', makeData({ type: new Int32(), data: new Int32Array(ROWS) })]]));
  assertCounts(await pending);
});

test('a batch whose buffer was transferred may be released, and no later batch overwrites it', async () => {
  const encoder = await createEncoder(denseSpec());
  const batch = await encoder.encode(countingBatch(new ArrayBuffer(BYTES)));
  const { buffer, byteOffset } = batch.dense.values;
  const values = new Float32Array(move(buffer), byteOffset, ROWS);
  batch.release();
  await encoder.encode(recordBatchOf([['x', makeData({ type: new Int32(), data: new Int32Array(ROWS) })]]));
  assertCounts({ dense: { values } });
});

testEveryVariant('a buffer resized during encode gives the right result', async (options) => {
  const encoder = await createEncoder(denseSpec(), options);
  const buffer = new ArrayBuffer(BYTES, { maxByteLength: BYTES });
  const pending = encoder.encode(countingBatch(buffer));
  buffer.resize(0);
  assertCounts(await pending);
});

test('with copy, the caller may overwrite and transfer a buffer at once', async () => {
  const encoder = await createEncoder(denseSpec());
  const buffer = new ArrayBuffer(BYTES);
  const pending = encoder.encode(countingBatch(buffer), { copy: true });
  new Int32Array(buffer).fill(-1);
  move(buffer);
  assert.is(buffer.byteLength, 0);
  assertCounts(await pending);
});

test('a generator that refills one array is an error, unless it is copied', async () => {
  function* refilled() {
    const data = new Int32Array(100);
    for (let batch = 0; batch < 5; batch++)
      yield recordBatchOf([['x', makeData({ type: new Int32(), data: data.fill(batch) })]]);
  }
  const refusal = { code: 'BAD_DATA', words: ['written to', 'copy'] };
  await assertRefused(() => fit(sparseSpec(), refilled()), refusal);
  const encoder = await createEncoder(denseSpec());
  await assertRefused(() => collect(encoder.batches(refilled())), refusal);
  const [{ dense }] = await collect(encoder.batches(refilled(), { copy: true }));
  assert.equal([...new Set(dense.values)], [0, 1, 2, 3, 4]);
});

test('a shared buffer is read', async () => {
  const encoder = await createEncoder(denseSpec());
  assertCounts(await encoder.encode(countingBatch(new SharedArrayBuffer(BYTES))));
});

test.run();
