import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatch } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { textOf } from '../support/delimited-text.ts';
import { assertRefused } from '../support/refusals.ts';
import { assertFeatures, assertProbabilities, valuesOf, warningsOf } from '../support/sampling-assertions.ts';
import * as shop from '../support/sampling-shop.ts';
import {
  arrowOf,
  clicksOn,
  EVAL,
  identity,
  negativeSpec,
  numbersFrom,
  rowsOf,
  TRAIN,
} from '../support/sampling-specs.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const { bare, catalogue, itemNames, userNames, withItem } = shop;
const twoClicks = rowsOf({ user: [1, 2], item: [10, 11], click: [1, 0] });
const threeItems = arrowOf({ item: [10, 11, 30] });
const brandedSpec = negativeSpec(
  {
    items: arrowOf({ item: [1, 2], price: [1.5, 2.5], brand: [7, 8] }),
    count: 1,
    features: ['item', 'price', 'brand'],
  },
  { features: [identity('item'), { name: 'price', kind: 'dense' }, identity('brand')] },
);
const clicks = shop.shopClicks(11);
const plain = await shop.plainEncoder();
const negativesOf = (batch) => valuesOf(batch.items, 'item').slice(batch.rows);

testEveryVariant('the fed features move to items, above the negatives', async (options) => {
  const encoder = await createEncoder(negativeSpec({ items: threeItems, count: 3 }, { labels: ['click'] }), options);
  const { rows, sparse, items, labels } = await encoder.encode(twoClicks, TRAIN);
  assert.equal([rows, sparse.keys, sparse.stride, [...sparse.values]], [2, ['user'], 2, [1, 2]]);
  assert.equal([items.rows, items.sparse.keys, items.sparse.stride], [5, ['item'], 5]);
  assert.equal([...items.sparse.values], [10, 11, 30, 30, 30]);
  assert.equal([...labels.click], [1, 0]);
});

testEveryVariant('mergeGroups pads the other features, but not the labels', async (options) => {
  const spec = negativeSpec({ items: threeItems, count: 3, mergeGroups: true }, { labels: ['click'] });
  const { rows, sparse, items, labels } = await (await createEncoder(spec, options)).encode(twoClicks, TRAIN);
  assert.equal([rows, sparse.keys, sparse.stride, items], [5, ['user', 'item'], 5, undefined]);
  assert.equal([...sparse.values], [1, 2, 10, 11, 30, 30, 30]);
  assert.equal([...sparse.lengths], [1, 1, 0, 0, 0, 1, 1, 1, 1, 1]);
  assert.equal([...labels.click], [1, 0]);
});

testEveryVariant('input rows keep their own item columns, and negatives get those of the table', async (options) => {
  for (const idType of ['int32', 'int64']) {
    const oracle = await shop.plainEncoder({ idType });
    const encoder = await createEncoder(shop.shopNegatives({}, { idType }), options);
    const batch = await encoder.encode(shop.shopTable(clicks), { ...TRAIN, keep: ['user'] });
    const itemRows = [...clicks, ...negativesOf(batch).map((item) => catalogue[item])];
    assert.is(itemRows.length, clicks.length + 9);
    assertBatch(batch, oracle.encodeSync(clicks, { features: userNames }));
    assertFeatures(batch.items, oracle.encodeSync(itemRows, { features: itemNames, mode: 'predict' }));
    assert.is(batch.kept.numRows, clicks.length);
  }
});

testEveryVariant('mergeGroups pads every shape with empty lists and zeros, never with its fill', async (options) => {
  const encoder = await createEncoder(shop.shopNegatives({ mergeGroups: true }), options);
  const batch = await encoder.encode(clicks, TRAIN);
  const negatives = valuesOf(batch, 'item').slice(clicks.length);

  const features = shop.shopFeatures.map((feature) =>
    userNames.includes(feature.name) ? { ...feature, fill: undefined } : feature,
  );
  const fills = { user_brand: 'none', user_likes: 'nothing:1', user_carts: 'empty', user_age: '50' };
  const denseFills = { user_price: '3', user_shape: '7|8|9' };
  const filled = clicks.map((row) => ({
    ...fills,
    ...denseFills,
    ...Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== null)),
  }));
  // A price of 2 is the mean, which is normalized to 0.
  const padding = negatives.map((item) => withItem({ user_price: '2' }, item));
  const oracle = await shop.plainEncoder({ features });
  assertFeatures(batch, oracle.encodeSync([...filled, ...padding], { mode: 'predict' }));
  assert.equal([batch.labels.click.length, batch.sampleWeights.importance.length], [clicks.length, clicks.length]);
});

