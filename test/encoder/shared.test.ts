import fc from 'fast-check';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { denseOf } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { range } from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused } from '../support/refusals.ts';
import { assertSampled, warningsOf } from '../support/sampling-assertions.ts';
import { only, SHOP_SPECS, shopClicks, userNames, without } from '../support/sampling-shop.ts';
import { testEveryVariant } from '../support/variants.ts';

const hashed = (name, more) => ({ name, kind: 'sparse', ids: { method: 'hash', buckets: 1000 }, ...more });
const dense = (name, more) => ({ name, kind: 'dense', ...more });
const merged = (rows, shared) => rows.map((row) => ({ ...row, ...shared }));
const keptOf = ({ kept }) => [kept.schema.names, kept.toArray().map(String)];

testEveryVariant('any columns can be shared, beside objects or Arrow rows, with the same bytes', (options) => {
  const cases = fc.tuple(
    featureScenarios({ printable: false }),
    fc.array(fc.boolean(), { minLength: 9 }),
    fc.constantFrom(1, 3, undefined),
  );
  return checkProperty(60, cases, ([{ spec, types, training, holdout }, picks, blockRows]) =>
    withBlocks({ rows: blockRows }, async () => {
      const encoder = await fit(spec, tableOf(types, training), options);
      const names = Object.keys(types).filter((_, at) => picks[at]);
      const shared = only(holdout[0], names);
      const own = holdout.map((row, at) => ({ ...without(row, names), at }));
      const expected = encoder.encodeSync(merged(own, shared));
      const table = tableOf({ ...without(types, names), at: 'int32' }, own, { cuts: [1, 2, 9] });
      for (const rows of [own, table]) {
        assertBatch(encoder.encodeSync(rows, { shared }), expected);
        assertBatch(await encoder.encode(rows, { shared }), expected);
      }
    }),
  );
});

const MIXING = {
  derive: {
    seen: 'contains(history, item)',
    seen_tags: `contains(split(likes, '|'), split(tags, '|'))`,
    affinity: 'lookup(taste, item) ?? 0',
    gaps: '(now - times) / 60',
    scaled: 'times * price',
    own_scaled: 'sizes * age + 1',
    mean_gap: 'mean(times + 1) - price',
    place: `age > 30 ? user.city : tags`,
    hour: `hour(now, 'Europe/Berlin')`,
    fixed: `length(split('a|b', '|')) + 1`,
    chance: 'random() * age',
  },
  features: [
    ...['seen', 'affinity', 'mean_gap', 'hour', 'fixed', 'chance', 'age'].map((name) => dense(name, { fill: 0 })),
    ...['gaps', 'scaled', 'own_scaled'].map((name) => dense(name, { sequence: {} })),
    ...['seen_tags', 'place', 'user.city'].map((name) => hashed(name)),
    hashed('history', { sequence: { maxLength: 2 } }),
    hashed('ranks', { sequence: { alignedWith: 'history', maxLength: 2 } }),
    hashed('pair', { columns: ['likes', 'tags', 'user.city'], separator: '|' }),
  ],
};

testEveryVariant('expressions, crosses and aligned sequences mix shared columns with own ones', async (options) => {
  const encoder = await createEncoder(MIXING, options);
  const users = [
    {
      history: [3, 5, 8],
      times: [100, 200, 400],
      likes: 'a|c',
      taste: { 3: 0.5, 4: 2 },
      age: 41,
      now: 1_700_000_000,
      user: { city: 'Oslo' },
    },
    { history: [4], times: [7], likes: 'b', taste: { 1: 1 }, age: 20, now: 0, user: { city: 'Rome' } },
    { history: [], times: [], likes: null, taste: null, age: null, now: null, user: null },
  ];
  for (const shared of users) {
    for (const count of [0, 1, 2, 9]) {
      const rows = range(count).map((item) => ({
        item,
        price: item / 2,
        tags: ['a|b', 'c', null][item % 3],
        sizes: range(item % 4),
        ranks: shared.history.map((seen) => seen + item),
      }));
      const expected = encoder.encodeSync(merged(rows, shared));
      assertBatch(encoder.encodeSync(rows, { shared }), expected);
      assertBatch(await withBlocks({ rows: 4 }, () => encoder.encode(rows, { shared })), expected);
    }
  }
});

testEveryVariant('joins follow from shared keys, own keys and both', async (options) => {
  const users = [
    { user: 1, city: 'Oslo', history: [2, 3], age: 30 },
    { user: 2, city: null, history: null, age: null },
  ];
  const items = range(4).map((item) => ({ item, price: item + 1, tags: ['a', 'b'].slice(item % 3) }));
  const pairs = range(3).map((item) => ({ city: 'Oslo', item, stock: 10 + item }));
  const spec = {
    joins: [
      { source: tableOf({ user: 'int32', city: 'utf8', history: 'list<int32>', age: 'int32' }, users), on: 'user' },
      { source: tableOf({ item: 'int32', price: 'int32', tags: 'list<utf8>' }, items), on: 'item' },
      { source: tableOf({ city: 'utf8', item: 'int32', stock: 'int32' }, pairs), on: ['city', 'item'] },
    ],
    derive: { seen: 'contains(history, item)', scaled: 'history * price', per_year: 'price / age' },
    features: [
      ...['age', 'stock', 'seen', 'per_year'].map((name) => dense(name, { fill: -1 })),
      dense('scaled', { sequence: {} }),
      hashed('history', { sequence: {} }),
      hashed('pair', { columns: ['history', 'tags', 'city'] }),
    ],
  };
  const encoder = await createEncoder(spec, options);
  const rows = range(6).map((item) => ({ item }));
  for (const shared of [{ user: 1 }, { user: 2 }, { user: 3 }, { user: 1, age: 5, price: 7 }]) {
    const expected = encoder.encodeSync(merged(rows, shared));
    assertBatch(encoder.encodeSync(rows, { shared }), expected);
    assertBatch(await encoder.encode(rows, { shared }), expected);
  }
  assert.equal(denseOf(encoder.encodeSync(rows, { shared: { user: 1 } }), 'stock'), [10, 11, 12, -1, -1, -1]);
});

