// pandas writes a column of whole numbers as 41.0 once it has a missing value. It is still the same key.
import { join } from 'node:path';
import { createEncoder, fit, fitShard, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, denseOf, idsOf } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { arrowOf } from '../support/sampling-specs.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const days = () => scratchFolder({ '1.csv': 'x,y\n41,a\n42,a\n', '2.csv': 'x,y\n41.0,a\n,a\n42.00,a\n' });

testEveryVariant('41.0 is the key 41, except under "text"', async (options) => {
  const idsUnder = async (keyType) => {
    const encoder = await fit(sparseSpec({ keyType }), days(), options);
    return idsOf(await collect(encoder.batches(days())), 'x');
  };
  assert.equal(await idsUnder(undefined), [[2], [3], [2], [], [3]]);
  assert.equal(await idsUnder('text'), [[2], [4], [3], [], [5]]);
});

testEveryVariant('other spellings stay themselves', async (options) => {
  const keys = ['007', '007.0', '7', '7.', '7.5', '7.50', '+7.0', '.0', 'v1.0', '1.2.0', '-.0', '1e3'];
  const encoder = await fit(
    sparseSpec(),
    arrowOf({ x: [...keys, '-7.0', '-0.0', '12345678901234567890123.0'] }),
    options,
  );
  const ids = Array.from({ length: encoder.tableSizes.x - 2 }, (_, at) => at + 2);
  assert.equal(encoder.decode('x', ids).sort(), [...keys, '-7', '0', '12345678901234567890123'].sort());
});

testEveryVariant('hashes, crosses, lists, fills and given keys follow the same rule', async (options) => {
  const hash = { method: 'hash', buckets: 1_000_003 };
  const features = [
    { name: 'x', kind: 'sparse', ids: hash },
    { name: 'cross', kind: 'sparse', columns: ['x', 'x'], ids: hash },
    { name: 'list', column: 'x', kind: 'sparse', separator: '|', ids: hash },
    { name: 'given', column: 'x', kind: 'sparse', fill: '41.0', ids: { method: 'vocabulary', values: ['41.0'] } },
  ];
  const batch = await (await createEncoder({ features }, options)).encode(arrowOf({ x: ['41', '41.0', null] }));
  for (const { name } of features) assert.equal(idsOf(batch, name)[1], idsOf(batch, name)[0], name);
  assert.equal(idsOf(batch, 'given'), [[2], [2], [2]]);
});

const joining = (items, more) => ({
  features: [
    { name: 'item', kind: 'sparse' },
    { name: 'price', kind: 'dense' },
  ],
  sampler: {
    type: 'negative',
    items: scratchFile('items.csv', items),
    id: 'item',
    features: ['item', 'price'],
    count: 1,
    ...more,
  },
});

testEveryVariant('an item table with 101.0 matches clicks with 101', async (options) => {
  const encoder = await fit(joining('item,price\n101.0,5\n102.0,6\n'), arrowOf({ item: ['101'] }), options);
  assert.equal(denseOf((await encoder.encode(arrowOf({ item: ['102', '101'] }))).items, 'price'), [6, 5]);
});

test('a table that matches no key of the input is an error', async () => {
  const clicks = scratchFile('clicks.csv', 'user,item,price\nann,101,5\nbob,102,6\n');
  const strange = joining('item,price\nA101,5\nA102,6\n');
  await assertRefused(() => fit(strange, clicks), { code: 'BAD_DATA', file: strange.sampler.items, column: 'item' });
  const parts = scratchFolder();
  for (const index of [0, 1])
    await fitShard(strange, clicks, { shard: { index, count: 2 }, out: join(parts, `${index}`) });
  await assertRefused(() => merge(parts), { code: 'BAD_DATA', column: 'item' });
  for (const [edges, column] of [
    ['user,item\nANN,101\n', 'user'],
    ['user,item\nann,A101\n', 'item'],
  ]) {
    const positives = scratchFile('liked.csv', edges);
    const spec = joining('item,price\n101,5\n102,6\n', { user: 'user', positives });
    await assertRefused(() => fit(spec, clicks), { code: 'BAD_DATA', file: positives, column });
  }
});

test('an encoder that keeps keys exact still does when it is extended', async () => {
  const base = await fit(sparseSpec({ keyType: 'text' }), arrowOf({ x: ['41.0'] }));
  const extended = await fit(sparseSpec(), arrowOf({ x: ['41'] }), { extend: base });
  assert.equal(idsOf(await extended.encode(arrowOf({ x: ['41.0', '41'] })), 'x'), [[2], [3]]);
});

test('so does a new feature that shares its vocabulary', async () => {
  const base = await fit(sparseSpec({ keyType: 'text' }), arrowOf({ x: ['41.0'] }));
  const features = [
    ...sparseSpec().features,
    { name: 'y', kind: 'sparse', ids: { method: 'vocabulary', shareWith: 'x' } },
  ];
  const rows = arrowOf({ x: ['41.0'], y: ['41.0'] });
  assert.equal([...(await fit({ features }, rows, { extend: base })).encodeSync(rows).sparse.values], [2, 2]);
});

testEveryVariant("a label's positive keys match 1.0 too", async (options) => {
  const labels = [{ name: 'y', column: 'x', positive: ['1', '2.0'] }];
  const encoder = await createEncoder({ labels, features: [{ name: 'x', kind: 'dense' }] }, options);
  assert.equal([...(await encoder.encode(arrowOf({ x: ['1.0', '2', '0.0'] }))).labels.y], [1, 1, 0]);
});

test.run();
