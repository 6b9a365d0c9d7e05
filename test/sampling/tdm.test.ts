import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { textOf } from '../support/delimited-text.ts';
import { valuesOf } from '../support/sampling-assertions.ts';
import * as shop from '../support/sampling-shop.ts';
import { clicksOn, EVAL, numbersFrom, rowsOf, TRAIN, tdmSpec } from '../support/sampling-specs.ts';
import {
  assertDistribution,
  drawsFor,
  evenly,
  inPairs,
  pairsWithoutReplacement,
} from '../support/sampling-statistics.ts';
import { checkExpansion, FIVE_ITEM_TREE, fullTree, levelsOf, pathTo, treeTable } from '../support/sampling-trees.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const smallTree = { tree: treeTable(FIVE_ITEM_TREE), negativesPerLevel: [0, 1, 1, 1] };
const clicks = shop.shopClicks(13);
const shopExpansion = { nodes: shop.catalogue, inputs: clicks.map(({ item }) => item), counts: [0, 1, 2, 3] };

/** The raw rows that a batch of `inputs` stands for, given the nodes that it drew. */
function expandedRows(batch, inputs) {
  const items = valuesOf(batch, 'item');
  return checkExpansion(items, shopExpansion).map(({ row, block }, at) =>
    block === 'input' ? inputs[row] : { ...shop.withItem(inputs[row], items[at]), click: block === 'positive' ? 1 : 0 },
  );
}

testEveryVariant('a batch has the input rows, their ancestors, then their negatives', async (options) => {
  const encoder = await createEncoder(tdmSpec(smallTree, { labels: ['label'] }), options);
  const batch = await encoder.encode(rowsOf({ user: [1, 2], item: [10, 14], label: [1, 0] }), TRAIN);
  const items = valuesOf(batch, 'item');
  assert.equal([batch.rows, batch.items], [12, undefined]);
  assert.equal([...items.slice(0, 7), items[9]], [10, 14, 17, 21, 16, 18, 16, 17]);
  checkExpansion(items, { nodes: FIVE_ITEM_TREE, inputs: [10, 14], counts: [0, 1, 1, 1] });
  assert.equal(valuesOf(batch, 'user'), [1, 2, 1, 1, 2, 2, 1, 1, 1, 2, 2, 2]);
  assert.equal([...batch.labels.label], [1, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0]);
});

testEveryVariant('features of every shape encode as the expanded raw rows do', async (options) => {
  for (const idType of ['int32', 'int64']) {
    const oracle = await shop.plainEncoder({ idType });
    const encoder = await createEncoder(shop.shopTdm({}, { idType }), options);
    const batch = await encoder.encode(shop.shopTable(clicks, { cuts: [4], lead: 2 }), TRAIN);
    assertBatch(batch, oracle.encodeSync(expandedRows(batch, clicks)));

    const features = ['item', 'user_trend', 'item_tags'];
    const some = await encoder.encode(clicks, { ...TRAIN, features, step: 0 });
    assertBatch(some, oracle.encodeSync(expandedRows(batch, clicks), { features }));
  }
});

testEveryVariant('absent item columns are joined, also where nothing is sampled', async (options) => {
  const [oracle, encoder] = [await shop.plainEncoder(), await createEncoder(shop.shopTdm(), options)];
  const [rows, joined] = [clicks.map(shop.bare), clicks.map((row) => shop.withItem(row, row.item))];
  const [batch] = await collect(encoder.batches(scratchFile('clicks.csv', textOf(Object.keys(rows[0]), rows))));
  assertBatch(batch, oracle.encodeSync(expandedRows(batch, joined)));
  for (const mode of ['predict', undefined]) {
    assertBatch(await encoder.encode(rows, { mode }), oracle.encodeSync(joined, { mode }));
  }
});

testEveryVariant('kept columns repeat their input row, and debug spells the expanded rows', async (options) => {
  const encoder = await createEncoder(shop.shopTdm(), options);
  const extras = { ...EVAL, keep: ['user_brand', 'item'], debug: true };
  const file = scratchFile('clicks.csv', textOf(Object.keys(clicks[0]), clicks));
  const table = shop.shopTable(clicks);
  const loaded = await Promise.all([file, table].map((source) => collect(encoder.batches(source, extras))));
  for (const batch of [...loaded.flat(), await encoder.encode(table, extras), encoder.encodeSync(clicks, extras)]) {
    const inputs = checkExpansion(valuesOf(batch, 'item'), shopExpansion).map(({ row }) => clicks[row]);
    const kept = (name) => [...batch.kept.getChild(name)].map((cell) => `${cell ?? ''}`);
    for (const name of extras.keep)
      assert.equal(
        kept(name),
        inputs.map((row) => `${row[name] ?? ''}`),
      );
    const expected = (await shop.plainEncoder()).encodeSync(expandedRows(batch, clicks), { debug: true });
    assert.equal(kept('__features__'), [...expected.kept.getChild('__features__')]);
  }
});

