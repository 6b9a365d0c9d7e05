import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { rewriteManifest, savedFolder } from '../support/fitted-parts.ts';
import { assertRefused } from '../support/refusals.ts';
import { arrowOf } from '../support/sampling-specs.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const BAD = { code: 'BAD_DATA' };
const price = { name: 'price', kind: 'dense' };
const specOver = (source, join, more) => ({ joins: [{ source, on: 'item', ...join }], features: [price], ...more });
const itemsOf = (text) => scratchFile('items.csv', text);
const items = itemsOf('item,shop,price\n1,a,0.5\n2,a,1.5\n');

testEveryVariant('under "unmatched": "error", an unknown or missing key is a bad row', async (options) => {
  const events = scratchFile('events.csv', 'item,shop\n1,a\n9,a\n,a\n2,a\n');
  for (const [on, shown] of [
    ['item', '"9" is not in'],
    [['item', 'shop'], '("9", "a") is not in'],
  ]) {
    const encoder = await createEncoder(specOver(items, { on, unmatched: 'error' }), options);
    const place = { ...BAD, file: events, line: 3, column: 'item' };
    await assertRefused(() => collect(encoder.batches(events)), {
      ...place,
      words: [shown, 'items.csv', '"unmatched"'],
    });
    const missing = { ...BAD, row: 0, column: 'item', words: ['is missing', 'items.csv'] };
    await assertRefused(() => encoder.encodeSync({ item: null, shop: 'a' }), missing);
    const loader = encoder.batches(events, { onBadRow: 'skip' });
    assert.equal([denseOf(await collect(loader), 'price'), loader.stats.badRows], [[0.5, 1.5], 2]);
  }
});

testEveryVariant('a key that is a fraction or a list is refused', async (options) => {
  for (const on of ['item', ['shop', 'item']]) {
    const encoder = await createEncoder(specOver(items, { on }), options);
    const rows = [1, 1.5].map((item) => ({ item, shop: 'a' }));
    await assertRefused(() => encoder.encodeSync(rows), {
      ...BAD,
      row: 1,
      column: 'item',
      words: ['1.5', 'items.csv'],
    });
    await assertRefused(() => encoder.encodeSync({ item: [1], shop: 'a' }), {
      ...BAD,
      column: 'item',
      words: ['lists'],
    });
  }
});

testEveryVariant(
  "an error about a joined value names the table's file and column, and the input's row",
  async (options) => {
    const source = itemsOf('item,price\n1,2\n2,cheap\n3,0\n');
    const rows = (item) => [{ item: 1 }, { item }];
    const place = { ...BAD, row: 1, column: 'item' };
    const subject = /column "price" of .*items\.csv/;
    const plain = await createEncoder(specOver(source), options);
    await assertRefused(() => plain.encodeSync(rows(2)), { ...place, words: [subject, '"cheap"'] });
    assert.equal(denseOf(plain.encodeSync(rows(3)), 'price'), [2, 0]);
    const derived = await createEncoder(specOver(source, {}, { derive: { price: 'item + price' } }), options);
    await assertRefused(() => derived.encode(rows(2)), { ...place, words: [subject, '"cheap"'] });
    const maps = tableOf({ item: 'int32', price: 'map<utf8,int32>' }, [{ item: 1, price: new Map([['a', 1]]) }]);
    const shaped = await createEncoder(specOver(maps), options);
    await assertRefused(() => shaped.encodeSync(rows(1)), {
      ...BAD,
      column: 'item',
      words: [/"price" of .*joins\[0\]/],
    });
  },
);

test('a doubtful comma is still refused once the encoder has been saved', async () => {
  const encoder = await createEncoder(specOver(itemsOf('item,price\n1,2.5\n2,"1,5"\n')));
  for (const one of [encoder, await loadEncoder(await savedFolder(encoder))])
    await assertRefused(() => one.encodeSync({ item: 2 }), { ...BAD, words: ['"1,5"', 'items.csv'] });
});

test('conflicting rows are refused with both places, and only for the columns that are read', async () => {
  const folder = scratchFolder({
    'a.csv': 'item,price,note\n1,2,x\n7,3,x\n',
    'b.csv': 'item,price,note\n1,2.0,y\n7.0,4,x\n',
  });
  const place = { ...BAD, file: `${folder}/b.csv`, line: 3, column: 'price' };
  await assertRefused(() => createEncoder(specOver(folder)), { ...place, words: [/a\.csv line 3/, '"7.0"'] });
  const rows = [
    [1, 2],
    [1, 2],
    [1, 3],
  ].map((tags) => ({ item: 'a key of many bytes', shop: 4, price: tags }));
  const lists = tableOf({ item: 'utf8', shop: 'int8', price: 'list<int8>' }, rows);
  const words = ['row 0', '("a key of many bytes", "4")'];
  await assertRefused(() => createEncoder(specOver(lists, { on: ['item', 'shop'] })), { ...BAD, row: 2, words });
});

