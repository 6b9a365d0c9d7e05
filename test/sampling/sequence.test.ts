import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { idsOf } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { assertFeatures, assertProbabilities, valuesOf } from '../support/sampling-assertions.ts';
import * as shop from '../support/sampling-shop.ts';
import { arrowOf, EVAL, identity, numbersFrom, rowsOf, sequenceSpec, TRAIN } from '../support/sampling-specs.ts';
import { testEveryVariant } from '../support/variants.ts';

const KEYS = [11, 12, 13, 14, 15, 21, 22, 91];
/** Only 91 can be drawn. */
const table = { items: arrowOf({ item: KEYS, weight: KEYS.map((key) => Number(key === 91)) }), weight: 'weight' };
const summaryOf = (batch) => ({
  histories: idsOf(batch, 'clicks'),
  targetsPerRow: [...batch.targetsPerRow],
  items: valuesOf(batch.items, 'item'),
});

testEveryVariant('every step but the first is a target in train, and the last in eval', async (options) => {
  const encoder = await createEncoder(sequenceSpec({ ...table, count: 2 }), options);
  const rows = rowsOf({ clicks: ['11;12;13', '21;22'] });
  const histories = [[11, 12], [21]];
  const batch = await encoder.encode(rows, TRAIN);
  assert.equal(summaryOf(batch), { histories, targetsPerRow: [2, 1], items: [12, 91, 91, 13, 91, 91, 22, 91, 91] });
  assert.equal([batch.rows, batch.sparse.keys, [...batch.sequences.clicks.steps]], [2, ['clicks'], [2, 1]]);
  assertProbabilities(batch, Array(9).fill(1));
  assert.equal(summaryOf(await encoder.encode(rows, EVAL)), {
    histories,
    targetsPerRow: [1, 1],
    items: [13, 91, 91, 22, 91, 91],
  });
});

testEveryVariant('without sampling the history is whole, and items has no rows', async (options) => {
  const encoder = await createEncoder(sequenceSpec({ ...table, count: 2 }, { maxLength: 3 }), options);
  for (const mode of ['predict', undefined]) {
    const batch = await encoder.encode(rowsOf({ clicks: ['11;12;13;14', '21;77'] }), { mode });
    assert.equal(idsOf(batch, 'clicks'), [
      [12, 13, 14],
      [21, 77],
    ]);
    assert.equal([batch.items.rows, batch.items.sparse.keys], [0, ['item']]);
  }
});

testEveryVariant('null and one-step rows give no training target, and move no other row', async (options) => {
  const encoder = await createEncoder(sequenceSpec({ ...table, count: 1 }), options);
  const lists = [null, [11, 12], [], [13], [21, 22], null];
  const texts = rowsOf({ clicks: lists.map((list) => list?.join(';') ?? null) });
  const histories = [[], [11], [], [], [21], []];
  for (const rows of [texts, tableOf({ clicks: 'list<int64>' }, rowsOf({ clicks: lists }), { lead: 2 })]) {
    assert.equal(summaryOf(await encoder.encode(rows, TRAIN)), {
      histories,
      targetsPerRow: [0, 1, 0, 0, 1, 0],
      items: [12, 91, 22, 91],
    });
    assert.equal(summaryOf(await encoder.encode(rows, EVAL)), {
      histories,
      targetsPerRow: [0, 1, 0, 1, 1, 0],
      items: [12, 91, 13, 91, 22, 91],
    });
  }
  assert.equal(summaryOf(await encoder.encode({ clicks: '11' }, TRAIN)), {
    histories: [[]],
    targetsPerRow: [0],
    items: [],
  });
});

testEveryVariant('maxLength bounds the history that is left, from either end', async (options) => {
  const rows = rowsOf({ clicks: ['11;12;13;14;15', '21;22'] });
  const encode = async (keep) =>
    summaryOf(
      await (await createEncoder(sequenceSpec({ ...table, count: 0 }, { maxLength: 2, keep }), options)).encode(
        rows,
        TRAIN,
      ),
    );
  assert.equal(await encode('last'), { histories: [[13, 14], [21]], targetsPerRow: [2, 1], items: [14, 15, 22] });
  assert.equal(await encode('first'), { histories: [[11, 12], [21]], targetsPerRow: [2, 1], items: [12, 13, 22] });
});