testEveryVariant('labels keep their types, and sample weights repeat', async (options) => {
  const labels = [
    'soft',
    { name: 'small', type: 'int32' },
    { name: 'large', type: 'int64' },
    { name: 'seven', value: 7 },
  ];
  const spec = tdmSpec({ ...smallTree, negativesPerLevel: [0, 0, 0, 2] }, { labels, sampleWeights: ['soft'] });
  const batch = await (await createEncoder(spec, options)).encode(
    { user: 1, item: 12, soft: 0.25, small: -3, large: 2n ** 60n },
    TRAIN,
  );
  assert.equal(batch.labels.soft, Float32Array.of(0.25, 1, 1, 0, 0));
  assert.equal(batch.labels.small, Int32Array.of(-3, 1, 1, 0, 0));
  assert.equal(batch.labels.large, BigInt64Array.of(2n ** 60n, 1n, 1n, 0n, 0n));
  assert.equal(batch.labels.seven, Float32Array.of(7, 1, 1, 0, 0));
  assert.equal(batch.sampleWeights.soft, new Float32Array(5).fill(0.25));
});

testEveryVariant(
  'negatives are distinct until a level is used up, in trees of any shape and row order',
  async (options) => {
    const trees = [FIVE_ITEM_TREE, FIVE_ITEM_TREE.toReversed(), fullTree(2, 2), fullTree(2, 6), fullTree(5, 3)];
    for (const nodes of trees) {
      const levels = levelsOf(nodes);
      for (const negativesPerLevel of [0, 1, 4, 30]) {
        const encoder = await createEncoder(tdmSpec({ tree: treeTable(nodes), negativesPerLevel }), options);
        const batch = await encoder.encode(clicksOn(levels.at(-1)), EVAL);
        const counts = levels.map((_, level) => (level === 0 ? 0 : negativesPerLevel));
        checkExpansion(valuesOf(batch, 'item'), { nodes, inputs: levels.at(-1), counts });
      }
    }
  },
);

testEveryVariant('nodes may have text keys', async (options) => {
  const nodes = rowsOf({
    item: ['root', 'left', 'right', 'the first leaf', 'b'],
    tree_parent: [null, 'root', 'root', 'left', 'right'],
  });
  const ids = { method: 'vocabulary', values: nodes.map(({ item }) => item) };
  const tree = tableOf({ item: 'utf8', tree_parent: 'utf8' }, nodes);
  const spec = tdmSpec({ tree, negativesPerLevel: 1 }, { features: [{ name: 'item', kind: 'sparse', ids }] });
  const encoder = await createEncoder(spec, options);
  const batch = await encoder.encode({ item: 'the first leaf' }, TRAIN);
  assert.equal(encoder.decode('item', batch.sparse.values), ['the first leaf', 'left', 'right', 'b']);
});

const LEAF_WEIGHTS = {
  uniform: undefined,
  weighted: [3, 1, 2, 0, 4, 6],
  'nearly all on the path': [1e6, 1, 2, 0, 4, 6],
};

for (const [name, weights] of Object.entries(LEAF_WEIGHTS)) {
  testEveryVariant(`negatives follow the node weights, without replacement: ${name}`, async (options) => {
    const nodes = fullTree(6, 2).map((node) => ({ ...node, tree_weight: weights?.[node.item - 1] ?? 1 }));
    const tree = treeTable(nodes, weights && { tree_weight: 'float64' });
    const rows = clicksOn(Array(drawsFor(10_000)).fill(1));
    const batch = await (await createEncoder(tdmSpec({ tree, negativesPerLevel: 2 }), options)).encode(rows, TRAIN);
    const others = nodes.slice(2).map(({ item, tree_weight }) => [item, tree_weight]);
    assertDistribution(inPairs(valuesOf(batch, 'item').slice(rows.length)), pairsWithoutReplacement(others));
  });
}

