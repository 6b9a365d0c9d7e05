import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { denseOf } from '../support/batch-columns.ts';
import { CPU, rewriteManifest, savedFolder, sha256Of } from '../support/fitted-parts.ts';
import { assertRefused } from '../support/refusals.ts';
import { assertProbabilities, assertSampled, valuesOf, warningsOf } from '../support/sampling-assertions.ts';
import { SHOP_SPECS, shopClicks } from '../support/sampling-shop.ts';
import { arrowOf, identity, negativeSpec, numbersFrom, rowsOf, TRAIN, tdmSpec } from '../support/sampling-specs.ts';
import { FIVE_ITEM_TREE, treeTable } from '../support/sampling-trees.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const fitted = (name, ids) => ({ name, kind: 'sparse', ids: { method: 'vocabulary', ...ids } });
const keysOf = (encoder, name) => encoder.decode(name, numbersFrom(2, encoder.tableSizes[name] - 2));
const items = arrowOf({ item: ['a', 'b', 'c', 'd', 'a'], brand: ['x', 'y', 'y', 'z', 'x'], price: [1, 2, 3, 10, 1] });
const itemSpec = (features, sampler) =>
  negativeSpec({ items, count: 4, features: features.map(({ name }) => name), ...sampler }, { features });

const reloaded = async (encoder, options) => loadEncoder(await savedFolder(encoder), options);

test('every key of the table gets an id whatever minCount says, but maxSize holds', async () => {
  const source = arrowOf({ item: ['c', 'c', 'c', 'b', 'rare', 'common', 'common', 'common', 'common'] });
  const keys = async (ids) => keysOf(await fit(itemSpec([fitted('item', ids)]), source, CPU), 'item');
  assert.equal(await keys({ minCount: 3 }), ['common', 'c', 'b', 'a', 'd']);
  assert.equal(await keys({ minCount: 3, maxSize: 3 }), ['common', 'c', 'b']);
});

test("a tree's inner nodes get ids", async () => {
  const spec = tdmSpec(
    { tree: treeTable(FIVE_ITEM_TREE), negativesPerLevel: 1 },
    { features: [fitted('item', { minCount: 5 })] },
  );
  const encoder = await fit(spec, arrowOf({ item: [12] }), CPU);
  assert.equal(keysOf(encoder, 'item').map(Number).sort(), numbersFrom(10, 12));
  assert.equal(encoder.decode('item', encoder.encodeSync({ item: 12 }, TRAIN).sparse.values).slice(0, 4), [
    '12',
    '16',
    '19',
    '17',
  ]);
});

test('a feature is measured on the input that has it, and otherwise on the table, each item once', async () => {
  const price = { name: 'price', kind: 'dense', fill: 'mean', normalize: { method: 'minmax' } };
  const spec = itemSpec([identity('user'), fitted('brand', { minCount: 9 }), price], { features: ['brand', 'price'] });
  const statisticsOf = (encoder) => ({ ...encoder.inspect().features.find(({ name }) => name === 'price').fitted });
  const input = { user: [1, 2, 3], item: ['d', 'd', 'a'] };

  const joined = await fit(spec, arrowOf(input), CPU);
  assert.equal([statisticsOf(joined), keysOf(joined, 'brand')], [{ fill: 4, min: 1, max: 10 }, ['y', 'x', 'z']]);
  assert.is(joined.inspect().rows, 3);

  const own = await fit(spec, arrowOf({ ...input, brand: ['z', 'z', 'x'], price: [4, 5, 6] }), CPU);
  assert.equal([statisticsOf(own), keysOf(own, 'brand')], [{ fill: 5, min: 4, max: 6 }, ['z', 'x', 'y']]);
  assert.equal(denseOf(own.encodeSync({ user: 1, item: 'd' }).items, 'price'), [3]);
});

test('fit refuses or skips the rows whose item cannot be joined', async () => {
  const spec = itemSpec([fitted('item'), fitted('brand')]);
  const source = arrowOf({ item: ['a', 'lost', 'b'] });
  await assertRefused(() => fit(spec, source, CPU), { code: 'BAD_DATA', row: 1, column: 'item', words: ['lost'] });
  await warningsOf(async () => {
    assert.equal(keysOf(await fit(spec, source, { ...CPU, onBadRow: 'skip' }), 'item'), ['a', 'b', 'c', 'd']);
  });
});

