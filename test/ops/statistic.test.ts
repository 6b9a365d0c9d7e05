// The values of `statistic`, against a plain reference.
import fc from 'fast-check';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf, idsOf } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import { CPU } from '../support/fitted-parts.ts';
import { count, csvOf, folderOf, IN_ORDER, logOf, specOf, target, valuesIn } from '../support/key-statistics.ts';
import { checkProperty } from '../support/properties.ts';
import { fitStatistic } from '../support/reference/key-statistics.ts';
import { fitNumbers } from '../support/reference/numbers.ts';
import { boundariesOf } from '../support/reference/statistics.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

// The leaks' own tests look at the warnings.
process.removeAllListeners('warning');

const KEYS = ['a', 'b', 'NA', '7', '7.0', '007', '123456789012', 'a rather long key', 'another long key', 'é'];
const key = fc.constantFrom(...KEYS);
const cell = fc.option(key, { nil: null });
const list = fc.array(key, { maxLength: 3 }).map((keys) => keys.join('|') || null);
/** Eighths add up exactly, in any order. */
const eighths = fc.integer({ min: -40, max: 40 }).map((number) => number / 8);
const rows = (size) => fc.array(fc.record({ y: eighths, key: cell, other: cell, list }), size);
const COLUMNS = ['y', 'key', 'other', 'list'];

const scenarios = fc.record({
  files: fc.array(rows({ minLength: 2, maxLength: 60, size: 'max' }), { minLength: 1, maxLength: 3 }),
  later: rows({ minLength: 1, maxLength: 10 }),
  statistic: fc.oneof(
    { arbitrary: fc.constant({ method: 'count' }), weight: 1 },
    {
      arbitrary: fc.record({
        method: fc.constant('target'),
        label: fc.constant('y'),
        smoothing: fc.constantFrom(0, 0.5, 20),
        folds: fc.constantFrom(2, 5, 20),
      }),
      weight: 3,
    },
  ),
  shape: fc.constantFrom(
    { kind: 'dense', column: 'key' },
    { kind: 'dense', column: 'key', keyType: 'text' },
    { kind: 'dense', columns: ['key', 'other'] },
    { kind: 'dense', column: 'list', sequence: { delimiter: '|', maxLength: 2 } },
    { kind: 'sparse', column: 'key' },
    { kind: 'sparse', column: 'list', separator: '|' },
    { kind: 'sparse', columns: ['key', 'list'], separator: '|' },
  ),
  clip: fc.constantFrom(undefined, { min: -0.5, max: 3 }),
  normalize: fc.constantFrom(undefined, { method: 'zscore' }, { method: 'minmax' }),
  isArrow: fc.boolean(),
  blockSize: fc.constantFrom(undefined, 40),
  threads: fc.constantFrom(1, 3),
});

function valuesOf(batches, { kind, sequence }) {
  if (kind === 'sparse') return idsOf(batches, 'x').flat();
  return sequence ? batches.flatMap(({ sequences }) => [...sequences.x.values]) : denseOf(batches, 'x');
}

/** From a statistic to what the batch has. What is fitted is fitted on the values of training. */
function finisherOf(feature, trained) {
  const asRow = (x) => ({ x });
  const { clip, normalize } = feature;
  const encode = fitNumbers({ name: 'x', column: 'x', kind: 'dense', clip, normalize }, trained.map(asRow));
  const numberOf = (value) => encode(asRow(value))[0][0].value;
  if (feature.kind === 'dense') return numberOf;
  const boundaries = boundariesOf(trained.map(numberOf).map(Math.fround), feature.ids.quantiles);
  return (value) => boundaries.filter((boundary) => boundary <= Math.fround(numberOf(value))).length;
}

