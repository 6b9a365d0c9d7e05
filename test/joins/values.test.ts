import fc from 'fast-check';
import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf, idsOf, labelsOf } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import { savedFolder } from '../support/fitted-parts.ts';
import { checkProperty } from '../support/properties.ts';
import { joinReference } from '../support/reference/joins.ts';
import { fitReference } from '../support/reference.ts';
import { arrowOf, EVAL, identity, numbersFrom } from '../support/sampling-specs.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const dense = (name, more) => ({ name, kind: 'dense', fill: -1, ...more });
const sparse = (name, more) => ({ name, kind: 'sparse', ...more });
const maybe = (value) => fc.option(value, { freq: 4 });

/** Keys of each form that a table holds in its own way, with the Arrow types that can have them. */
const KEY_FORMS = [
  { keyOf: (number) => number - 2, types: ['int8', 'int32', 'float64', 'utf8', 'dictionary<int8,int16>'] },
  { keyOf: (number) => 10 ** 12 + number, types: ['int64', 'uint64', 'largeUtf8'] },
  { keyOf: (number) => `k${number}`, types: ['utf8', 'utf8View', 'dictionary<int32,utf8>'] },
  { keyOf: (number) => `${'long '.repeat(number * 9)}key ${number}`, types: ['utf8', 'binary'] },
];

const word = fc.constantFrom('a', 'bb', 'a rather long word', 'é');
const eighths = fc.integer({ min: -80, max: 80 }).map((number) => number / 8);
const key = fc.nat(11);
const cuts = fc.array(fc.nat(12), { maxLength: 2 });

const scenario = fc.constantFrom(...KEY_FORMS).chain(({ keyOf, types }) => {
  const item = key.map(keyOf);
  const maker = fc.constantFrom('x', 'y', 'z');
  const itemRow = fc.record({
    item,
    maker: maybe(maker),
    price: maybe(eighths),
    stock: maybe(fc.nat(100)),
    tags: maybe(fc.array(word, { maxLength: 3 })),
    hour: fc.constant(99),
  });
  const event = fc.record({ item: maybe(item), shop: maybe(fc.nat(2)), hour: fc.nat(23) });
  const unique = (row, selector) => fc.uniqueArray(row, { minLength: 1, maxLength: 9, selector });
  return fc.record({
    items: unique(itemRow, (row) => row.item),
    makers: unique(fc.record({ maker, country: maybe(word) }), (row) => row.maker),
    offers: unique(fc.record({ shop: fc.nat(2), item, cut: maybe(eighths) }), (row) => `${row.shop} ${row.item}`),
    events: fc.array(event, { maxLength: 40 }),
    repeats: fc.nat(3),
    types: fc.record({
      event: fc.constantFrom(...types),
      table: fc.constantFrom(...types),
      price: fc.constantFrom('float16', 'float32', 'float64'),
      stock: fc.constantFrom('uint8', 'int16', 'int32', 'int64'),
    }),
    isText: fc.boolean(),
    cuts,
    blockRows: fc.constantFrom(undefined, 3),
  });
});

function csvOf(columns, rows) {
  const lines = rows.map((row) => columns.map((column) => [row[column] ?? ''].flat().join('|')).join());
  return scratchFile('table.csv', [columns.join(), ...lines, ''].join('\n'));
}

testEveryVariant('joined rows encode as the reference encodes the rows that it joins', (options) =>
  checkProperty(30, scenario, async ({ items, makers, offers, repeats, types, isText, cuts, blockRows, ...given }) => {
    const maker = items.find((row) => row.maker !== null)?.maker;
    if (maker === undefined) items = [{ ...items[0], maker: makers[0].maker }, ...items.slice(1)];
    else if (!makers.some((row) => row.maker === maker)) makers = [...makers, { maker, country: 'a' }];
    // A fit needs a match in every table.
    const events = [...given.events, ...[...items, offers[0]].map(({ item, shop = 0 }) => ({ item, shop, hour: 1 }))];
    const sourceOf = (own, rows) => {
      const spelt = (row) => (/utf8/i.test(own.item) && row.item !== null ? { ...row, item: `${row.item}` } : row);
      return isText ? csvOf(Object.keys(own), rows) : tableOf(own, rows.map(spelt), { cuts });
    };
    const itemTypes = { item: types.table, maker: 'utf8', price: types.price, stock: types.stock, hour: 'int32' };
    const joins = [
      { on: 'item', rows: [...items, ...items.slice(0, repeats)], types: { ...itemTypes, tags: 'list<utf8>' } },
      { on: 'maker', rows: makers, types: { maker: 'dictionary<int8,utf8>', country: 'utf8' } },
      { on: ['shop', 'item'], rows: offers, types: { item: types.table, cut: 'float64', shop: 'int64' } },
    ];
    const features = [
      ...['price', 'stock', 'hour', 'cut'].map((name) => dense(name)),
      ...['item', 'maker', 'country'].map((name) => sparse(name)),
      sparse('tags', { separator: '|' }),
    ];
    const spec = { features, joins: joins.map(({ on, rows, types }) => ({ on, source: sourceOf(types, rows) })) };
    const joined = joinReference(events, joins);
    const expected = fitReference({ features }, joined);
    const source = sourceOf({ item: types.event, shop: 'int32', hour: 'int32' }, events);
    await withBlocks({ rows: blockRows, bytes: blockRows && 64 }, async () => {
      const encoder = await fit(spec, source, options);
      assertBatches(
        await collect(encoder.batches(source, { batchSize: 16 })),
        expected.batches(joined, { batchSize: 16 }),
      );
      const loaded = await loadEncoder(await savedFolder(encoder), options);
      assertBatch(loaded.encodeSync(events), expected.encode(joined));
      for (const one of [encoder, loaded]) one.close();
    });
  }),
);

