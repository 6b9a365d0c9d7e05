import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { textOf } from '../support/delimited-text.ts';
import { withBlocks } from '../support/environment.ts';
import { assertAllSampled, assertSampled, valuesOf, warningsOf } from '../support/sampling-assertions.ts';
import { JOINED_COLUMNS, SHOP_SPECS, shopClicks, shopTable, without } from '../support/sampling-shop.ts';
import { arrowOf, negativeSpec, numbersFrom, TRAIN, tdmSpec } from '../support/sampling-specs.ts';
import { checkExpansion, FIVE_ITEM_TREE, treeTable } from '../support/sampling-trees.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant, variants } from '../support/variants.ts';

const CPU = { device: 'cpu' };
/** Every other item column is joined, where there is a table. */
const clicks = shopClicks(150).map((row) => without(row, JOINED_COLUMNS));
const table = shopTable(clicks, { cuts: [1, 70], lead: 1 });
const file = scratchFile('clicks.csv', textOf(Object.keys(clicks[0]), clicks));
const shuffled = { ...TRAIN, seed: 7, epoch: 2, batchSize: 16, shuffle: { rows: 40 }, keep: ['user'] };

/** The users of a batch's input rows, which TDM repeats below them. */
const usersOf = (batch) => [...new Set(batch.kept.getChild('user'))].map(Number);
const ranksOf = (encoder, count, options) =>
  Promise.all(
    numbersFrom(0, count).map((index) => collect(encoder.batches(table, { ...options, shard: { index, count } }))),
  );

for (const [name, spec] of Object.entries(SHOP_SPECS)) {
  const encoder = await createEncoder(spec, CPU);

  test(`${name}: encode and encodeSync give the shuffled loader's batch at each step`, async () => {
    for (const mode of ['train', 'eval']) {
      const loader = encoder.batches(table, { ...shuffled, mode });
      const batches = await collect(loader);
      for (const [step, batch] of batches.entries()) {
        const rows = usersOf(batch).map((user) => clicks[user]);
        const options = { mode, seed: 7, epoch: 2, step, keep: ['user'] };
        assertSampled(await encoder.encode(shopTable(rows), options), batch, `${mode} step ${step}`);
        assertSampled(encoder.encodeSync(rows, options), batch, `${mode} step ${step}`);
        assert.ok(Math.max(batch.rows, batch.items?.rows ?? 0) <= loader.maxRows, `maxRows is ${loader.maxRows}`);
      }
      assert.equal([loader.stats.rows, loader.stats.batches], [150, 10]);
    }
  });

  test(`${name}: the same bytes on every variant, at any thread count and block size`, async () => {
    const options = { ...TRAIN, seed: 3, batchSize: 40, shuffle: false };
    const expected = await collect(encoder.batches(table, options));
    for (const variant of variants) {
      for (const [source, threads, blocks] of [
        [table, 1, { rows: 33 }],
        [file, 4, { bytes: 5001 }],
      ]) {
        const load = async (device) =>
          collect((await createEncoder(spec, { ...device, threads })).batches(source, options));
        assertAllSampled(
          await withBlocks(blocks, () => variant.run(load)),
          expected,
          `${variant.name} on ${threads} threads`,
        );
      }
    }
  });

  test(`${name}: a resumed rank gives exactly its remaining batches, and other ranks every unread row`, async () => {
    const whole = await ranksOf(encoder, 2, shuffled);
    const loader = encoder.batches(table, { ...shuffled, shard: { index: 1, count: 2 } });
    for await (const _ of loader) if (loader.stats.batches === 2) break;
    const resumed = { ...shuffled, resume: loader.state() };
    for (const [rank, batches] of (await ranksOf(encoder, 2, resumed)).entries())
      assertAllSampled(batches, whole[rank].slice(2));

    const rest = await ranksOf(encoder, 3, resumed);
    const users = [...whole.flatMap((batches) => batches.slice(0, 2)), ...rest.flat()].flatMap(usersOf);
    assert.equal(
      users.sort((a, b) => a - b),
      numbersFrom(0, 150),
    );
    assertAllSampled((await ranksOf(encoder, 3, resumed)).flat(), rest.flat());
  });

  testEveryVariant(`${name}: a rank's empty last batch has the same keys`, async (options) => {
    const loader = (await createEncoder(spec, options)).batches(shopTable(clicks.slice(0, 3)), {
      mode: 'eval',
      batchSize: 1,
      shard: { index: 1, count: 2 },
    });
    const [full, empty] = await collect(loader);
    const shapeOf = (batch) => [
      Object.keys(batch),
      batch.sparse.keys,
      batch.items?.sparse.keys,
      Object.keys(batch.sequences),
    ];
    assert.equal(shapeOf(empty), shapeOf(full));
    for (const labels of Object.values(empty.labels)) assert.is(labels.length, 0);
    assert.is(empty.sparse.offsets.at(-1), empty.sparse.values.length);
  });
}

