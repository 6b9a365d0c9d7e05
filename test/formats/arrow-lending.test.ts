// Arrow buffers are read in place, so they must stay put while a call is running.
import { MessageChannel } from 'node:worker_threads';
import { Int32, makeData } from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { recordBatchOf } from '../support/arrow-tables.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

/** Large enough that the work outlasts the call's start, and that freed memory goes back to the system. */
const ROWS = 1_000_000;
const BYTES = ROWS * Int32Array.BYTES_PER_ELEMENT;
const DISTINCT = 1000;

function countingBatch(buffer) {
  const data = new Int32Array(buffer, 0, ROWS);
  for (let row = 0; row < ROWS; row++) data[row] = row % DISTINCT;
  return recordBatchOf([['x', makeData({ type: new Int32(), data })]]);
}

function assertCounts({ dense: { values } }) {
  assert.is(values.length, ROWS);
  const firstWrongRow = values.findIndex((value, row) => value !== row % DISTINCT);
  assert.is(firstWrongRow, -1);
}

/** Node 20 copies an untransferable buffer, and later versions refuse to send it. */
function transferAndDrop(buffer) {
  const { port1, port2 } = new MessageChannel();
  try {
    port1.postMessage(buffer, [buffer]);
  } catch (error) {
    assert.is(error.name, 'DataCloneError');
  }
  port2.close();
}

testEveryVariant('a buffer sent to a transfer list during encode gives the right result', async (options) => {
  const encoder = await createEncoder(denseSpec(), options);
  const buffer = new ArrayBuffer(BYTES);
  const pending = encoder.encode(countingBatch(buffer));
  transferAndDrop(buffer);
  assertCounts(await pending);
});

test('a buffer sent to a transfer list during fit gives the right result', async () => {
  const buffer = new ArrayBuffer(BYTES);
  const pending = fit(sparseSpec(), countingBatch(buffer));
  transferAndDrop(buffer);
  assert.is((await pending).tableSizes.x, DISTINCT + 2);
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
  transferAndDrop(buffer);
  assert.is(buffer.byteLength, 0);
  assertCounts(await pending);
});

test('a shared buffer is read', async () => {
  const encoder = await createEncoder(denseSpec());
  assertCounts(await encoder.encode(countingBatch(new SharedArrayBuffer(BYTES))));
});

test.run();