const items = scratchFile('items.csv', 'item,price,kind\n1,0.5,7\n2,1.5,8\n');

testEveryVariant('a request that gives a joined column is not joined to it', async (options) => {
  const spec = { joins: [{ source: items, on: 'item' }], features: [dense('price'), dense('kind')] };
  const encoder = await createEncoder(spec, options);
  const valuesOf = async (rows) => [...(await encoder.encode(rows)).dense.values];
  assert.equal(await valuesOf([{ item: 2 }, { item: '1.0' }, { item: 3 }, {}]), [1.5, 8, 0.5, 7, -1, -1, -1, -1]);
  assert.equal(await valuesOf({ item: 2, PRICE: null }), [-1, 8]);
  assert.equal(await valuesOf({ price: 3, kind: 4 }), [3, 4]);
  assert.equal(await valuesOf([]), []);
});

testEveryVariant(
  'keys may be derived, expressions read joined columns, and so do labels and weights',
  async (options) => {
    const days = arrowOf({ day: [0, 1], holiday: [1, 0], weight: [2.5, 0.5] });
    const spec = {
      joins: [
        { source: days, on: 'day' },
        { source: items, on: 'sku', rename: { item: 'sku' } },
      ],
      derive: { day: 'floor(time / 86400)', sku: 'holiday + 1', price: 'price * count' },
      labels: ['holiday'],
      sampleWeights: ['weight'],
      features: [dense('price')],
    };
    const rows = [86399, 86400].map((time) => ({ time, count: 4 }));
    const encoder = await createEncoder(spec, options);
    for (const batch of [encoder.encodeSync(rows), await encoder.encode(rows, EVAL)]) {
      assert.equal(
        [denseOf(batch, 'price'), labelsOf(batch, 'holiday')],
        [
          [6, 2],
          [1, 0],
        ],
      );
      assert.equal([...batch.sampleWeights.weight], [2.5, 0.5]);
    }
  },
);

testEveryVariant('maps and lists of lists are joined as the input would give them', async (options) => {
  const types = { item: 'int32', scores: 'map<utf8,float32>', visits: 'list<list<int16>>', none: 'null' };
  const rows = [
    { item: 1, scores: new Map([['3', 0.5]]), visits: [[1, 2], null, [3]] },
    { item: 2, scores: null, visits: null },
    {
      item: 3,
      scores: new Map([
        ['4', 1],
        ['5', 2],
      ]),
      visits: [[], [4]],
    },
  ];
  const features = [identity('scores', { weighted: true }), identity('visits', { sequence: {} }), dense('none')];
  const spec = { features, joins: [{ source: tableOf(types, [...rows, ...rows], { cuts: [1, 2] }), on: 'item' }] };
  const encoder = await loadEncoder(await savedFolder(await createEncoder(spec, options)), options);
  const events = [3, 9, 1, 2, 3].map((item) => ({ item }));
  const whole = tableOf(types, joinReference(events, [{ on: 'item', rows }]));
  assertBatch(encoder.encodeSync(events), encoder.encodeSync(whole));
  assert.equal(idsOf(encoder.encodeSync(events), 'scores'), [[4, 5], [], [3], [], [4, 5]]);
});