testEveryVariant('the second negative is fair when the first has nearly all the weight', async (options) => {
  const nodes = fullTree(5, 2).map((node) => ({ ...node, tree_weight: node.item === 3 ? 1e12 : node.item }));
  const spec = tdmSpec({ tree: treeTable(nodes, { tree_weight: 'float64' }), negativesPerLevel: 2 });
  const rows = clicksOn(Array(drawsFor(5000)).fill(2));
  const batch = await (await createEncoder(spec, options)).encode(rows, TRAIN);
  assertDistribution(
    inPairs(valuesOf(batch, 'item').slice(rows.length)),
    [1, 4, 5].map((item) => [`3,${item}`, item]),
  );
});

testEveryVariant('nodes of weight 0 are not drawn to keep negatives distinct', async (options) => {
  const nodes = fullTree(5, 2).map((node) => ({ ...node, tree_weight: node.item % 2 }));
  const spec = tdmSpec({ tree: treeTable(nodes, { tree_weight: 'float64' }), negativesPerLevel: 4 });
  const batch = await (await createEncoder(spec, options)).encode(clicksOn([1]), TRAIN);
  assert.equal([...new Set(valuesOf(batch, 'item').slice(1))].sort(), [3, 5]);
});

testEveryVariant(
  'keepRatio keeps the same levels for all rows, and their count is rounded half to even',
  async (options) => {
    for (const [middle, keepRatio, keptCount] of [
      [3, 0.5, 2],
      [5, 0.5, 2],
      [1, 0.5, 0],
      [4, 0.7, 3],
      [3, 0, 0],
    ]) {
      const nodes = fullTree(2, middle + 2);
      const counts = numbersFrom(0, middle + 2);
      const inputs = levelsOf(nodes).at(-1).slice(-3);
      const encoder = await createEncoder(
        tdmSpec({ tree: treeTable(nodes), negativesPerLevel: counts, keepRatio }),
        options,
      );
      for (const step of [0, 1, 2]) {
        const items = valuesOf(encoder.encodeSync(clicksOn(inputs), { ...EVAL, step }), 'item');
        const ancestors = items.slice(inputs.length, inputs.length + keptCount);
        const kept = ancestors.map((item) => pathTo(nodes, item).length - 1).sort();
        assert.is(new Set(kept).size, keptCount);
        checkExpansion(items, { nodes, inputs, counts, kept });
      }
    }
  },
);

for (const [levelWeights, weights] of Object.entries({
  uniform: [1, 1, 1],
  arithmetic: [1, 2, 3],
  reciprocal: [2, 3, 6],
})) {
  test(`${levelWeights} levels are drawn by their weights, without replacement`, async () => {
    const keptAncestors = async (keepRatio) => {
      const spec = tdmSpec({ tree: treeTable(fullTree(2, 5)), negativesPerLevel: 0, keepRatio, levelWeights });
      const encoder = await createEncoder(spec, { device: 'cpu' });
      const table = tableOf({ user: 'int32', item: 'int32' }, clicksOn(Array(1500).fill(15)));
      return (await collect(encoder.batches(table, { batchSize: 1 }))).map(
        (batch) => `${valuesOf(batch, 'item').slice(1)}`,
      );
    };
    const ancestors = ['1', '3', '7'].map((item, level) => [item, weights[level]]);
    assertDistribution(await keptAncestors(0.34), ancestors);
    const ordered = new Map(pairsWithoutReplacement(ancestors));
    const unordered = [
      [1, 3],
      [1, 7],
      [3, 7],
    ].map(([a, b]) => [`${a},${b}`, ordered.get(`${a},${b}`) + ordered.get(`${b},${a}`)]);
    assertDistribution(await keptAncestors(0.67), unordered);
  });
}

testEveryVariant("a row's levels are drawn independently", async (options) => {
  const rows = clicksOn(Array(drawsFor(10_000)).fill(4));
  const encoder = await createEncoder(tdmSpec({ tree: treeTable(fullTree(3, 3)), negativesPerLevel: 1 }), options);
  const negatives = valuesOf(await encoder.encode(rows, TRAIN), 'item').slice(2 * rows.length);
  assertDistribution(
    inPairs(negatives),
    evenly([2, 3].flatMap((node) => numbersFrom(5, 8).map((leaf) => `${node},${leaf}`))),
  );
});

test.run();
