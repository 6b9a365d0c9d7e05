// The figures of a profile, against plain counting.
import { join } from 'node:path';
import fc from 'fast-check';
import { createEncoder, fit, loadEncoder, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { clickTable as storedTable, TRAINING } from '../compatibility/stored/clicks.ts';
import { VERSIONS } from '../compatibility/stored/versions.ts';
import { tableOf } from '../support/arrow-tables.ts';
import { clickRows, clickSpec, clickTable, clickText, seededRandom } from '../support/click-log.ts';
import { withEnvironment } from '../support/environment.ts';
import { assertSameEncoder, fitParts, MIB, savedFolder, vocabulary } from '../support/fitted-parts.ts';
import { assertClose, byName, csv, profileOf } from '../support/profiles.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const SMALL_BLOCKS = { SERRATE_TEST_BLOCK_BYTES: '4096', SERRATE_TEST_BLOCK_ROWS: '100' };
const X = { features: [{ name: 'x', kind: 'dense' }] };
const numbers = (values) =>
  tableOf(
    { x: 'float64' },
    values.map((x) => ({ x })),
  );
const repeated = (counts) => Object.entries(counts).flatMap(([key, count]) => Array(count).fill(key));

function countsOf(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].map(([key, count]) => ({ key, count }));
}

testEveryVariant('rates and unknown keys are those of plain counting', async (options) => {
  const [before, after] = [clickRows(2000), clickRows(1500, 1)];
  const encoder = await fit(clickSpec, clickTable(before), options);
  const cells = {
    user: ({ user }) => [user],
    url: ({ url }) => [url],
    tags: ({ tags }) => tags?.split('|') ?? [null],
  };
  for (const source of [clickTable(after), scratchFile('after.csv', clickText(after))]) {
    const profile = await withEnvironment(SMALL_BLOCKS, () => encoder.profile(source, { top: 5 }));
    assert.equal([profile.rows, profile.badRows, profile.fitRows], [1500, 0, 2000]);
    for (const [name, cellsOf] of Object.entries(cells)) {
      const [fill, minCount] = name === 'user' ? [[''], 2] : [[], 1];
      const keysOf = (rows) => rows.flatMap(cellsOf).flatMap((key) => key ?? fill);
      const nullRateOf = (rows) => rows.flatMap(cellsOf).filter((key) => !key).length / rows.flatMap(cellsOf).length;
      const known = new Set(countsOf(keysOf(before)).flatMap(({ key, count }) => (count < minCount ? [] : key)));
      const unknownOf = (rows) => keysOf(rows).filter((key) => !known.has(key));
      const unknown = countsOf(unknownOf(after)).sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1));
      const own = byName(profile)[name];
      assert.equal(
        [own.nullRate, own.fit.nullRate, own.unknownRate, own.fit.unknownRate],
        [
          ...[after, before].map(nullRateOf),
          ...[after, before].map((rows) => unknownOf(rows).length / keysOf(rows).length),
        ],
      );
      assert.equal([own.distinctUnknownKeys, own.unknownKeys], [unknown.length, unknown.slice(0, 5)]);
      for (const { keys, share } of own.coverage) {
        const first = new Set(
          encoder.decode(
            name,
            Array.from({ length: keys }, (_, at) => 2 + at),
          ),
        );
        assertClose(share, keysOf(after).filter((key) => first.has(key)).length / keysOf(after).length);
      }
      assert.is(own.coverage.at(-1).keys, known.size);
    }
  }
});

const anyNumbers = fc.array(
  fc.oneof(
    fc.integer({ min: -5, max: 300 }),
    fc.double({ min: 1e-6, max: 1e6, noNaN: true }),
    fc.double({ min: -1e6, max: -1e-6, noNaN: true }),
    fc.constant(null),
  ),
  { minLength: 1, maxLength: 400, size: 'max' },
);

testEveryVariant("a histogram's bars hold the numbers between their edges", (options) =>
  checkProperty(25, fc.tuple(anyNumbers, anyNumbers), async ([before, after]) => {
    const { x } = byName(await (await fit(X, numbers(before), options)).profile(numbers(after)));
    assert.ok(x.histogram.length <= 34);
    for (const [side, all] of [
      ['share', after],
      ['fitShare', before],
    ]) {
      const values = all.filter((value) => value !== null);
      let passed = 0;
      for (const bar of values.length > 0 ? x.histogram : []) {
        const below = values.filter((value) => value < bar.from).length;
        assert.ok(
          Math.round(passed) >= below && Math.round(passed) <= values.filter((value) => value <= bar.from).length,
        );
        passed += bar[side] * values.length;
        assert.ok(Math.round(passed) <= values.filter((value) => value <= bar.to).length);
      }
      assertClose(passed, values.length);
    }
  }),
);