test('the parts of a key do not run together, and "keyType" says which spellings are one key', async () => {
  const source = scratchFile('pairs.csv', 'a,b,price\n1,23,1\n12,3,2\n007,3,3\n');
  const pricesOf = async (keyType, ...pairs) => {
    const encoder = await createEncoder({ joins: [{ source, on: ['a', 'b'], keyType }], features: [dense('price')] });
    return denseOf(encoder.encodeSync(pairs.map(([a, b]) => ({ a, b }))), 'price');
  };
  assert.equal(await pricesOf('auto', ['12', 3], ['1.0', 23], ['7', 3], ['123', null]), [2, 1, -1, -1]);
  assert.equal(await pricesOf('text', ['1.0', 23], ['007', 3]), [-1, 3]);
  assert.equal(await pricesOf('integer', ['7', 3]), [3]);
});

test("a table's parts may have other types, or no values at all", async () => {
  const parts = [
    tableOf({ item: 'int8', price: 'int32', code: 'uint8', tags: 'null' }, [{ item: 1, price: -3, code: 7 }]),
    tableOf({ item: 'float64', price: 'float32', code: 'utf8', tags: 'list<int8>' }, [
      { item: 2, price: 0.5, code: '8', tags: [-1, 2] },
    ]),
    tableOf({ item: 'utf8', price: 'null', code: 'null', tags: 'list<int64>' }, [{ item: '3', tags: [5, 6] }]),
  ];
  const features = [dense('price'), dense('tags', { width: 2 }), identity('code')];
  const encoder = await createEncoder({ joins: [{ source: parts, on: 'item' }], features });
  const batch = encoder.encodeSync([1, 2, 3].map((item) => ({ item })));
  assert.equal([...batch.dense.values], [-3, -1, -1, 0.5, -1, 2, -1, 5, 6]);
  assert.equal(idsOf(batch, 'code'), [[7], [8], []]);
});

test('a table may be JSON Lines, a file with no header, or files with decimal marks of their own', async () => {
  const marks = scratchFolder({ 'a.csv': 'item;price\n1;0,5\n', 'b.csv': 'item;price\n2;1.5\n' });
  const tables = [
    { source: scratchFile('items.jsonl', '{"item":1,"price":0.5}\n{"item":2,"price":1.5}\n') },
    { source: scratchFile('items.dat', '1::0.5\n2::1.5\n'), input: { columns: ['item', 'price'] } },
    {
      source: scratchFile('items.txt', 'id:int64\tweight:float\tattrs:string\n1\t1\t0.5\n2\t1\t1.5\n'),
      attributes: ['price'],
    },
    { source: marks },
  ];
  const events = scratchFile('events.jsonl', '{"item":2}\n{"item":1}\n');
  for (const table of tables) {
    const encoder = await fit({ joins: [{ ...table, on: 'item' }], features: [dense('price')] }, events);
    assert.equal(denseOf(await collect(encoder.batches(events)), 'price'), [1.5, 0.5]);
  }
});

test('numbers that are parsed once lose nothing', async () => {
  const source = scratchFile('items.csv', 'item,big,code\n1,9007199254740993,007\n2,3,7\n');
  const spec = {
    joins: [{ source, on: 'item' }],
    labels: [{ name: 'big', type: 'int64' }],
    features: [
      dense('code'),
      sparse('key', { column: 'code', ids: { method: 'vocabulary', values: { '007': 5, 7: 6 } } }),
    ],
  };
  const batch = (await createEncoder(spec)).encodeSync([{ item: 1 }, { item: 2 }]);
  assert.equal(
    [labelsOf(batch, 'big'), idsOf(batch, 'key')],
    [
      [9007199254740993n, 3n],
      [[5], [6]],
    ],
  );
});

const many = numbersFrom(0, 200_000).map((row) => (row % 199_000) * 7);
const manyKeys = many.map((one) => (one % 5 === 0 ? `a long key ${one}` : one));
const manyRows = manyKeys.map((key, row) => `${key},${many[row] % 3 === 0 ? '' : many[row]},${many[row] % 65_000}`);
const largeTable = scratchFile('items.csv', ['item,code,kind', ...manyRows, ''].join('\n'));

testEveryVariant(
  'a table that many threads index gives text of many distinct values, and of fewer',
  async (options) => {
    const features = ['code', 'kind'].map((name) => identity(name, { fill: 1 }));
    const encoder = await createEncoder(
      { joins: [{ source: largeTable, on: 'item' }], features },
      { ...options, threads: 3 },
    );
    assert.is(encoder.inspect().joins[0].keys, 199_000);
    const batches = await collect(
      encoder.batches(scratchFile('events.csv', ['item', 'other', ...manyKeys, ''].join('\n'))),
    );
    const expected = { code: many.map((one) => (one % 3 === 0 ? 1 : one)), kind: many.map((one) => one % 65_000) };
    for (const [name, ids] of Object.entries(expected)) assert.ok(`${idsOf(batches, name)}` === `1,${ids}`, name);
  },
);

test.run();
