// Joined and derived columns beside samplers: each spec must give the batches of one whose tables have them already.
import { createEncoder, fit, loadEncoder, retrieve } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, denseOf } from '../support/batch-columns.ts';
import { savedFolder } from '../support/fitted-parts.ts';
import { assertRefused } from '../support/refusals.ts';
import { arrowOf, identity, TRAIN } from '../support/sampling-specs.ts';
import { testEveryVariant } from '../support/variants.ts';

const item = [1, 2, 3, 4, 10, 11, 12];
const price = item.map((one) => one / 2);
const maker = item.map((one) => one % 2);
const tree_parent = [10, 10, 11, 11, 12, 12, null];
const makers = arrowOf({ maker: [0, 1], country: ['fr', 'it'] });
const users = arrowOf({ user: [7, 8], age: [30, 40] });
const made = { twice: price.map((one) => one * 2), country: maker.map((one) => ['fr', 'it'][one]) };

const features = [
  identity('item'),
  { name: 'twice', kind: 'dense' },
  { name: 'country', kind: 'sparse' },
  { name: 'age', kind: 'dense' },
];
const fed = { id: 'item', features: ['item', 'twice', 'country'] };
const SAMPLERS = {
  negative: (items) => ({ type: 'negative', items, ...fed, count: 5 }),
  tdm: (tree) => ({ type: 'tdm', tree, ...fed, negativesPerLevel: 1 }),
};
const derive = { item: 'code - 100', twice: 'price * 2' };
const joins = [
  { source: makers, on: 'maker' },
  { source: users, on: 'user' },
];
const rawItems = arrowOf({ item, price, maker, tree_parent });
const events = { code: [101, 104, 102], user: [7, 8, 7] };
const plainEvents = arrowOf({ item: [1, 4, 2], age: [30, 40, 30] });

/** All that a batch holds. */
const contentsOf = (batch) =>
  JSON.stringify(batch, (_, value) => (ArrayBuffer.isView(value) ? [...value].join() : value));

async function assertSameBatches(encoder, source, expected, plainSource) {
  for (const mode of ['train', 'eval', 'predict']) {
    const [batches, plain] = [encoder.batches(source, { mode }), expected.batches(plainSource, { mode })];
    assert.equal((await collect(batches)).map(contentsOf), (await collect(plain)).map(contentsOf));
  }
}

for (const [type, samplerOver] of Object.entries(SAMPLERS)) {
  testEveryVariant(`a ${type} sampler has a derived id, and its table is joined and derived from`, async (options) => {
    const plainSpec = { features, sampler: samplerOver(arrowOf({ item, ...made, tree_parent })) };
    const expected = await fit(plainSpec, plainEvents, options);
    const fitted = await fit({ joins, derive, features, sampler: samplerOver(rawItems) }, arrowOf(events), options);
    const encoder = await loadEncoder(await savedFolder(fitted), options);
    await assertSameBatches(encoder, arrowOf(events), expected, plainEvents);
    await assertSameBatches(
      encoder,
      arrowOf({ ...events, price: [0.5, 2, 1], maker: [1, 0, 0] }),
      expected,
      plainEvents,
    );
    if (type !== 'tdm') return;
    const score = (batch) => denseOf(batch, 'twice').map((twice, row) => twice * denseOf(batch, 'age')[row]);
    const [found, plain] = await Promise.all([
      retrieve(encoder, [{ user: 8 }], { count: 2, score }),
      retrieve(expected, [{ age: 40 }], { count: 2, score }),
    ]);
    assert.equal(found, plain);
  });
}

testEveryVariant("a sampler's table may be ids alone, and its user may be joined", async (options) => {
  const rest = { user: 'age', positives: arrowOf({ age: [30, 30], item: [3, 10] }) };
  const plain = { features, sampler: { ...SAMPLERS.negative(arrowOf({ item, ...made })), ...rest } };
  const spec = {
    joins: [{ source: rawItems, on: 'item' }, ...joins],
    derive,
    features,
    sampler: { ...SAMPLERS.negative(arrowOf({ item })), ...rest },
  };
  const whole = arrowOf({ item: [1, 4, 2], age: [30, 40, 30], twice: [1, 4, 2], country: ['it', 'fr', 'fr'] });
  await assertSameBatches(
    await fit(spec, arrowOf(events), options),
    arrowOf(events),
    await fit(plain, whole, options),
    whole,
  );
});

