import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { denseOf, idsOf } from '../support/batch-columns.ts';
import { assertFeatures, assertSampled, valuesOf } from '../support/sampling-assertions.ts';
import * as shop from '../support/sampling-shop.ts';
import {
  arrowOf,
  clicksOn,
  identity,
  negativeSpec,
  numbersFrom,
  rowsOf,
  TRAIN,
  tdmSpec,
} from '../support/sampling-specs.ts';
import { assertDistribution, drawsFor, independentPairs, inPairs } from '../support/sampling-statistics.ts';
import { checkExpansion, fullTree, treeTable } from '../support/sampling-trees.ts';
import { testEveryVariant } from '../support/variants.ts';

const { catalogue, itemNames, userNames } = shop;
const mask = { probability: 0.5, negativeProbability: 0.5 };
const clicks = shop.shopClicks(24);
const oracle = await shop.plainEncoder();
const maskableNames = [...userNames.slice(1), ...itemNames.slice(1)];

/** Which rows were masked, by the shop's probe of one side. */
function flagsOf({ rows, dense: { keys, lengthPerKey, values } }, side) {
  const widthOf = (lengths) => lengths.reduce((sum, length) => sum + length, 0);
  const column = widthOf(lengthPerKey.slice(0, keys.indexOf(`${side}_probe`)));
  const flags = numbersFrom(0, rows).map((row) => values[row * widthOf(lengthPerKey) + column] === -1);
  assert.is(new Set(flags).size, 2, 'some rows are masked, and some are not');
  return flags;
}

const masked = (rows, flags) => rows.map((row, at) => (flags[at] ? shop.without(row, maskableNames) : row));
const encodeItems = (rows) => oracle.encodeSync(rows, { features: itemNames, mode: 'predict' });

testEveryVariant('a masked id becomes its fill, or nothing', async (options) => {
  const encode = async (fill, probabilities) => {
    const features = [identity('user'), identity('item', { maskable: true, fill })];
    const spec = negativeSpec({ items: arrowOf({ item: [10, 11, 30] }), count: 2 }, { features, mask: probabilities });
    const batch = await (await createEncoder(spec, options)).encode(clicksOn([10, 11]), TRAIN);
    assert.equal(valuesOf(batch, 'user'), [0, 1]);
    return idsOf(batch.items, 'item');
  };
  assert.equal(await encode(0, { probability: 1 }), [[0], [0], [30], [30]]);
  assert.equal(await encode(0, { negativeProbability: 1 }), [[10], [11], [0], [0]]);
  assert.equal(await encode(undefined, { probability: 1 }), [[], [], [30], [30]]);
  assert.equal(await encode(undefined, { negativeProbability: 1 }), [[10], [11], [], []]);
  assert.equal(await encode(0, {}), [[10], [11], [30], [30]]);
  assert.equal(await encode(0, undefined), [[10], [11], [30], [30]]);
});

testEveryVariant('with no sampler, flagged rows encode as if every maskable feature were missing', async (options) => {
  const encoder = await createEncoder({ ...shop.plainSpec, mask: { probability: 0.5 } }, options);
  const batch = await encoder.encode(shop.shopTable(clicks), TRAIN);
  assertBatch(batch, oracle.encodeSync(masked(clicks, flagsOf(batch, 'user'))));
});

testEveryVariant('an input row has one flag in the batch and in items, joined or not', async (options) => {
  const encoder = await createEncoder(shop.shopNegatives({}, { mask }), options);
  for (const [rows, whole] of [
    [clicks, clicks],
    [clicks.map(shop.bare), clicks.map((row) => shop.withItem(row, row.item))],
  ]) {
    const batch = await encoder.encode(rows, TRAIN);
    const [flags, itemFlags] = [flagsOf(batch, 'user'), flagsOf(batch.items, 'item')];
    assert.equal(itemFlags.slice(0, rows.length), flags);
    const negatives = valuesOf(batch.items, 'item')
      .slice(rows.length)
      .map((item) => catalogue[item]);
    assertBatch(batch, oracle.encodeSync(masked(whole, flags), { features: userNames }));
    assertFeatures(batch.items, encodeItems(masked([...whole, ...negatives], itemFlags)));
  }
});

testEveryVariant('the padding of mergeGroups is never filled', async (options) => {
  const features = [identity('user', { maskable: true, fill: 9 }), identity('item', { maskable: true, fill: 0 })];
  const sampler = { items: arrowOf({ item: [10, 30] }), count: 1, mergeGroups: true };
  const spec = negativeSpec(sampler, { features, mask: { probability: 1, negativeProbability: 1 } });
  const batch = await (await createEncoder(spec, options)).encode(clicksOn([10]), TRAIN);
  assert.equal(
    [idsOf(batch, 'user'), idsOf(batch, 'item')],
    [
      [[9], []],
      [[0], [0]],
    ],
  );
});

testEveryVariant('under TDM each expanded row has its own flag', async (options) => {
  const batch = await (await createEncoder(shop.shopTdm({}, { mask }), options)).encode(clicks, TRAIN);
  const items = valuesOf(batch, 'item');
  const origins = checkExpansion(items, {
    nodes: catalogue,
    inputs: clicks.map(({ item }) => item),
    counts: [0, 1, 2, 3],
  });
  const rows = origins.map(({ row, block }, at) =>
    block === 'input' ? clicks[row] : shop.withItem(clicks[row], items[at]),
  );
  const flags = flagsOf(batch, 'user');
  assertFeatures(batch, oracle.encodeSync(masked(rows, flags)));
  assert.ok(origins.some(({ row, block }, at) => block === 'positive' && flags[at] !== flags[row]));
});