testEveryVariant('statistics, and the numbers fitted to them, are those of the reference', (options) =>
  checkProperty(40, scenarios, async ({ files, later, shape, isArrow, blockSize, threads, ...keys }) => {
    const ids = shape.kind === 'sparse' ? { ids: { method: 'buckets', quantiles: 4 } } : {};
    const feature = { name: 'x', ...shape, ...keys, ...ids };
    const nameOf = (at) => (!isArrow ? `part-${at}` : at === 0 ? '' : `table ${at}`);
    const training = files.flatMap((own, at) => own.map((cells, row) => ({ ...cells, file: nameOf(at), row })));
    const types = { y: 'float64', key: 'utf8', other: 'utf8', list: 'utf8' };
    const source = isArrow ? files.map((own) => tableOf(types, own, { cuts: [7] })) : folderOf(training, COLUMNS);
    const reference = fitStatistic(feature, training);
    const trained = training.flatMap((row) => reference(row, 'train'));
    if (trained.length === 0) return;
    const finish = finisherOf(feature, trained);
    const assertValues = (batches, given, mode) => {
      const expected = given.flatMap((row) => reference(row, mode)).map(finish);
      const actual = valuesOf(batches, feature);
      assert.is(actual.length, expected.length);
      const stray = actual.findIndex(
        (value, at) => !(Math.abs(value - expected[at]) <= 2e-7 * Math.abs(value) + 1e-12),
      );
      assert.is(stray, -1, `in ${mode}, ${actual[stray]} is not ${expected[stray]}`);
    };
    await withBlocks({ bytes: blockSize, rows: blockSize }, async () => {
      const encoder = await fit(specOf(feature), source, { ...options, threads });
      assertValues(await collect(encoder.batches(source, { ...IN_ORDER, batchSize: 50 })), training, 'train');
      assertValues(await collect(encoder.batches(source, { mode: 'eval' })), training, 'eval');
      assertValues([await encoder.encode(later)], later, 'predict');
      assertValues([encoder.encodeSync(later, { mode: 'eval' })], later, 'eval');
      encoder.close();
    });
  }),
);

testEveryVariant('a worked example, with a derived key and a label that is made', async (options) => {
  const source = scratchFile('log.csv', 'stars,id\n5,11\n1,12\n4,13\n5,21\n2,\n');
  const spec = {
    derive: { key: 'floor(id / 10)' },
    labels: [{ name: 'y', column: 'stars', atLeast: 4, type: 'int32' }],
    features: [target({ smoothing: 2 }), count()],
  };
  const encoder = await fit(spec, source, options);
  const batch = encoder.encodeSync([{ id: 19 }, { id: 20 }, { id: 30 }, { id: null }]);
  assert.equal(denseOf(batch, 'rate'), [(2 + 1.2) / 5, (1 + 1.2) / 3, 0.6, 0.6].map(Math.fround));
  assert.equal(denseOf(batch, 'seen'), [3, 1, 0, 0]);
  assert.equal(encoder.inspect().features, [
    { name: 'rate', kind: 'dense', nullRate: 0.2, statistic: { method: 'target', keys: 2, mean: 0.6 } },
    { name: 'seen', kind: 'dense', nullRate: 0.2, statistic: { method: 'count', keys: 2 } },
  ]);
});

testEveryVariant('keys and labels may be joined, and a request then needs only its id', async (options) => {
  const log = logOf('log', 200, (row) => row % 23).map((row) => ({ ...row, shelf: row.key % 4, y: row.key % 3 }));
  const joins = [{ source: scratchFile('items.csv', csvOf(log.slice(0, 23), ['key', 'shelf', 'y'])), on: 'key' }];
  const feature = target({}, { column: 'shelf' });
  const source = folderOf(log, ['key', 'row']);
  const encoder = await fit({ ...specOf(feature), joins }, source, options);
  const reference = fitStatistic(feature, log);
  const expected = (mode) => log.map((row) => Math.fround(reference(row, mode)[0]));
  assert.equal(await valuesIn(encoder, source, IN_ORDER), expected('train'));
  assert.equal(denseOf(encoder.encodeSync(log.map(({ key }) => ({ key }))), 'rate'), expected('eval'));
});

testEveryVariant('a mask gives what an unseen key gets, and a tree its nodes their statistics', async (options) => {
  const log = logOf('log', 50, (row) => 3 + (row % 4));
  const source = folderOf(log);
  const maskable = [target({}, { maskable: true }), count({ maskable: true })];
  const masked = await fit({ ...specOf(...maskable), mask: { probability: 1 } }, source, options);
  const { mean } = masked.inspect().features[0].statistic;
  assert.equal(await valuesIn(masked, source, IN_ORDER), Array(50).fill(Math.fround(mean)));
  assert.equal(await valuesIn(masked, source, IN_ORDER, 'seen'), Array(50).fill(0));

  const tree = scratchFile('tree.csv', 'key,tree_parent\n0,\n1,0\n2,0\n3,1\n4,1\n5,2\n6,2\n');
  const sampler = { type: 'tdm', tree, id: 'key', features: ['key', 'rate'], negativesPerLevel: 1 };
  const spec = { ...specOf({ name: 'key', kind: 'sparse', ids: { method: 'identity' } }, target()), sampler };
  const batches = await collect((await fit(spec, source, options)).batches(source, { mode: 'eval' }));
  const reference = fitStatistic(target(), log);
  assert.equal(new Set(idsOf(batches, 'key').flat()).size, 6);
  assert.equal(
    denseOf(batches, 'rate'),
    idsOf(batches, 'key').map(([key]) => Math.fround(reference({ key }, 'eval')[0])),
  );
});