testEveryVariant('absent item columns are joined by id, in every mode and from every form', async (options) => {
  const encoder = await createEncoder(shop.shopNegatives(), options);
  const rows = clicks.map(bare);
  const file = scratchFile('clicks.csv', textOf(Object.keys(rows[0]), rows));
  for (const mode of ['train', 'eval', 'predict', undefined]) {
    const fromFile = mode ? await collect(encoder.batches(file, { mode, shuffle: false })) : [];
    const fromMemory = [await encoder.encode(shop.shopTable(rows), { mode }), encoder.encodeSync(rows, { mode })];
    for (const batch of [...fromFile, ...fromMemory]) {
      const items = [...clicks.map(({ item }) => item), ...negativesOf(batch)].map((item) => catalogue[item]);
      assert.is(items.length - clicks.length, mode === 'train' || mode === 'eval' ? 9 : 0, `negatives in ${mode}`);
      assertBatch(batch, plain.encodeSync(clicks, { features: userNames, mode }));
      assertFeatures(batch.items, plain.encodeSync(items, { features: itemNames, mode: 'predict' }), `${mode} items`);
    }
  }
});

test('only absent columns are joined: a null stays missing, and files must agree', async () => {
  const encoder = await createEncoder(brandedSpec, { device: 'cpu' });
  const priced = scratchFile('a.csv', 'item,price\n1,9\n2,\n');
  const [{ items }] = await collect(encoder.batches(priced, { mode: 'predict' }));
  assert.equal(
    [denseOf(items, 'price'), valuesOf(items, 'brand')],
    [
      [9, 0],
      [7, 8],
    ],
  );
  const file = scratchFile('b.csv', 'item\n1\n');
  await assertRefused(() => collect(encoder.batches([priced, file])), { code: 'BAD_DATA', file, column: 'price' });
});

test("an object's features do not depend on the keys of its neighbours", async () => {
  const encoder = await createEncoder(brandedSpec, { device: 'cpu' });
  const outcome = await encoder.encode([{ item: 1 }, { item: 2, price: 9 }]).then(
    ({ items }) => `${denseOf(items, 'price')}`,
    ({ code }) => code,
  );
  assert.ok(['1.5,9', 'BAD_DATA'].includes(outcome), outcome);
});

testEveryVariant('items are found by key, also where their feature ids collide', async (options) => {
  const items = arrowOf({ item: ['a', 'a long key that fills no word', '007', '7'], price: [1, 2, 3, 4] });
  const features = [
    { name: 'item', kind: 'sparse', ids: { method: 'hash', buckets: 1 } },
    { name: 'price', kind: 'dense' },
  ];
  const spec = negativeSpec({ items, count: 2, features: ['item', 'price'] }, { features });
  const rows = rowsOf({ item: ['7', 'a long key that fills no word', 'a'] });
  const batch = await (await createEncoder(spec, options)).encode(rows, TRAIN);
  assert.equal(denseOf(batch.items, 'price'), [4, 2, 1, 3, 3]);
});

testEveryVariant('integer keys agree whatever their spelling, and past 2^53', async (options) => {
  const items = scratchFile('items.csv', 'item,price\n007,1\n9007199254740993,2\n9007199254740992,3\n7.0,1\n');
  const features = [identity('item'), { name: 'price', kind: 'dense' }];
  const spec = negativeSpec({ items, count: 1, features: ['item', 'price'] }, { features, idType: 'int64' });
  const batch = await (await createEncoder(spec, options)).encode([{ item: 7 }, { item: 2n ** 53n + 1n }], TRAIN);
  assert.equal(denseOf(batch.items, 'price'), [1, 2, 3]);
  assert.equal([...batch.items.sparse.values], [7n, 2n ** 53n + 1n, 2n ** 53n]);
});

testEveryVariant('a short batch has as many negatives, and evalCount replaces the count in eval', async (options) => {
  const items = arrowOf({ item: numbersFrom(0, 50) });
  const encoder = await createEncoder(negativeSpec({ items, count: 7, evalCount: 2 }), options);
  const source = arrowOf({ user: numbersFrom(0, 5), item: numbersFrom(0, 5) });
  for (const [mode, itemRows] of Object.entries({ train: [11, 8], eval: [6, 3], predict: [4, 1] })) {
    const batches = await collect(encoder.batches(source, { mode, batchSize: 4 }));
    assert.equal(
      batches.map((batch) => batch.items.rows),
      itemRows,
      mode,
    );
  }
});

testEveryVariant(
  "itemProbabilities are an input item's share of the weight, and a negative's chance",
  async (options) => {
    const items = arrowOf({ item: [1, 2, 3, 4, 3], weight: [1, 0, 3, 4, 3] });
    const encode = async (sampler) =>
      (await createEncoder(negativeSpec({ items, count: 2, ...sampler }), options)).encode(
        clicksOn([1, 2, 99, null, 4]),
        EVAL,
      );
    assertProbabilities(await encode({ weight: 'weight' }), [1 / 8, 1 / 8, 1 / 8, 1 / 8, 4 / 8, 1, 1]);
    assertProbabilities(await encode({}), [1 / 4, 1 / 4, 1 / 4, 1 / 4, 1 / 4, 1, 1]);
  },
);

