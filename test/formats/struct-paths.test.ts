import * as arrow from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { dataOf, recordBatchOf, tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf, idsOf, labelsOf } from '../support/batch-columns.ts';
import { ipcOf } from '../support/columnar-files.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const { Field, makeData } = arrow;

/** The children keep their values under a null, as the format allows. */
function structOf(children, present) {
  const { data } = recordBatchOf(Object.entries(children));
  const nullBitmap = present && Uint8Array.of(present.reduce((bits, is, at) => bits | (is << at), 0));
  return makeData({ type: data.type, length: data.length, children: data.children, nullBitmap });
}

function listOf(child, offsets) {
  const type = new arrow.List(new Field('item', child.type, true));
  return makeData({ type, length: offsets.length - 1, valueOffsets: Int32Array.from(offsets), child });
}

const home = structOf({ city: dataOf('dictionary<int8,utf8>', ['x', 'Rome', 'Oslo', 'Bern', null]) }, [1, 1, 0, 1, 1]);
const user = structOf(
  {
    id: dataOf('int64', [0, 7, 8, 9, null]),
    age: dataOf('float32', [0, 30, 40, 50, 60]),
    tags: dataOf('list<utf8>', [['x'], ['a', 'b'], [], ['c'], null]),
    home,
  },
  [1, 1, 1, 0, 1],
);
const steps = structOf({ id: dataOf('utf8', ['x', 'p', 'q', 'r', 'p']) }, [1, 1, 0, 1, 1]);
const NESTED = new arrow.Table(
  recordBatchOf([
    ['user', user],
    ['recent', listOf(steps, [0, 1, 4, 4, 5, 5])],
    ['event', structOf({ click: dataOf('bool', [false, true, false, true, false]) })],
  ]),
).slice(1);

const OBJECTS = [
  { user: { id: 7, age: 30, tags: ['a', 'b'], home: { city: 'Rome' } }, recent: [{ id: 'p' }, null, { id: 'r' }] },
  { user: { ID: 8, age: 40, tags: [], home: null }, recent: [] },
  { user: null, recent: [{ id: 'p' }] },
  { User: { age: 60, home: {} } },
].map((row, at) => ({ ...row, event: { click: at % 2 === 0 } }));

const SPEC = {
  labels: ['event.click'],
  features: [
    { name: 'id', column: 'user.id', kind: 'sparse' },
    { name: 'user.age', kind: 'dense', fill: -1 },
    { name: 'tags', column: 'user.tags', kind: 'sparse' },
    { name: 'city', column: 'USER.home.City', kind: 'sparse' },
    { name: 'recent', column: 'recent[].id', kind: 'sparse', sequence: {}, fill: 'gap' },
  ],
};

function assertNested(encoder, batches) {
  const keys = (name) => idsOf(batches, name).map((ids) => encoder.decode(name, ids).join());
  assert.equal(['id', 'tags', 'city', 'recent'].map(keys), [
    ['7', '8', '', ''],
    ['a,b', '', '', ''],
    ['Rome', '', '', ''],
    ['p,gap,r', 'gap', 'p', 'gap'],
  ]);
  assert.equal(denseOf(batches, 'user.age'), [30, 40, -1, 60]);
  assert.equal(labelsOf(batches, 'event.click'), [1, 0, 1, 0]);
}

testEveryVariant(
  'paths lead into structs from every source, and a null struct makes its fields null',
  async (options) => {
    const custom = { splits: () => [{ rows: 4 }], read: (_, columns) => (columns ? NESTED.select(columns) : NESTED) };
    const sources = [
      () => NESTED,
      () => NESTED.batches.values(),
      () => scratchFile('log.arrow', ipcOf(NESTED, 'file')),
      () => custom,
      () => ({ ...custom, columns: ['user', 'recent', 'event'] }),
    ];
    for (const source of sources) {
      const encoder = await fit(SPEC, source(), options);
      assertNested(encoder, await collect(encoder.batches(source())));
    }
    const encoder = await fit(SPEC, NESTED, options);
    for (const rows of [NESTED, OBJECTS]) assertNested(encoder, await encoder.encode(rows));
  },
);

const identity = (column) =>
  createEncoder({ features: [{ name: 'x', column, kind: 'sparse', ids: { method: 'identity' } }] });

test("a column of the very name comes first, and a field's name may hold a dot", async () => {
  const [one, two] = [1, 2].map((id) => dataOf('int32', [id]));
  const encoder = await identity('a.b');
  assert.equal(
    idsOf(
      encoder.encodeSync(
        recordBatchOf([
          ['a', structOf({ b: one })],
          ['a.b', two],
        ]),
      ),
      'x',
    ),
    [[2]],
  );
  assert.equal(idsOf(encoder.encodeSync({ a: { b: 1 }, 'a.b': 2 }), 'x'), [[2]]);
  const deep = await identity('a.b.c');
  assert.equal(idsOf(deep.encodeSync(recordBatchOf([['a', structOf({ 'b.c': one })]])), 'x'), [[1]]);
  assert.equal(idsOf(deep.encodeSync([{ a: { 'b.c': 1 } }, { 'a.b': { c: 2 } }]), 'x'), [[1], [2]]);
  const both = recordBatchOf([
    ['a', structOf({ 'b.c': one })],
    ['a.b', structOf({ c: two })],
  ]);
  await assertRefused(() => deep.encodeSync(both), { code: 'BAD_DATA', column: 'a.b.c', words: ['2 columns'] });
});

test('a path that leads nowhere is refused with one that would do', async () => {
  const deep = recordBatchOf([['a', listOf(structOf({ b: dataOf('list<list<int32>>', [[[1]]]) }), [0, 1])]]);
  for (const [column, rows, words] of [
    ['user.idd', NESTED, '"user.id"'],
    ['recent.id', NESTED, '"recent[].id"'],
    ['user', NESTED, '"user.id"'],
    ['recent', NESTED, '"recent[].id"'],
    ['a[].b', deep, 'too many lists'],
    ['recent.id', OBJECTS, 'Write []'],
    ['user[].id', OBJECTS, 'Leave out the []'],
  ]) {
    const encoder = await identity(column);
    await assertRefused(() => encoder.encodeSync(rows), { code: 'BAD_DATA', column, words: [words] });
  }
});

test("a sampler's table is read by paths, and joined to rows that lack them", async () => {
  const items = new arrow.Table(
    recordBatchOf([
      ['meta', structOf({ id: dataOf('int32', [1, 2, 3]) })],
      ['info', structOf({ price: dataOf('float32', [1.5, 2.5, 3.5]) }, [1, 0, 1])],
    ]),
  );
  const spec = {
    features: [
      { name: 'item', kind: 'sparse' },
      { name: 'price', column: 'info.price', kind: 'dense', fill: -1 },
    ],
    sampler: {
      type: 'negative',
      id: 'item',
      count: 1,
      features: ['item', 'price'],
      items: { source: items, rename: { 'meta.id': 'item' } },
    },
  };
  const clicks = tableOf({ item: 'int32' }, [{ item: 3 }, { item: 2 }]);
  assert.equal(denseOf((await fit(spec, clicks)).encodeSync(clicks).items, 'price'), [3.5, -1]);
});

test.run();
