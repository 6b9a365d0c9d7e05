import { makeTable } from 'apache-arrow';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect } from '../support/batch-columns.ts';
import { textOf } from '../support/delimited-text.ts';
import { scratchFile } from '../support/scratch.ts';

const ids = { method: 'identity' };
const encoder = await createEncoder({
  labels: ['click'],
  features: [
    { name: 'tags', kind: 'sparse', separator: '|', ids },
    { name: 'price', kind: 'dense' },
    { name: 'hist', kind: 'sparse', sequence: {}, ids },
    { name: 'point', kind: 'dense', width: 2, separator: '|' },
    { name: 'likes', kind: 'sparse', separator: '|', weighted: true, ids },
    { name: 'carts', kind: 'sparse', separator: '|', sequence: { delimiter: '/' }, ids },
    { name: 'path', kind: 'dense', width: 2, separator: '|', sequence: {} },
  ],
});

const rows = [
  {
    click: '1',
    tags: '7|8',
    price: '1.5',
    hist: '4;6',
    point: '0.1|2',
    likes: '9:0.5|10:2',
    carts: '1|2/3',
    path: '1|2;3|4',
  },
  { click: '0', tags: null, price: null, hist: null, point: null, likes: null, carts: null, path: null },
  { click: '0', tags: '5', price: '-3', hist: '1', point: '3|4', likes: '1:0.3', carts: '4/5|6', path: '5|6' },
];
const SPELT = [
  'tags:7,8 | price:1.5 | hist:4;6 | point:0.1,2 | likes:10:2,9:0.5 | carts:1,2/3 | path:1,2;3,4',
  'tags: | price:0 | hist: | point:0,0 | likes: | carts: | path:',
  'tags:5 | price:-3 | hist:1 | point:3,4 | likes:1:0.3 | carts:4/5,6 | path:5,6',
];
const columns = Object.keys(rows[0]);
const table = tableOf(Object.fromEntries(columns.map((name) => [name, 'utf8'])), rows, { cuts: [1] });
const spelt = (batches) => [batches].flat().flatMap(({ kept }) => [...kept.getChild('__features__')]);

test('debug spells every kind of feature, from any source', async () => {
  for (const options of [{ debug: true }, { debug: true, keep: 'all' }]) {
    for (const source of [table, scratchFile('rows.csv', textOf(columns, rows))])
      assert.equal(spelt(await collect(encoder.batches(source, { ...options, batchSize: 2 }))), SPELT);
    assert.equal(spelt(await encoder.encode(table, options)), SPELT);
    assert.equal(spelt(encoder.encodeSync(rows, options)), SPELT);
  }
});

test('debug spells only the chosen features, and replaces a kept column of its name', () => {
  const { kept } = encoder.encodeSync(
    { price: 2, __features__: 'old' },
    { debug: true, keep: 'all', features: ['price'] },
  );
  assert.equal([kept.numCols, kept.get(0).toJSON()], [2, { price: 2, __features__: 'price:2' }]);
});

test('a number has the fewest digits that give it back, as JavaScript writes them', () => {
  const shortest = (value) => {
    for (let digits = 1; ; digits++) {
      const rounded = Number(value.toPrecision(digits));
      if (Math.fround(rounded) === value) return String(rounded);
    }
  };
  const scattered = new Float32Array(Uint32Array.from({ length: 20_000 }, (_, at) => at * 0x9e3779b1).buffer);
  const powers = Array.from({ length: 280 }, (_, at) => [2 ** (at - 150), 10 ** (at - 50)]).flat();
  const halves = [2097152.25, 2097152.75, 0.5, 2.5, -0];
  const price = Float32Array.from([...scattered, ...powers, ...halves]).filter(Number.isFinite);
  const batch = encoder.encodeSync(makeTable({ price }), { debug: true, features: ['price'] });
  assert.equal(
    spelt(batch),
    Array.from(price, (value) => `price:${shortest(value)}`),
  );
});

test.run();
