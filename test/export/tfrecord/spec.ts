import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../../support/arrow-tables.ts';
import { collect, idsOf } from '../../support/batch-columns.ts';
import { assertNoExport, tfRecords } from '../../support/exports.ts';
import { identity } from '../../support/sampling-specs.ts';
import { scratchFile } from '../../support/scratch.ts';
import { sparseSpec } from '../../support/single-feature.ts';
import { readExamples, valuesByRecord, valuesOf } from '../../support/tfrecord.ts';
import { testEveryVariant } from '../../support/variants.ts';
import { shapesColumns, shapesFile, shapesSpec } from '../../support/written-files.ts';

const shapes = (...names) => ({
  ...shapesSpec,
  features: shapesSpec.features.filter(({ name }) => names.includes(name)),
});
const words = (...keys) => columnOf('utf8', keys);

testEveryVariant('dense features, ids, labels and sample weights are prebatched', async (options) => {
  const spec = shapes('price', 'place', 'user');
  const { train, features } = await tfRecords({ train: shapesFile, spec, prebatch: 3, ...options });
  assert.equal(train.files.flatMap(readExamples), [
    {
      click: { int64: [1, 0, 1] },
      place: { float32: [1, 2, 3, 4, 5, 6] },
      price: { float32: [1.5, 0, -2] },
      share: { float32: [0.5, 1, 2] },
      user: { int64: [7, 0, 9] },
    },
  ]);
  assert.equal(
    features.map(({ name, type, shape }) => `${name} ${type} ${shape}`),
    ['click int64 3,1', 'place float32 3,2', 'price float32 3,1', 'share float32 3,1', 'user int64 3,1'],
  );
});

testEveryVariant('with prebatch 1, several values are a list', async (options) => {
  const { train } = await tfRecords({ train: shapesFile, spec: shapesSpec, prebatch: 1, ...options });
  const expected = { ...shapesColumns, carts_step_lengths: [[2, 1], [], [1]] };
  assert.equal(Object.keys(readExamples(train.files[0])[0]).sort(), Object.keys(expected).sort());
  for (const [name, rows] of Object.entries(expected))
    assert.equal(
      valuesByRecord(train.files, name).flat(),
      rows.map((row) => [row].flat(2)),
      name,
    );
});

