// Resuming with another count of ranks replays only what the rank inherits.
import { createHash } from 'node:crypto';
import { tableFromArrays } from 'apache-arrow';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { addon } from '../../dist/addon/addon.js';
import { denseOf } from '../support/batch-columns.ts';
import { ascending, passesOver, range } from '../support/numbered-sources.ts';
import { STORED } from '../support/plan-version-1.ts';

const encoder = await createEncoder({ features: [{ name: 'id', kind: 'dense' }] }, { device: 'cpu', threads: 1 });
const ORDERING = { shuffle: { rows: 512 }, batchSize: 16, seed: 3 };

const sourceOf = (splits, rows) => ({
  splits: () => range(splits).map((at) => ({ rows, first: at * rows })),
  read: ({ first }) => [tableFromArrays({ id: Int32Array.from(range(first + rows, first)) })],
});

/** One step of one rank: its rows, the state after it, and how many random orders were worked out for it. */
async function step(source, shard, resume) {
  const { shuffledOrder } = addon();
  let orders = 0;
  addon().shuffledOrder = (...given) => ++orders && shuffledOrder(...given);
  try {
    const loader = encoder.batches(source, { ...ORDERING, shard, resume });
    for await (const batch of loader) return { ids: denseOf(batch, 'id'), state: loader.state(), orders };
  } finally {
    addon().shuffledOrder = shuffledOrder;
  }
}

const wide = sourceOf(4096, 1000);
const steps = [];
for (const count of [4096, 4095, 4094, 4096, 3000, 4095])
  steps.push(await step(wide, { index: 2345, count }, steps.at(-1)?.state));

test('a rank of thousands replays a few windows for each change', () => {
  for (const [changes, { orders }] of steps.entries())
    assert.ok(orders >= 1 && orders <= 1 + 3 * changes, `${orders} orders after ${changes} changes`);
});

test('it gets the rows that replaying every rank gave', () => {
  const ids = steps.map(({ ids }) => ids).join();
  assert.is(createHash('sha256').update(ids).digest('hex').slice(0, 16), STORED.afterChanges);
});

test('one rank that takes over from thousands replays each only when it gets there', async () => {
  const { orders } = await step(wide, undefined, steps[0].state);
  assert.ok(orders < 20, `${orders} orders before the first batch`);
});

test('a hundred changes in one epoch still give every row once', async () => {
  const source = sourceOf(3, 500);
  const seen = [];
  let resume: unknown;
  for (const change of range(100)) {
    const count = 1 + (change % 2);
    const loaders = range(count).map((index) =>
      encoder.batches(source, { ...ORDERING, batchSize: 2, shard: { index, count }, resume }),
    );
    for (const loader of loaders) {
      for await (const batch of loader) {
        seen.push(...denseOf(batch, 'id'));
        break;
      }
    }
    resume = loaders[0].state();
  }
  const rest = await passesOver(encoder, source, { ...ORDERING, ranks: 3, resume });
  assert.equal(ascending([...seen, ...rest.flatMap(({ ids }) => ids)]), range(1500));
});

test.run();