test('a table needs rows, its key, one key in each row, and one form for a column', async () => {
  const nested = ['int8', 'list<int8>'].map((type, item) =>
    tableOf({ item: 'int8', price: type }, [{ item, price: item === 0 ? 1 : [1] }]),
  );
  const cases = [
    [itemsOf('item,price\n'), {}, { words: ['items.csv', 'no rows'] }],
    [itemsOf('id,price\n1,2\n'), {}, { column: 'item', words: ['items.csv', '"rename"'] }],
    [items, { keep: ['year'] }, { column: 'year' }],
    [itemsOf('item,price\n1,2\n,3\n'), {}, { line: 3, column: 'item', words: ['missing'] }],
    [
      itemsOf('item,shop,price\n1,1,2\n2,a,3\n'),
      { on: ['item', 'shop'], keyType: 'integer' },
      { line: 3, column: 'shop' },
    ],
    [tableOf({ item: 'list<int8>' }, [{ item: [1] }]), {}, { column: 'item', words: ['lists'] }],
    [nested, {}, { column: 'price', words: ['nested'] }],
    [
      scratchFolder({ 'a.csv': 'item;price\n1;0,5\n', 'b.csv': 'item;price\n2;1.5\n3;x\n' }),
      {},
      { words: ['input.decimal'] },
    ],
  ];
  for (const [source, join, expected] of cases)
    await assertRefused(() => createEncoder(specOver(source, join)), { ...BAD, ...expected });
});

test('a fit refuses a table that matches none of its keys', async () => {
  const events = arrowOf({ item: ['01', '02'] });
  const words = ["none of the input's keys", '"keyType"'];
  await assertRefused(() => fit(specOver(items), events), { ...BAD, file: items, column: 'item', words });
  assert.is((await fit(specOver(items, { keyType: 'integer' }), events)).inspect().features[0].nullRate, 0);
  assert.is((await fit(specOver(items), arrowOf({ item: [8], price: [1] }))).inspect().rows, 1);
});

test('a key cannot come from its own join or a later one, so there are no cycles', async () => {
  const shops = arrowOf({ shop: ['a'], item: [2] });
  const later = await createEncoder({
    joins: [
      { source: items, on: 'item' },
      { source: shops, on: 'shop' },
    ],
    features: [price],
  });
  await assertRefused(() => collect(later.batches(arrowOf({ shop: ['a'] }))), {
    code: 'BAD_SPEC',
    words: ['joins[0].on', '"item"', 'joins[1]'],
  });
  const own = await createEncoder(specOver(items, {}, { derive: { item: 'price * 2' } }));
  await assertRefused(() => collect(own.batches(arrowOf({ shop: ['a'] }))), {
    code: 'BAD_SPEC',
    words: ['joins[0].on', '"price"'],
  });
  assert.equal(denseOf(own.encodeSync({ price: 1 }), 'price'), [1]);
});

test('objects must all give a joined column, or none', async () => {
  const encoder = await createEncoder(specOver(items));
  await assertRefused(() => encoder.encodeSync([{ item: 1, price: 2 }, { item: 2 }]), {
    ...BAD,
    row: 1,
    column: 'price',
  });
});

test('mistakes in a join are spec errors', async () => {
  for (const join of [{ on: undefined }, { on: [] }, { on: ['item', 'item'] }, { unmatched: 'skip' }, { source: null }])
    await assertRefused(() => createEncoder(specOver(items, join)), { code: 'BAD_SPEC', words: ['joins[0]'] });
});

test('a saved encoder that lacks its table is refused', async () => {
  for (const change of [
    (manifest) => delete manifest.joins,
    ({ spec }) => Object.assign(spec.joins[0], { on: 'shop' }),
  ]) {
    const folder = await savedFolder(await createEncoder(specOver(items)));
    rewriteManifest(folder, change);
    await assertRefused(() => loadEncoder(folder), { code: 'INCOMPATIBLE', words: ['joins[0]'] });
  }
});

test.run();