testEveryVariant("a statistic of a shared key leaves out each row's own fold", async (options) => {
  const statistic = { method: 'target', label: 'y' };
  const features = [
    dense('rate', { column: 'user', statistic }),
    dense('pair', { columns: ['user', 'item'], statistic }),
  ];
  const clicks = range(200).map((at) => ({ user: at % 3, item: at % 7, y: Number(at % 11 < 4) }));
  const encoder = await fit(
    { labels: ['y'], features },
    tableOf({ user: 'int32', item: 'int32', y: 'int32' }, clicks),
    options,
  );
  const [rows, shared] = [range(20).map((item) => ({ item, y: 0 })), { user: 1 }];
  await warningsOf(() => {
    for (const mode of ['train', 'predict'])
      assertBatch(encoder.encodeSync(rows, { mode, shared }), encoder.encodeSync(merged(rows, shared), { mode }));
  });
});

testEveryVariant('samplers and masks draw the same, and keep the same', async (options) => {
  const clicks = shopClicks(12);
  const names = [...userNames, 'rel', 'lhs'];
  const shared = only(clicks[3], names);
  const rows = clicks.map((row) => without(row, names));
  for (const [name, spec] of Object.entries(SHOP_SPECS)) {
    const encoder = await createEncoder(spec, options);
    const call = { mode: 'train', step: 2, keep: ['user', 'item'] };
    const [found, expected] = [
      encoder.encodeSync(rows, { ...call, shared }),
      encoder.encodeSync(merged(rows, shared), call),
    ];
    assertSampled(found, expected, name);
    assert.equal(keptOf(found), keptOf(expected), name);
  }
});

const SHOP = {
  labels: ['y'],
  derive: { ratio: 'budget / price' },
  features: [dense('age'), dense('ratio'), hashed('user'), hashed('item')],
};
const encoder = await createEncoder(SHOP, { device: 'cpu' });
const candidates = [1, 2, 3].map((item) => ({ item, price: item }));
const user = { user: 'ann', age: 30, budget: 6 };

test('shared values can be kept, and can be labels', async () => {
  const table = tableOf({ item: 'float64', price: 'float64' }, candidates, { cuts: [1] });
  const shared = { ...user, y: 1 };
  for (const rows of [candidates, table]) {
    for (const keep of ['all', ['user', 'item', 'age']]) {
      const [found, expected] = [
        await encoder.encode(rows, { shared, keep, debug: true }),
        encoder.encodeSync(merged(candidates, shared), { keep, debug: true }),
      ];
      assert.equal(keptOf(found), keptOf(expected));
      assert.equal([...found.labels.y], [1, 1, 1]);
    }
  }
});

test('a name that is given both ways is refused', async () => {
  const table = tableOf({ item: 'int32', price: 'int32', AGE: 'int32' }, merged(candidates, { AGE: 3 }));
  for (const rows of [[...candidates, { item: 4, price: 1, age: null }], table])
    await assertRefused(() => encoder.encodeSync(rows, { shared: user }), {
      code: 'BAD_OPTION',
      column: 'age',
      words: ['both'],
    });
  assert.is(
    encoder.encodeSync(merged(candidates, { age: undefined }), { shared: { ...user, item: undefined } }).rows,
    3,
  );
  for (const shared of [[user], table, 'ann'])
    await assertRefused(() => encoder.encodeSync(candidates, { shared }), {
      code: 'BAD_OPTION',
      words: ['options.shared'],
    });
});

testEveryVariant(
  'an error says that its value is a shared one, and names a row only where that matters',
  async (options) => {
    const own = await createEncoder(SHOP, options);
    for (const encode of [own.encode, own.encodeSync]) {
      for (const [change, message] of [
        [{ age: 'old' }, /^column age: "old" is not a number\..* This is a shared value\.$/],
        [{ user: 1.5 }, /^column user: 1\.5 is not an integer.* This is a shared value\.$/],
      ])
        await assertRefused(() => encode(candidates, { shared: { ...user, ...change } }), {
          code: 'BAD_DATA',
          words: [message],
        });
      const rows = [...candidates, { item: 4, price: 'free' }];
      await assertRefused(() => encode(rows, { shared: user }), {
        code: 'BAD_DATA',
        row: 3,
        column: 'price',
        words: [/^(?!.*shared)/],
      });
    }
  },
);

test.run();
