import { createRequire } from 'node:module';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { buildTree, createEncoder, fit, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { arrowColumns, parquetColumns } from '../support/read-back.ts';
import { assertRefused } from '../support/refusals.ts';
import { identity } from '../support/sampling-specs.ts';
import { scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const columns = { item: Int32Array.of(1, 2, 3, 4), category: ['a', 'a', 'b', 'b'] };
const items = tableFromArrays(columns);

test('tables, trees and writers take data from another copy of apache-arrow', async () => {
  const foreign = createRequire(import.meta.url)('apache-arrow').tableFromIPC(tableToIPC(items));
  assert.is((await buildTree(foreign, { id: 'item', category: 'category' })).numRows, 7);
  const sampler = { type: 'negative', items: foreign, id: 'item', features: ['item'], count: 2, exclude: 'batch' };
  const encoder = await createEncoder({ features: [identity('item')], sampler });
  const batch = await encoder.encode([{ item: 1 }, { item: 2 }, { item: 3 }], { mode: 'train' });
  assert.equal([...batch.items.sparse.values], [1, 2, 3, 4, 4]);
  for (const [name, read] of Object.entries({ 'a.arrow': arrowColumns, 'a.parquet': parquetColumns })) {
    const path = scratchPath(name);
    const writer = await openWriter(path);
    await writer.write(foreign);
    await writer.close();
    assert.equal(read(path), { ...columns, item: [...columns.item] });
  }
});

test('the fill of a masked feature has an id, though the fit saw no missing value', async () => {
  const feature = {
    name: 'category',
    kind: 'sparse',
    fill: '[MASK]',
    maskable: true,
    ids: { method: 'vocabulary', minCount: 2 },
  };
  const encoder = await fit({ features: [feature], mask: { probability: 1 } }, items);
  const { sparse } = await encoder.encode([{ category: 'a' }], { mode: 'train' });
  assert.equal(encoder.decode('category', sparse.values), ['[MASK]']);
});

testEveryVariant('a masked history is its fill, and an aligned fill suits a row with no history', async (options) => {
  const features = [
    identity('clicks', { sequence: {} }),
    identity('kinds', { sequence: {}, fill: 9, maskable: true }),
    identity('item'),
  ];
  const sampler = {
    type: 'sequence',
    items,
    id: 'item',
    features: ['item'],
    history: 'clicks',
    aligned: ['kinds'],
    count: 0,
  };
  const kindsUnder = async (probability) => {
    const encoder = await createEncoder({ features, sampler, mask: { probability, negativeProbability: 1 } }, options);
    const { sparse, sequences } = await encoder.encode([{ clicks: '1;2;3', kinds: '5;6;7' }, {}], { mode: 'train' });
    return [[...sparse.values], [...sequences.kinds.steps]];
  };
  assert.equal(await kindsUnder(0), [
    [1, 2, 5, 6],
    [2, 0],
  ]);
  assert.equal(await kindsUnder(1), [
    [1, 2, 9, 9],
    [1, 1],
  ]);
});

test("a feature that would show TDM's negatives the input item is refused", async () => {
  const tree = await buildTree(items, { id: 'item', category: 'category' });
  const sampler = { type: 'tdm', tree, id: 'item', features: ['item'], negativesPerLevel: 1 };
  const spec = { features: [identity('item'), identity('again', { column: 'item' })], sampler };
  await assertRefused(() => createEncoder(spec), { code: 'BAD_SPEC', words: ['sampler.features', '"again"'] });
});

test.run();