testEveryVariant('aligned sequences of every shape lose their last step, and others do not', async (options) => {
  const sequence = { maxLength: 2 };
  const own = [
    identity('clicks', { sequence }),
    identity('actions', { sequence }),
    identity('carts', { sequence, separator: '|' }),
    { name: 'spots', kind: 'dense', width: 2, separator: '|', sequence },
    identity('searches', { sequence }),
  ];
  const spec = {
    ...sequenceSpec({ ...table, count: 1, aligned: ['actions', 'carts', 'spots'] }),
    features: [...own, identity('item')],
  };
  const encoder = await createEncoder(spec, options);
  const rows = rowsOf({
    clicks: ['11;12;13;14', null, '21;22'],
    actions: ['1;2;3;4', null, '5;6'],
    carts: ['1;2|3;4;5|6|7', null, '8|9;1'],
    spots: ['1|2;3|4;5|6;7|8', null, '9|1;2|3'],
    searches: ['1;2;3', '4', '5;6'],
  });
  const cut = rowsOf({
    clicks: ['12;13', null, '21'],
    actions: ['2;3', null, '5'],
    carts: ['2|3;4', null, '8|9'],
    spots: ['3|4;5|6', null, '9|1'],
    searches: ['2;3', '4', '5;6'],
  });
  const oracle = await createEncoder({ features: own }, { device: 'cpu' });
  for (const mode of ['train', 'eval']) assertBatch(await encoder.encode(rows, { mode }), oracle.encodeSync(cut));
  assertBatch(await encoder.encode(rows), oracle.encodeSync(rows));

  const uneven = [rows[0], { ...rows[2], actions: '5' }];
  await assertRefused(() => encoder.encode(uneven, TRAIN), { code: 'BAD_DATA', row: 1, words: ['actions', 'step'] });
});

testEveryVariant(
  'targets and negatives get every fed feature from the table, and labels keep their rows',
  async (options) => {
    const clicks = shop.shopClicks(9);
    const oracle = await shop.plainEncoder();
    const batch = await (await createEncoder(shop.shopSequences(), options)).encode(shop.shopTable(clicks), TRAIN);
    const items = valuesOf(batch.items, 'item');
    const steps = clicks.map((row) => row.clicks.split(';').map(Number));
    const targets = steps.flatMap((own) => own.slice(1));
    const histories = steps.flatMap((own) => own.slice(1).map(() => own));
    assert.equal(
      items.filter((_, row) => row % 3 === 0),
      targets,
    );
    assert.equal(
      items.filter((item, row) => row % 3 > 0 && histories[Math.floor(row / 3)].includes(item)),
      [],
    );
    assertFeatures(
      batch.items,
      oracle.encodeSync(
        items.map((item) => shop.catalogue[item]),
        { features: shop.itemNames },
      ),
    );
    assert.equal(
      [...batch.labels.click],
      clicks.map(({ click }) => click),
    );
  },
);

testEveryVariant("countPower counts the steps, and shareWith gives the targets the history's ids", async (options) => {
  const features = [
    { name: 'clicks', kind: 'sparse', sequence: {} },
    { name: 'item', kind: 'sparse', ids: { method: 'vocabulary', shareWith: 'clicks' } },
  ];
  const spec = {
    ...sequenceSpec({ items: arrowOf({ item: ['a', 'b', 'c', 'd'] }), count: 5, weight: { countPower: 1 } }),
    features,
  };
  const encoder = await fit(spec, arrowOf({ clicks: ['a;b;a', 'c;a;b', 'a;c'] }), options);
  const batch = await encoder.encode({ clicks: 'b;a;b' }, TRAIN);
  const negatives = Array(5).fill('c');
  assert.equal(encoder.decode('clicks', batch.items.sparse.values), ['a', ...negatives, 'b', ...negatives]);
  assertProbabilities(
    batch,
    numbersFrom(0, 12).map((row) => (row === 0 ? 4 / 8 : row === 6 ? 2 / 8 : 1)),
  );
  assert.is(encoder.tableSizes.clicks, 2 + 4);
});

testEveryVariant('a step that the table lacks is a bad row', async (options) => {
  const encoder = await createEncoder(sequenceSpec({ ...table, count: 1 }), options);
  const rows = rowsOf({ clicks: ['11;12', '21;77'] });
  await assertRefused(() => encoder.encode(rows, TRAIN), { code: 'BAD_DATA', row: 1, column: 'clicks', words: ['77'] });
});

test.run();