test('what a fit keeps is the same for any threads, blocks, instruction set, shards or extension', async () => {
  const random = seededRandom(3);
  const rows = Array.from({ length: 3000 }, (_, row) => [
    // Each share of the rows needs fewer bits dropped than all do.
    1.7e9 + row ** 2,
    row === 2900 ? 'inf' : row === 5 ? 1e-300 : (random() - 0.5) * 10 ** (row / 200),
    row % 7 === 0 ? '' : Math.floor(random() * row),
  ]);
  const file = (own) => csv('time,wild,id', ...own.map(String));
  const spec = {
    features: [
      { name: 'time', kind: 'dense', normalize: { method: 'zscore', mean: 1.7e9, std: 1 } },
      { name: 'wild', kind: 'dense', clip: { min: -1, max: 1 } },
      { name: 'id', kind: 'sparse', ids: { method: 'identity' } },
      { name: 'hashed', column: 'id', kind: 'sparse', ids: { method: 'hash', buckets: 1000 } },
    ],
  };
  const [source, extension] = [file(rows), file(rows.slice(1000))];
  const whole = await fit(spec, source, { threads: 1 });
  await withEnvironment({ ...SMALL_BLOCKS, SERRATE_SIMD: 'off' }, async () => {
    await assertSameEncoder(await fit(spec, source, { threads: 4 }), whole);
    await assertSameEncoder(await fit(spec, file(rows.toReversed())), whole);
    await assertSameEncoder(await merge((await fitParts(spec, source, 5)).paths), whole);
    await assertSameEncoder(await fit(spec, extension, { extend: await fit(spec, file(rows.slice(0, 1000))) }), whole);
  });
  const profile = await (await loadEncoder(await savedFolder(whole))).profile(source);
  assert.equal(
    profile.features.map(({ drift }) => drift),
    [0, 0, 0, 0],
  );
});

test('drift is the share of the values that moved, and ranks the features', async () => {
  const names = ['steady', 'swapped', 'emptied', 'filled', 'renamed'];
  const before = repeated({ 'a,a,a,a,a': 60, 'b,b,b,b,b': 40 });
  const after = repeated({ 'a,b,a,a,c': 30, 'a,b,,,c': 10, 'a,a,,,c': 20, 'b,a,b,b,c': 20, 'b,b,b,,b': 20 });
  const features = names.map((name) => ({ name, kind: 'sparse', ...(name === 'filled' && { fill: 'a' }) }));
  const encoder = await fit({ features }, csv(String(names), ...before));
  const profile = await encoder.profile(csv(String(names), ...after));
  assert.equal(
    profile.features.map(({ name, drift }) => [name, Number(drift.toFixed(9))]),
    [
      ['renamed', 0.8],
      ['filled', 0.5],
      ['emptied', 0.3],
      ['swapped', 0.2],
      ['steady', 0],
    ],
  );
  assert.equal(byName(profile).swapped.commonKeys, [
    { key: 'a', share: 0.4, fitShare: 0.6 },
    { key: 'b', share: 0.6, fitShare: 0.4 },
  ]);
});

test('a shift shows, in numbers far from 0 and beside a sentinel, and noise hardly does', async () => {
  const random = seededRandom(1);
  const days = (first) =>
    Array.from({ length: 20_000 }, (_, row) => (row % 100 === 0 ? -1 : 1.7e9 + 86_400 * (first + 10 * random())));
  const spec = { features: [{ ...X.features[0], normalize: { method: 'zscore' } }] };
  const encoder = await fit(spec, numbers(days(0)));
  const [same, later] = [await encoder.profile(numbers(days(0))), await encoder.profile(numbers(days(3)))];
  assert.ok(same.features[0].drift < 0.03);
  const [{ drift, quartiles, fit: before }] = later.features;
  assertClose(drift, 0.3, 0.02);
  assertClose((quartiles[1] - before.quartiles[1]) / 86_400, 3, 0.2);
});