test('no two ranks, steps or epochs share their negatives, also after a resume with other ranks', async () => {
  const encoder = await createEncoder(
    negativeSpec({ items: arrowOf({ item: numbersFrom(100, 1000) }), count: 8 }),
    CPU,
  );
  const loader = encoder.batches(table, { ...shuffled, shard: { index: 0, count: 2 } });
  for await (const _ of loader) if (loader.stats.batches === 2) break;
  const before = (await ranksOf(encoder, 2, shuffled)).flatMap((batches) => batches.slice(0, 2));
  const after = await ranksOf(encoder, 3, { ...shuffled, resume: loader.state() });
  const nextEpoch = await ranksOf(encoder, 2, { ...shuffled, epoch: 3 });
  const drawn = [...before, ...after.flat(), ...nextEpoch.flat()].map(
    (batch) => `${valuesOf(batch.items, 'item').slice(-8)}`,
  );
  assert.is(new Set(drawn).size, drawn.length);
});

test('the seed of a resumed state steers the draws, also without shuffling', async () => {
  const encoder = await createEncoder(SHOP_SPECS.negatives, CPU);
  for (const shuffle of [true, false]) {
    const options = { ...TRAIN, batchSize: 50, shuffle };
    const whole = await collect(encoder.batches(table, { ...options, seed: 5, epoch: 4 }));
    const loader = encoder.batches(table, { ...options, seed: 5, epoch: 4 });
    for await (const _ of loader) break;
    assertAllSampled(await collect(encoder.batches(table, { ...options, resume: loader.state() })), whole.slice(1));
  }
});

test('a custom source that does not state its columns is joined, and may lack edge labels', async () => {
  const source = { splits: () => [{ rows: table.numRows }], read: () => [table] };
  for (const spec of [SHOP_SPECS.negatives, SHOP_SPECS.edges]) {
    const encoder = await createEncoder(spec, CPU);
    assertAllSampled(await collect(encoder.batches(source)), await collect(encoder.batches(table)));
  }
});

test('dropRemainder counts input rows', async () => {
  const loader = (await createEncoder(SHOP_SPECS.TDM, CPU)).batches(table, { batchSize: 70, dropRemainder: true });
  await collect(loader);
  assert.equal([loader.stats.batches, loader.stats.rows, loader.stats.droppedRows], [2, 140, 10]);
});

testEveryVariant('skipped rows are not expanded', async (options) => {
  const encoder = await createEncoder(tdmSpec({ tree: treeTable(FIVE_ITEM_TREE), negativesPerLevel: 1 }), options);
  const source = scratchFile('clicks.csv', 'user,item\n1,10\n2,99\n3,\n4,16\nx,11\n6,14\n7,12\n');
  const loader = encoder.batches(source, { batchSize: 2, onBadRow: 'skip', keep: ['user'] });
  await warningsOf(async () => {
    const batches = await collect(loader);
    assert.equal(batches.map(usersOf), [[1, 6], [7]]);
    for (const [step, inputs] of [[10, 14], [12]].entries()) {
      checkExpansion(valuesOf(batches[step], 'item'), { nodes: FIVE_ITEM_TREE, inputs, counts: [0, 1, 1, 1] });
    }
  });
  assert.equal([loader.stats.rows, loader.stats.badRows], [3, 4]);
});

test('maxRows is the most rows that a batch or its items can have', async () => {
  const maxRows = async (name, mode) =>
    (await createEncoder(SHOP_SPECS[name], CPU)).batches(table, { mode, batchSize: 10 }).maxRows;
  assert.is(await maxRows('negatives', 'train'), 10 + 9 + 10 * 2);
  assert.is(await maxRows('negatives', 'eval'), 10 + 4 + 10 * 2);
  assert.is(await maxRows('merged negatives', 'eval'), 10 + 9);
  assert.is(await maxRows('TDM', 'train'), 10 * (1 + 1 + 2 + 3));
  assert.is(await maxRows('sequences', 'eval'), 10 * (1 + 2));
  for (const name of Object.keys(SHOP_SPECS)) assert.is(await maxRows(name, 'predict'), 10, name);
});

test('release empties the sampled arrays, and a reused buffer shows nothing of the last batch', async () => {
  for (const [name, spec] of Object.entries(SHOP_SPECS)) {
    const encoder = await createEncoder(spec, CPU);
    const options = { ...TRAIN, batchSize: 8, prefetch: 1 };
    const expected = await collect(encoder.batches(table, options));
    for await (const batch of encoder.batches(table, options)) {
      assertSampled(batch, expected.shift(), name);
      batch.release();
      const arrays = [batch.items?.sparse.values, batch.itemProbabilities, batch.targetsPerRow, batch.negativeEdges];
      for (const array of arrays.filter(Boolean)) assert.is(array.length, 0);
    }
  }
});

test.run();