testEveryVariant('typed, dictionary and listed keys are the keys of their text', async (options) => {
  const log = logOf('', 3000, (row) => (row % 11 === 0 ? null : row % 37));
  const reference = fitStatistic(target(), log);
  const expected = log.map((row) => Math.fround(reference(row, 'train')[0]));
  for (const [type, cellOf] of [
    ['int32', (id) => id],
    ['float64', (id) => id],
    ['dictionary<int32,utf8>', String],
    ['list<int32>', (id) => [id]],
  ]) {
    const cells = log.map(({ y, key }) => ({ y, key: key === null ? null : cellOf(key) }));
    const table = tableOf({ y: 'int32', key: type }, cells);
    assert.equal(await valuesIn(await fit(specOf(target()), table, options), table, IN_ORDER), expected);
  }
});

testEveryVariant('skipped rows are not counted, and move no fold', async (options) => {
  const log = logOf('log', 200, (row) => String(row % 9));
  const isBad = ({ row }) => row % 17 === 3;
  const source = folderOf(
    log.map((row) => (isBad(row) ? { ...row, ...(row.row % 2 ? { y: 'x' } : { key: 'x' }) } : row)),
  );
  const feature = target({}, { keyType: 'integer' });
  await assertRefused(() => fit(specOf(feature), source, options), { code: 'BAD_DATA', line: 5, column: 'y' });
  const encoder = await fit(specOf(feature), source, { ...options, onBadRow: 'skip' });
  const good = log.filter((row) => !isBad(row));
  const reference = fitStatistic(feature, good);
  assert.equal(
    await valuesIn(encoder, source, { ...IN_ORDER, onBadRow: 'skip' }),
    good.map((row) => Math.fround(reference(row, 'train')[0])),
  );
  await assertRefused(() => encoder.encode([{ key: 1 }, { key: 'x' }]), { code: 'BAD_DATA', row: 1, column: 'key' });
});

test('labels add up exactly, however far apart their sizes', async () => {
  const labels = [2 ** 40, 2 ** -30, -(2 ** 40), 2 ** -30];
  const table = tableOf(
    { y: 'float64', key: 'utf8' },
    labels.map((y) => ({ y, key: 'a' })),
  );
  const encoder = await fit(specOf(target({ smoothing: 0 })), table, CPU);
  assert.equal(denseOf(encoder.encodeSync({ key: 'a' }), 'rate'), [2 ** -31]);
  for (const huge of ['1e19,a\n', '9e18,a\n9e18,a\n', '9e18,a\n-9e18,b\n']) {
    const source = scratchFile('log.csv', `y,key\n${huge}`);
    await assertRefused(() => fit(specOf(target()), source, CPU), { code: 'LIMIT', words: ['"rate"', '2^63'] });
  }
});

test('a spec that cannot work is refused', async () => {
  const sparse = { kind: 'sparse', ids: { method: 'buckets', quantiles: 2 } };
  for (const [spec, ...words] of [
    [specOf(target({ label: 'yy' })), 'statistic.label', 'Did you mean "y"'],
    [{ features: [target()] }, 'Add it to "labels"'],
    [{ labels: [{ name: 'y', value: 1 }], features: [target()] }, 'constant'],
    [specOf(target({ folds: 1 })), 'folds'],
    [specOf(target({ folds: 1000 })), 'folds'],
    [specOf(count({ fill: 0 })), 'fill', 'unseen'],
    [specOf(count({ kind: 'sparse' })), '"buckets"'],
    [specOf(count({ ...sparse, weighted: true })), 'weighted'],
    [specOf(count({ columns: ['a', 'b'] })), 'not both'],
    [specOf(count({ column: undefined, columns: ['a', 'b'], width: 2 })), 'width'],
    [specOf({ name: 'x', kind: 'dense', columns: ['a', 'b'] }), 'columns', '"statistic"'],
    [specOf({ name: 'x', kind: 'dense', keyType: 'text' }), 'keyType', '"statistic"'],
    [specOf(count()), 'feature "seen" must be fitted'],
  ])
    await assertRefused(() => createEncoder(spec), { code: 'BAD_SPEC', words });
  const unlabelled = scratchFile('log.csv', 'key,other\na,b\n');
  await assertRefused(() => fit(specOf(target()), unlabelled), { code: 'BAD_DATA', column: 'y' });
});

test.run();
