import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { collect } from '../support/batch-columns.ts';

const ROWS = 200_000;
/** Work done on the event loop would allow it a turn or two. Work done elsewhere allows thousands. */
const MIN_TURNS = 20;
/** A busy machine may pass over the loop's thread while the work is done. No try lets work on the loop succeed. */
const MOST_TRIES = 50;

const spec = {
  features: Array.from({ length: 30 }, (_, index) => ({ name: `f${index}`, column: 'x', kind: 'sparse' })),
};
const keys = Array.from({ length: ROWS }, (_, row) => `a-key-too-long-to-be-inline-${row % 1000}`);
const table = columnOf('utf8', keys);
const options = { device: 'cpu', threads: 1 };

async function turnsDuring(work) {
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
  return turns;
}

async function assertLoopTurnsDuring(work) {
  for (let tries = 0; tries < MOST_TRIES; tries++) if ((await turnsDuring(work)) >= MIN_TURNS) return;
  assert.unreachable(`the event loop never turned ${MIN_TURNS} times`);
}

test('fit runs off the event loop', () => assertLoopTurnsDuring(() => fit(spec, table, options)));

test('encode and batches run off the event loop', async () => {
  const encoder = await fit(spec, table.slice(0, 1000), options);
  await encoder.encode(table.slice(0, 1));
  await assertLoopTurnsDuring(() => encoder.encode(table));
  await assertLoopTurnsDuring(() => collect(encoder.batches(table, { batchSize: ROWS })));
});

test.run();