test('a list has no shape, in the result or the schema', async () => {
  const { features, schema } = await tfRecords({ train: shapesFile, spec: shapesSpec, prebatch: 1 });
  const lists = features.filter(({ shape }) => shape === null).map(({ name, type }) => `${name} ${type}`);
  assert.equal(
    lists.filter((list) => list !== 'item int64'),
    [
      'carts int64',
      'carts_step_lengths int64',
      'path float32',
      'seen int64',
      'tags int64',
      'tags_weights float32',
      'times float32',
    ],
  );
  const blocks = readFileSync(schema, 'utf8')
    .split(/^feature \{$/m)
    .slice(1);
  assert.equal(
    blocks.map((block) => block.includes('shape {')),
    features.map(({ shape }) => shape !== null),
  );
});

test('in a prebatch, a feature of several values is refused by name', async () => {
  const code = ['BAD_SPEC', 'BAD_OPTION', 'BAD_DATA'];
  for (const name of ['tags', 'seen', 'carts', 'times'])
    await assertNoExport(tfRecords, { train: shapesFile, spec: shapes(name) }, { code, words: [name, 'prebatch'] });
  const spec = { features: [identity('basket', { column: 'x' })] };
  // As many ids as rows, yet not one in each.
  const train = columnOf('list<int32>', [[1, 2], []]);
  await assertNoExport(tfRecords, { train, spec, prebatch: 2 }, { code, words: ['basket', 'prebatch'] });
});

test('in a prebatch, a missing id needs a fill', () =>
  assertNoExport(
    tfRecords,
    { train: shapesFile, spec: shapes('item') },
    { code: 'BAD_DATA', words: ['item', 'fill'] },
  ));

test('two outputs of one name are refused', async () => {
  const code = ['BAD_SPEC', 'BAD_OPTION'];
  for (const name of ['click', 'tags_weights']) {
    const spec = { ...shapesSpec, features: [...shapesSpec.features, { name, kind: 'dense', column: 'price' }] };
    await assertNoExport(tfRecords, { train: shapesFile, spec, prebatch: 1 }, { code, words: [name] });
  }
});

test('exclude leaves out features, labels and weights', async () => {
  const exclude = ['share', 'click', 'tags', 'price'];
  const { train } = await tfRecords({ train: shapesFile, spec: shapes('tags', 'price', 'user'), exclude, prebatch: 3 });
  assert.equal(train.files.flatMap(readExamples), [{ user: { int64: [7, 0, 9] } }]);
});

test('what is excluded is not fitted, unless it shares a vocabulary', async () => {
  const train = scratchFile('rows.csv', 'x,twin,price,click\na,b,free,\nb,b,1,1\n');
  const features = [
    { name: 'x', kind: 'sparse' },
    { name: 'twin', kind: 'sparse', ids: { method: 'vocabulary', shareWith: 'x' } },
    { name: 'price', kind: 'dense', fill: 'mean' },
    { name: 'absent', kind: 'sparse' },
  ];
  const exclude = ['twin', 'price', 'absent', 'click'];
  const result = await tfRecords({ train, spec: { labels: ['click'], features }, exclude, prebatch: 2 });
  assert.equal(result.train.files.flatMap(readExamples), [{ x: { int64: [3, 2] } }]);
  assert.equal((await loadEncoder(result.encoder)).tableSizes, { x: 4, twin: 4 });
});

test('int64 ids and labels keep every bit', async () => {
  const spec = { idType: 'int64', features: [identity('x')], labels: [{ name: 'y', type: 'int64' }] };
  const file = scratchFile('rows.csv', 'x,y\n9007199254740993,-9007199254740993\n');
  const { train } = await tfRecords({ train: file, spec, prebatch: 1 });
  assert.equal(readExamples(train.files[0]), [{ x: { int64: [2n ** 53n + 1n] }, y: { int64: [-(2n ** 53n) - 1n] } }]);
});

test('a spec is fitted on train alone, even one that can be read once, and is saved', async () => {
  const unseen = words('c', 'c', 'c', 'a');
  for (const train of [words('a', 'b', 'b'), [words('a', 'b'), words('b')].values()]) {
    const result = await tfRecords({ train, eval: unseen, spec: sparseSpec(), prebatch: 2 });
    assert.equal(valuesOf(result.train, 'x'), [3, 2, 2]);
    assert.equal(valuesOf(result.eval, 'x'), [1, 1, 1, 3]);
    assert.is(result.encoder, join(result.out, 'encoder'));
    const saved = await loadEncoder(result.encoder);
    assert.equal(idsOf(await collect(saved.batches(unseen)), 'x').flat(), [1, 1, 1, 3]);
  }
});

test("features are joined from a sampler's table, and nothing is sampled", async () => {
  const items = scratchFile('items.csv', 'x,price\n0,1.5\n1,2.5\n2,3.5\n');
  const spec = {
    features: [identity('x'), { name: 'price', kind: 'dense' }],
    sampler: { type: 'negative', items, id: 'x', features: ['x', 'price'], count: 2 },
  };
  const { train } = await tfRecords({ train: columnOf('int32', [2, 0]), spec, prebatch: 2 });
  assert.equal(train.files.flatMap(readExamples), [{ x: { int64: [2, 0] }, price: { float32: [3.5, 1.5] } }]);
});

test("a caller's encoder is used as it is, and stays open", async () => {
  const encoder = await fit(sparseSpec(), words('z', 'z', 'a'));
  const train = words('a', 'a', 'b');
  assert.equal(valuesOf((await tfRecords({ train, encoder })).train, 'x'), [3, 3, 1]);
  assert.equal(idsOf([await encoder.encode(train)], 'x').flat(), [3, 3, 1]);
  await assertNoExport(tfRecords, { train, encoder, spec: sparseSpec() }, { code: 'BAD_OPTION', words: ['spec'] });
});
