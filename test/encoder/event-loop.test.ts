import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { collect } from '../support/batch-columns.ts';

const ROWS = 200_000;
/** Work done on the event loop would allow it a turn or two. Work done elsewhere allows thousands. */
const MIN_TURNS = 20;

const spec = {
  features: Array.from({ length: 30 }, (_, index) => ({ name: `f${index}`, column: 'x', kind: 'sparse' })),
};
const keys = Array.from({ length: ROWS }, (_, row) => `a-key-too-long-to-be-inline-${row % 1000}`);
const table = columnOf('utf8', keys);
const options = { device: 'cpu', threads: 1 };

async function assertLoopTurnsDuring(work) {
  let turns = 0;
  let next = setImmediate(function turn() {
    turns++;
    next = setImmediate(turn);
  });
  try {
    await work();
  } finally {
    clearImmediate(next);
  }
  assert.ok(turns >= MIN_TURNS, `the event loop turned ${turns} times`);
}

test('fit runs off the event loop', () => assertLoopTurnsDuring(() => fit(spec, table, options)));

test('encode and batches run off the event loop', async () => {
  const encoder = await fit(spec, table.slice(0, 1000), options);
  await encoder.encode(table.slice(0, 1));
  await assertLoopTurnsDuring(() => encoder.encode(table));
  await assertLoopTurnsDuring(() => collect(encoder.batches(table, { batchSize: ROWS })));
});

test.run();