test('sequences, crosses, and hashed, bucketed and identity ids', async () => {
  const features = [
    { name: 'steps', kind: 'sparse', sequence: { maxLength: 2 } },
    { name: 'pair', kind: 'sparse', columns: ['a', 'n'] },
    { name: 'hashed', column: 'a', kind: 'sparse', ids: { method: 'hash', buckets: 2 ** 20 } },
    { name: 'bucket', column: 'n', kind: 'sparse', ids: { method: 'buckets', quantiles: 2 } },
    { name: 'id', column: 'n', kind: 'sparse', ids: { method: 'identity', size: 3 } },
    { name: 'wide', kind: 'dense', width: 2, separator: '|' },
  ];
  const head = 'steps,a,n,wide';
  const before = csv(head, 'p;q,x,1,1|2', 'q;p,y,2,1|2', 'p;q,x,1,1|2', 'q;p,y,2,1|2');
  const after = csv(head, 'cut;p;new,x,1,1|2', ',x,2,1|5', 'p,x,7,', 'q;p,x,7,1|2');
  const { steps, pair, hashed, bucket, id, wide } = await profileOf({ features }, before, after);
  assert.equal([steps.values, steps.nullRate, steps.unknownKeys], [5, 1 / 6, [{ key: 'new', count: 1 }]]);
  assert.equal(pair.unknownKeys, [
    { key: '1:x1:7', count: 2 },
    { key: '1:x1:2', count: 1 },
  ]);
  assert.equal([hashed.drift, hashed.unknownRate], [0.5, undefined]);
  assert.equal([bucket.drift, bucket.quartiles, bucket.fit.quartiles], [0.5, [1, 2, 7], [1, 1, 2]]);
  assert.equal(
    [id.drift, id.unknownRate, id.unknownKeys, id.refuses],
    [0.5, 0.5, [{ key: '7', count: 2 }], ['unknown']],
  );
  assert.equal([wide.values, wide.nullRate, wide.drift], [6, 0.25, 0.375]);
});

test('what encoding would refuse as missing or unknown is reported, and other bad rows stop or are skipped', async () => {
  const features = [
    vocabulary('k', { unknown: 'error' }),
    { name: 'x', kind: 'dense', fill: 'error', normalize: { method: 'log', offset: 0 } },
    { name: 'b', column: 'x', kind: 'sparse', fill: 'error', ids: { method: 'buckets', boundaries: [1] } },
  ];
  const encoder = await fit({ features, labels: ['y'] }, csv('k,x,y', 'a,1,1', 'b,2,0'));
  const { k, x, b } = byName(await encoder.profile(csv('k,x', 'a,1', 'new,', 'new,2', 'b,1')));
  assert.equal([k.unknownRate, k.refuses, k.unknownKeys], [0.5, ['unknown'], [{ key: 'new', count: 2 }]]);
  for (const own of [x, b]) assert.equal([own.nullRate, own.refuses], [0.25, ['missing']]);

  const bad = csv('k,x', 'a,1', 'new,-4', 'b,2');
  await assertRefused(() => encoder.profile(bad), { code: 'BAD_DATA', file: bad, line: 3, column: 'x' });
  const skipped = await encoder.profile(bad, { onBadRow: 'skip' });
  assert.equal([skipped.rows, skipped.badRows, byName(skipped).k.unknownRate], [2, 1, 0]);
  await assertRefused(() => encoder.profile(csv('k,x')), { code: 'BAD_DATA', words: ['no rows'] });
  await assertRefused(() => encoder.profile(bad, { top: -1 }), { code: 'BAD_OPTION', words: ['top'] });
});

test('given and shared vocabularies, a key with the unknown id, and a fill that is unknown', async () => {
  const features = [
    vocabulary('given', { values: { a: 0, b: 1 }, unknown: { id: 0 } }, { column: 'k' }),
    vocabulary('spread', { unknown: { buckets: 1000 } }, { column: 'k', fill: 'none' }),
    vocabulary('k'),
    vocabulary('other', { shareWith: 'k' }),
  ];
  const before = csv('k,other', 'a,c', 'a,c', 'b,c', 'c,d');
  const same = await profileOf({ features }, before, before);
  assert.equal(
    Object.values(same).map(({ drift }) => drift),
    [0, 0, 0, 0],
  );
  const { given, spread, k, other } = await profileOf({ features }, before, csv('k,other', 'a,c', 'z,c', 'z,c', ',c'));
  assert.equal([given.unknownRate, given.fit.unknownRate], [2 / 3, 0.25]);
  assert.equal(spread.unknownKeys, [
    { key: 'z', count: 2 },
    { key: 'none', count: 1 },
  ]);
  assert.equal(spread.commonKeys[0], { key: 'a', share: 0.25, fitShare: 0.5 });
  assert.equal([k.unknownRate, other.unknownRate, other.sharedVocabulary], [2 / 3, 0, 'k']);
});

test('derived and joined columns, and rows that a strict join does not match', async () => {
  const spec = {
    joins: [{ source: csv('id,color', '1,red', '2,blue'), on: 'id', unmatched: 'error' }],
    derive: { twice: '2 * id' },
    features: [{ name: 'twice', kind: 'dense' }, vocabulary('color')],
  };
  const { twice, color, 'joins[0]': join } = await profileOf(spec, csv('id', 1, 1), csv('id', 1, 2, 2, 3));
  assert.equal([twice.drift, twice.quartiles], [0.75, [2, 4, 4]]);
  assert.equal([color.nullRate, color.unknownKeys], [0.25, [{ key: 'blue', count: 2 }]]);
  assert.equal(join, { name: 'joins[0]', kind: 'join', values: 4, unknownRate: 0.25, refuses: ['unknown'] });
});