testEveryVariant('hard negatives follow the drawn ones, by falling weight', async (options) => {
  const items = arrowOf({ item: [10, 11, 12, 30, 40, 41, 42, 43], weight: [1, 1, 1, 1, 0, 0, 0, 0] });
  const edges = arrowOf({ user: [1, 1, 1, 3], item: [40, 41, 42, 43], weight: [0.2, 0.9, 0.5, 1] });
  const spec = negativeSpec({ items, weight: 'weight', count: 2, user: 'user', hard: { edges, count: 2 } });
  const encoder = await createEncoder(spec, options);
  const rows = rowsOf({ user: [1, 2, 3], item: [10, 11, 12] });
  const batch = await encoder.encode(rows, TRAIN);
  assert.equal(valuesOf(batch.items, 'item'), [10, 11, 12, 30, 30, 41, 42, 43]);
  assert.equal(batch.hardNegativeIndices, Int32Array.of(0, 0, 0, 1, 2, 0));
  assertProbabilities(batch, [0.25, 0.25, 0.25, 1, 1, 0.25, 0.25, 0.25]);
  assert.is((await encoder.encode(rows, { mode: 'predict' })).items.rows, 3);
});

testEveryVariant(
  'hard negatives keep ties in order, count a repeated edge once and exclude nothing',
  async (options) => {
    const many = numbersFrom(0, 20).reverse();
    const edges = arrowOf({ user: ['ann', 'ann', 'ann', ...many.map(() => 'bo')], item: [5, 5, 1, ...many] });
    const sampler = { items: arrowOf({ item: many }), count: 0, user: 'user', hard: { edges, count: 12 } };
    const encoder = await createEncoder(negativeSpec(sampler, { features: [identity('item')] }), options);
    const batch = await encoder.encode(rowsOf({ user: ['ann', 'bo', 'cy', 'ann'], item: [1, 2, 3, 4] }), EVAL);
    assert.equal(negativesOf(batch), [5, 1, ...many.slice(0, 12), 5, 1]);
    const ofBo = numbersFrom(0, 12).flatMap((rank) => [1, rank]);
    assert.equal([...batch.hardNegativeIndices], [0, 0, 0, 1, ...ofBo, 3, 0, 3, 1]);
  },
);

testEveryVariant(
  'what any user of the batch has liked is never drawn, and little weight left is warned of',
  async (options) => {
    const items = arrowOf({ item: numbersFrom(0, 6), weight: [1, 1, 1, 1, 1, 95] });
    const positives = arrowOf({ user: [0, 1, 2, 1], item: [1, 2, 5, 1] });
    const spec = negativeSpec({ items, weight: 'weight', count: 3000, user: 'user', positives });
    const encoder = await createEncoder(spec, options);
    const drawn = async (rows) => [...new Set(negativesOf(await encoder.encode(rows, TRAIN)))].sort();

    assert.equal(await warningsOf(async () => assert.equal(await drawn(clicksOn([0, 0])), [3, 4, 5])), []);
    const warnings = await warningsOf(async () => assert.equal(await drawn(clicksOn([0, 0, 0])), [3, 4]));
    assert.is(warnings.length, 1);
    assert.match(warnings[0], /weight/);
  },
);

testEveryVariant('exclude "none" may draw an item of the batch', async (options) => {
  const encoder = await createEncoder(
    negativeSpec({ items: arrowOf({ item: [4] }), count: 2, exclude: 'none' }),
    options,
  );
  assert.equal(negativesOf(await encoder.encode(clicksOn([4]), TRAIN)), [4, 4]);
});

testEveryVariant('the features option encodes one tower, with the same draws', async (options) => {
  const encoder = await createEncoder(shop.shopNegatives(), options);
  const users = clicks.map((row) => shop.only(row, userNames));
  assertBatch(
    await encoder.encode(shop.shopTable(users), { features: userNames }),
    plain.encodeSync(users, { features: userNames }),
  );

  const ids = clicks.map(({ item }) => ({ item }));
  const features = ['item_price', 'item_carts'];
  const joined = ids.map(({ item }) => catalogue[item]);
  const served = await encoder.encode(shop.shopTable(ids), { features });
  assertFeatures(served.items, plain.encodeSync(joined, { features }));

  const negatives = negativesOf(await encoder.encode(clicks, TRAIN)).map((item) => catalogue[item]);
  const trained = await encoder.encode(clicks, { ...TRAIN, features, step: 0 });
  assertFeatures(trained.items, plain.encodeSync([...clicks, ...negatives], { features, mode: 'predict' }));
});

test.run();