test('a bad cell that a fit finds in a text table is placed by its line', () => {
  const file = scratchFile('items.csv', 'item,price\na,1\n\nb,free\n');
  const spec = itemSpec([fitted('item'), { name: 'price', kind: 'dense', fill: 'mean' }], { items: file });
  return assertRefused(() => fit(spec, arrowOf({ item: ['a'] }), CPU), {
    code: 'BAD_DATA',
    file,
    line: 4,
    column: 'price',
  });
});

test('extend keeps the ids, and gives ids to the keys of a new table', async () => {
  const features = [fitted('item', { minCount: 2 }), fitted('brand')];
  const before = await fit(itemSpec(features), arrowOf({ item: ['d', 'd', 'c'] }), CPU);
  const larger = arrowOf({ item: ['e', 'a', 'f'], brand: ['new', 'x', 'y'] });
  const after = await fit(itemSpec(features, { items: larger }), arrowOf({ item: ['f'] }), { ...CPU, extend: before });
  assert.equal(keysOf(after, 'item'), [...keysOf(before, 'item'), 'f', 'e']);
  assert.equal(keysOf(after, 'brand'), [...keysOf(before, 'brand'), 'new']);
  const batch = after.encodeSync(rowsOf({ item: ['a', 'f'] }), TRAIN);
  assert.equal(after.decode('brand', valuesOf(batch.items, 'brand')), ['x', 'y', 'new', 'new', 'new', 'new']);
});

testEveryVariant('a loaded encoder draws the same batches', async (options) => {
  const clicks = shopClicks(20);
  for (const [name, spec] of Object.entries(SHOP_SPECS)) {
    const encoder = await createEncoder(spec, CPU);
    const loaded = await reloaded(encoder, options);
    for (const mode of ['train', 'eval', 'predict']) {
      assertSampled(
        loaded.encodeSync(clicks, { mode, step: 3 }),
        encoder.encodeSync(clicks, { mode, step: 3 }),
        `${name} in ${mode}`,
      );
    }
  }
});

test('a saved encoder holds its table and its counts, also when saved again', async () => {
  const file = scratchFile('items.csv', 'item,brand\na,x\nb,y\nc,z\n');
  const spec = itemSpec([fitted('item'), fitted('brand')], { items: file, weight: { countPower: 1 } });
  const encoder = await fit(spec, arrowOf({ item: ['a', 'b', 'b', 'b'] }), CPU);
  rmSync(file);
  const loaded = await reloaded(await reloaded(encoder, CPU), CPU);
  const batch = loaded.encodeSync({ item: 'a' }, TRAIN);
  assertSampled(batch, encoder.encodeSync({ item: 'a' }, TRAIN));
  assertProbabilities(batch, [0.25, 1, 1, 1, 1]);
  assert.is(loaded.spec.sampler.items.source, file);
});

test('an item whose stored count is 0 is never drawn', async () => {
  const spec = negativeSpec({ items: arrowOf({ item: [1, 2, 3] }), count: 3, weight: { countPower: 1 } });
  const folder = await savedFolder(await fit(spec, arrowOf({ user: [0, 0, 0], item: [1, 2, 3] }), CPU));
  const file = join(folder, 'vocabulary-0.arrow');
  const bytes = new Uint8Array(readFileSync(file));
  // The table is a view of the bytes.
  tableFromIPC(bytes).getChild('count').set(2, 0n);
  writeFileSync(file, bytes);
  rewriteManifest(folder, ({ sampler }) => Object.assign(sampler.popularity, { sha256: sha256Of(bytes) }));
  const batch = (await loadEncoder(folder, CPU)).encodeSync({ user: 0, item: 1 }, TRAIN);
  assert.equal(valuesOf(batch.items, 'item'), [1, 2, 2, 2]);
});

test('a table given in memory shows as null, which cannot be fitted again', async () => {
  const encoder = await fit(itemSpec([fitted('item')]), arrowOf({ item: ['a'] }), CPU);
  assert.is(encoder.spec.sampler.items.source, null);
  await assertRefused(() => fit(encoder.spec, arrowOf({ item: ['a'] }), CPU), { code: 'BAD_SPEC', words: ['items'] });
});

test('createEncoder refuses countPower, which needs a fit', () =>
  assertRefused(
    () => createEncoder(negativeSpec({ items: arrowOf({ item: [1] }), count: 1, weight: { countPower: 1 } }), CPU),
    {
      code: 'BAD_SPEC',
      words: ['fit'],
    },
  ));

test.run();