testEveryVariant("a sequence's targets share their row's flag", async (options) => {
  const batch = await (await createEncoder(shop.shopSequences({}, { mask }), options)).encode(clicks, TRAIN);
  const [flags, itemFlags] = [flagsOf(batch, 'user'), flagsOf(batch.items, 'item')];
  assert.equal(
    itemFlags.filter((_, row) => row % 3 === 0),
    flags.flatMap((flag, row) => Array(batch.targetsPerRow[row]).fill(flag)),
  );
  const items = valuesOf(batch.items, 'item').map((item) => catalogue[item]);
  assertFeatures(batch.items, encodeItems(masked(items, itemFlags)));
});

test('masks act only in train, and change neither labels nor draws', async () => {
  const options = { device: 'cpu' };
  for (const specOf of [shop.shopNegatives, shop.shopTdm, shop.shopSequences]) {
    const [withMask, unmasked] = [
      await createEncoder(specOf({}, { mask }), options),
      await createEncoder(specOf(), options),
    ];
    for (const mode of ['eval', 'predict', undefined]) {
      assertSampled(withMask.encodeSync(clicks, { mode }), unmasked.encodeSync(clicks, { mode }));
    }
    const drawn = (batch) => [
      valuesOf(batch.items ?? batch, 'item'),
      [...batch.labels.click],
      [...batch.sampleWeights.importance],
    ];
    assert.equal(drawn(withMask.encodeSync(clicks, TRAIN)), drawn(unmasked.encodeSync(clicks, TRAIN)));
  }
});

testEveryVariant('maps, lists, crosses and fitted fills are masked like any missing value', async (options) => {
  const features = [
    { name: 'likes', kind: 'sparse', weighted: true, fill: 'b' },
    { name: 'carts', kind: 'sparse', sequence: {} },
    { name: 'spots', kind: 'dense', sequence: {}, fill: 4 },
    { name: 'price', kind: 'dense', fill: 'mean', normalize: { method: 'minmax' } },
    { name: 'band', kind: 'sparse', column: 'price', fill: 'median', ids: { method: 'buckets', quantiles: 2 } },
    { name: 'pair', kind: 'sparse', columns: ['price', 'likes'], fill: 'b', ids: { method: 'hash', buckets: 99 } },
  ].map((feature) => ({ ...feature, maskable: true }));
  const types = { likes: 'map<utf8,float32>', carts: 'list<list<int32>>', spots: 'list<float64>', price: 'int32' };
  const rows = [1, 2, 9].map((price) => ({
    likes: new Map([
      ['a', 2],
      ['b', price],
    ]),
    carts: [[1, 2], [price]],
    spots: [price, 1],
    price,
  }));
  const nulls = rows.map(() => ({ likes: null, carts: null, spots: null, price: null }));
  const encoder = await fit({ features, mask: { probability: 1 } }, tableOf(types, rows), options);
  assertBatch(await encoder.encode(tableOf(types, rows), TRAIN), await encoder.encode(tableOf(types, nulls)));
});

const probe = { name: 'price', kind: 'dense', fill: -1, maskable: true };
const chances = (probability) => [
  [-1, probability],
  [1, 1 - probability],
];
const uneven = { probability: 0.1, negativeProbability: 0.7 };

testEveryVariant('input rows and negatives are flagged independently, each with its probability', async (options) => {
  const count = drawsFor(20_000);
  const sampler = { items: arrowOf({ item: [1, 2], price: [1, 1] }), features: ['price'], count };
  const encoder = await createEncoder(negativeSpec(sampler, { features: [probe], mask: uneven }), options);
  const flags = denseOf((await encoder.encode(rowsOf({ item: Array(count).fill(1) }), TRAIN)).items, 'price');
  const [inputs, negatives] = [flags.slice(0, count), flags.slice(count)];
  assertDistribution(inPairs(inputs), independentPairs(chances(0.1)));
  assertDistribution(
    inputs.map((flag, row) => `${flag},${negatives[row]}`),
    independentPairs(chances(0.1), chances(0.7)),
  );
});

testEveryVariant(
  "TDM flags positives as it does input rows, and a negative's flag is independent of its node",
  async (options) => {
    const count = drawsFor(20_000);
    const sampler = { tree: treeTable(fullTree(2, 3)), negativesPerLevel: [0, 0, 1] };
    const encoder = await createEncoder(
      tdmSpec(sampler, { features: [identity('item'), probe], mask: uneven }),
      options,
    );
    const batch = await encoder.encode(Array(count).fill({ item: 3, price: 1 }), TRAIN);
    const [flags, items] = [denseOf(batch, 'price'), valuesOf(batch, 'item')];
    const rows = numbersFrom(0, count);
    assertDistribution(
      rows.map((row) => `${flags[row]},${flags[count + row]}`),
      independentPairs(chances(0.1)),
    );
    const negatives = rows.map((row) => `${items[2 * count + row]},${flags[2 * count + row]}`);
    assertDistribution(
      negatives,
      independentPairs(
        [
          [4, 1],
          [5, 1],
          [6, 1],
        ],
        chances(0.7),
      ),
    );
  },
);

test.run();