test("a statistic's rates are those of its keys, and its numbers are put beside those of training", async () => {
  const features = [
    { name: 'seen', column: 'k', kind: 'dense', statistic: { method: 'count' } },
    { name: 'rate', column: 'k', kind: 'dense', statistic: { method: 'target', label: 'y', smoothing: 0 } },
  ];
  const before = csv('k,y', ...repeated({ 'a,1': 60, 'b,0': 30, ',0': 10 }));
  const encoder = await loadEncoder(await savedFolder(await fit({ features, labels: ['y'] }, before)));
  const same = byName(await encoder.profile(before));
  assert.equal([same.seen.drift, same.rate.drift, same.rate.nullRate], [0, 0, 0.1]);
  const { seen, rate } = byName(await encoder.profile(csv('k', 'a', 'new', 'new', 'b')));
  assert.equal(
    [seen.quartiles, seen.fit.quartiles],
    [
      [0, 0, 30],
      [30, 60, 60],
    ],
  );
  assert.equal([rate.quartiles, rate.unknownRate, rate.unknownKeys], [[0, 0.6, 0.6], 0.5, [{ key: 'new', count: 2 }]]);
  assertClose(seen.drift, 0.4);
});

test('a target statistic of a few keys shows no drift on the rows of the fit', async () => {
  const source = csv('k,y', ...Array.from({ length: 600 }, (_, row) => `${row % 2},${Number(row % 7 < 3)}`));
  const features = [{ name: 'rate', column: 'k', kind: 'dense', statistic: { method: 'target', label: 'y' } }];
  const encoder = await fit({ features, labels: ['y'] }, source);
  assert.is(byName(await encoder.profile(source)).rate.drift, 0);
});

test('where chooses the rows, by a column that no feature reads', async () => {
  const source = csv('k,day', 'a,1', 'b,1', 'a,2', 'c,2', 'c,2');
  const encoder = await fit({ features: [vocabulary('k')] }, source, { where: 'day < 2' });
  const { rows, filteredRows, features } = await encoder.profile(source, { where: 'day >= 2' });
  assert.equal([rows, filteredRows, features[0].unknownKeys], [3, 2, [{ key: 'c', count: 2 }]]);
  await assertRefused(() => encoder.profile(source, { where: 'day > 2' }), { code: 'BAD_DATA', words: ['where'] });
});

test('unknown keys beyond the limit on memory are counted exactly', async () => {
  const keys = Array.from({ length: 120_000 }, (_, row) => (row % 40_000 === 7 ? 'a key seen three times' : `k${row}`));
  const encoder = await fit({ features: [vocabulary('k')] }, csv('k', 'a'));
  const source = scratchFile('keys.csv', `k\n${keys.join('\n')}\n`);
  const { k } = byName(await encoder.profile(source, { memoryLimit: MIB, top: 2 }));
  assert.equal(k.unknownKeys, [
    { key: 'a key seen three times', count: 3 },
    { key: 'k0', count: 1 },
  ]);
  assert.is(k.distinctUnknownKeys, 119_998);
});

test('an encoder that saw no data has no drift, and is ranked by unknown keys', async () => {
  const encoder = await createEncoder({ features: [...X.features, vocabulary('k', { values: ['a'] })] });
  const { fitRows, features } = await encoder.profile(csv('x,k', '1,a', '2,b'));
  assert.is(fitRows, 0);
  assert.equal(
    features.map(({ name, drift, fit, unknownRate }) => [name, drift, fit, unknownRate]),
    [
      ['k', undefined, undefined, 0.5],
      ['x', undefined, undefined, undefined],
    ],
  );
});

for (const [at, { name, folder }] of VERSIONS.entries()) {
  test(`${name}'s encoder is profiled with what it has`, async () => {
    const { features } = await (await loadEncoder(join(folder, 'encoder'))).profile(storedTable(TRAINING));
    for (const { name, drift, nullRate, fit } of features)
      assert.equal([name, drift, nullRate], [name, 0, fit.nullRate]);
    const hasFit = ({ histogram }) => histogram[0].fitShare !== undefined;
    assert.equal([...new Set(features.filter(({ histogram }) => histogram).map(hasFit))], [at >= 2]);
    assert.ok(features.some(({ coverage }) => coverage?.[0].fitShare > 0));
  });
}

test('a profile can be aborted, and outlasts closing', async () => {
  const table = clickTable(clickRows(500));
  const encoder = await fit(clickSpec, table);
  const reason = new Error('enough');
  assert.is(await encoder.profile(table, { signal: AbortSignal.abort(reason) }).catch((error) => error), reason);
  const pending = encoder.profile(table);
  encoder.close();
  assert.is((await pending).rows, 500);
  await assertRefused(() => encoder.profile(table), { code: 'BAD_OPTION', words: ['closed'] });
});

test.run();