testEveryVariant('a sequence sampler takes a joined history', async (options) => {
  const sequence = (items) => ({
    features: [...features, identity('seen', { sequence: {} })],
    sampler: { type: 'sequence', items, ...fed, history: 'seen', count: 2 },
  });
  const whole = arrowOf({ age: [30, 40], seen: ['1;2;3', '4;1'] });
  const histories = arrowOf({ user: [8, 7], seen: ['4;1', '1;2;3'] });
  const spec = {
    ...sequence(rawItems),
    derive: { twice: derive.twice },
    joins: [...joins, { source: histories, on: 'user' }],
  };
  const expected = await fit(sequence(arrowOf({ item, ...made })), whole, options);
  const source = arrowOf({ user: [7, 8] });
  await assertSameBatches(await fit(spec, source, options), source, expected, whole);
});

testEveryVariant('edges read joined and derived nodes, labels and weights', async (options) => {
  const edges = { tables: [{ name: 'node' }], relations: { lhs: 'node', rhs: 'node' }, negatives: { count: 1 } };
  const whole = arrowOf({ lhs: [7, 8], rel: ['r', 'r'], rhs: ['fr', 'it'], label: [0, 1], weight: [0.5, 2] });
  const table = arrowOf({ maker: [0, 1], rhs: ['fr', 'it'], weight: [0.5, 2] });
  const spec = {
    edges,
    joins: [{ source: table, on: 'maker' }],
    derive: { lhs: 'maker + 7', rel: "'r'", label: 'maker' },
  };
  const source = arrowOf({ maker: [0, 1] });
  await assertSameBatches(await fit(spec, source, options), source, await fit({ edges }, whole, options), whole);
});

testEveryVariant('a mask hides a derived feature, whatever its expression makes of nulls', async (options) => {
  const spec = {
    derive: { known: 'coalesce(price, 5) + 1' },
    features: [identity('item'), { name: 'known', kind: 'dense', fill: -1, maskable: true }],
    mask: { probability: 1, negativeProbability: 1 },
    sampler: { type: 'negative', items: rawItems, id: 'item', features: ['item', 'known'], count: 2 },
  };
  const encoder = await createEncoder(spec, options);
  for (const row of [{ item: 1 }, { item: 1, price: 3 }])
    assert.equal(denseOf(encoder.encodeSync(row, TRAIN).items, 'known'), [-1, -1, -1]);
});

test('a feature that depends on the item must be fed, and may not also depend on the input', async () => {
  const pairs = arrowOf({ user: [7], item: [1], liking: [1] });
  const cases = [
    [{ derive: { x: 'item % 2' } }, [], 'lacks "x"'],
    [{ derive: { x: 'log(price)' } }, [], 'lacks "x"'],
    [{ joins: [{ source: rawItems, on: 'item', rename: { maker: 'x' } }] }, [], 'lacks "x"'],
    [
      {
        joins: [
          { source: rawItems, on: 'item' },
          { source: makers, on: 'maker' },
        ],
        derive: { x: "country == 'it'" },
      },
      [],
      'lacks "x"',
    ],
    [{ derive: { x: 'user == item' } }, [], 'cannot mix'],
    [{ derive: { x: 'user + price' } }, ['x'], 'cannot mix'],
    [{ joins: [{ source: pairs, on: ['user', 'item'], rename: { liking: 'x' } }] }, [], 'cannot mix'],
    [
      { joins: [{ source: arrowOf({ shop: [5], price: [1] }), on: 'shop' }], derive: { x: '1' } },
      [],
      '"shop" is the input',
    ],
    [{ derive: { x: 'random()' } }, ['x'], 'random()'],
  ];
  const source = arrowOf({ user: [7], item: [1], shop: [5] });
  for (const samplerOver of Object.values(SAMPLERS)) {
    for (const [more, listed, word] of cases) {
      const dense = ['price', 'x'].map((name) => ({ name, kind: 'dense' }));
      const sampler = { ...samplerOver(rawItems), features: ['item', 'price', ...listed] };
      const spec = { ...more, features: [identity('user'), identity('item'), ...dense], sampler };
      await assertRefused(() => fit(spec, source), { code: 'BAD_SPEC', words: [word] });
      const train = async () => (await createEncoder(spec)).encodeSync(source, TRAIN);
      await assertRefused(train, { code: 'BAD_SPEC', words: [word] });
    }
  }
});

test.run();
