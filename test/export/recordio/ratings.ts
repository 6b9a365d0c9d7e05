// RecordIO with no spec: a customer, a product and a label.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parquetOf } from '../../support/columnar-files.ts';
import { assertNoExport, namesIn, ratingsTable, recordIo, treeOf } from '../../support/exports.ts';
import { range } from '../../support/numbered-sources.ts';
import { runSerrate } from '../../support/processes.ts';
import { readRecords } from '../../support/recordio.ts';
import { scratchFile, scratchPath } from '../../support/scratch.ts';
import { testEveryVariant } from '../../support/variants.ts';

const EXAMPLE_HEX = `0a 23 d7 ce  33 00 00 00
  0a 1d 0a 06 76 61 6c 75 65 73 12 13 12 11 0a 08 00 00 80 3f 00 00 80 3f 12 02 01 05 1a 01 07
  12 12 0a 06 76 61 6c 75 65 73 12 08 12 06 0a 04 00 00 80 40
  00`.replace(/\s/g, '');

const csv = (...lines) => scratchFile('ratings.csv', ['customer,product,stars', ...lines].join('\n'));
const recordOf = (keys, size, label) => ({ keys, values: [1, 1], shape: [size], label: [label] });
const sizesOf = ({ files }) => files.map((file) => readRecords({ files: [file] }).length);

testEveryVariant('a record spelled out byte by byte', async (options) => {
  const { out, train, feature_dim, features } = await recordIo({
    train: csv('1,2,4'),
    validate: csv('2,3,1'),
    ...options,
  });
  assert.equal(train, { files: [join(out, 'train/train.protobuf')], rows: 1, badRows: 0 });
  assert.is(readFileSync(train.files[0], 'hex'), EXAMPLE_HEX);
  assert.is(feature_dim, 7);
  assert.equal(features, [
    { name: 'customer', offset: 0, size: 3 },
    { name: 'product', offset: 3, size: 4 },
  ]);
});

test('sizes come from the largest id in any split, so gaps collide with nothing', async () => {
  const result = await recordIo({ train: csv('5,0,3.5', '0,9,0'), validate: csv('200,1,-1'), test: csv('1,20000,5') });
  assert.is(result.feature_dim, 20_202);
  assert.equal(readRecords(result.train), [recordOf([5, 201], 20_202, 3.5), recordOf([0, 210], 20_202, 0)]);
  assert.equal(readRecords(result.validate), [recordOf([200, 202], 20_202, -1)]);
  assert.equal(readRecords(result.test), [recordOf([1, 20_201], 20_202, 5)]);
  assert.equal(
    namesIn(result.out).filter((name) => !name.startsWith('encoder/')),
    ['test/test_0.protobuf', 'train/train.protobuf', 'validate/validate.protobuf'],
  );
});

test('the sizes are saved as an encoder, which writes the same vectors for new rows', async () => {
  const { encoder } = await recordIo({ train: csv('5,0,3.5', '0,9,0') });
  const out = scratchPath('rows.protobuf');
  runSerrate(['encode', scratchFile('new.csv', 'customer,product\n2,3\n'), '--encoder', encoder, '--out', out]);
  const [{ keys, shape }] = readRecords({ files: [out] });
  assert.equal([keys, shape], [[2, 9], [16]]);
});

test('a row takes a few dozen bytes at any dimension', async () => {
  for (const half of [5_000_000, 2 ** 31 - 1]) {
    const { train } = await recordIo({ train: csv(`${half - 1},${half - 1},1`) });
    assert.equal(readRecords(train), [recordOf([half - 1, 2 * half - 1], 2 * half, 1)]);
    assert.ok(readFileSync(train.files[0]).length <= 72);
  }
});

test('test rows come in chunks of 10,000', async () => {
  const result = await recordIo({ train: ratingsTable(1), test: ratingsTable(10_001) });
  assert.equal([sizesOf(result.test), result.test.rows], [[10_000, 1], 10_001]);
});

test('chunks are listed by number and hold the rows in order', async () => {
  for (const [count, last] of [
    [35, 2],
    [36, 3],
  ]) {
    const result = await recordIo({ train: ratingsTable(40), test: ratingsTable(count, { cuts: [4] }), chunk: 3 });
    assert.equal(
      result.test.files,
      range(12).map((at) => join(result.out, `test/test_${at}.protobuf`)),
    );
    assert.equal(sizesOf(result.test), [...Array(11).fill(3), last]);
    assert.equal(readRecords(result.test), readRecords(result.train).slice(0, count));
  }
});

test('an empty validate or test is reported as such', async () => {
  const result = await recordIo({ train: csv('0,0,1'), validate: csv(), test: csv() });
  for (const split of [result.validate, result.test]) assert.equal([split.rows, readRecords(split)], [0, []]);
});

test('every kind of source gives the same bytes', async () => {
  const table = ratingsTable(50);
  const lines = table.toArray().map(({ customer, product, rating }) => `${rating};${product};${customer}`);
  const bytesOf = async (options) => treeOf((await recordIo(options)).out)['train/train.protobuf'];
  const expected = await bytesOf({ train: table });
  for (const options of [
    { train: scratchFile('ratings.parquet', parquetOf(table, { groupRows: 7 })), threads: 3 },
    { train: scratchFile('ratings.csv', ['rating;product;customer', ...lines].join('\r\n')) },
    { train: scratchFile('bare', lines.join('\n')), input: { delimiter: ';', columns: ['y', 'product', 'customer'] } },
    { train: [table.slice(0, 9), table.slice(9)].values() },
  ])
    assert.equal(await bytesOf(options), expected);
});

test('columns go by name, and the label must be the only one left or be named', async () => {
  const train = scratchFile('ratings.csv', 'when,movie,rating,user\n99,1,2.5,0\n');
  const named = { train, customer: 'user', product: 'movie' };
  assert.equal(readRecords((await recordIo({ ...named, label: 'rating' })).train), [recordOf([0, 2], 3, 2.5)]);
  const code = ['BAD_DATA', 'BAD_OPTION'];
  await assertNoExport(recordIo, named, { code, words: ['label', 'when', 'rating'] });
  await assertNoExport(recordIo, { train, label: 'rating' }, { code, words: ['customer'] });
  await assertNoExport(recordIo, { train: scratchFile('a.csv', 'customer,product\n1,2') }, { code, words: ['label'] });
});

test('a bad id or label is an error that names its place, in any split', async () => {
  for (const [split, line, column] of [
    ['train', '-1,2,3', 'customer'],
    ['validate', '1,2.5,3', 'product'],
    ['test', '1,-2,3', 'product'],
    ['train', ',2,3', 'customer'],
    ['test', '1,2,', 'stars'],
  ]) {
    const file = csv('0,0,1', line);
    await assertNoExport(recordIo, { train: csv('0,0,1'), [split]: file }, { code: 'BAD_DATA', file, line: 3, column });
  }
});

test('skipped rows are counted once, and their ids size nothing', async () => {
  const train = csv('1,1,1', '-1,50,2', '60,0,3,extra', '70,0,good', '0,0,4');
  const result = await recordIo({ train, onBadRow: 'skip' });
  assert.equal(readRecords(result.train), [recordOf([1, 3], 4, 1), recordOf([0, 2], 4, 4)]);
  assert.equal([result.train.rows, result.train.badRows], [2, 3]);
});

test('a split that lacks a column is refused', () => {
  const file = scratchFile('other.csv', 'customer,product,rating\n1,2,3\n');
  return assertNoExport(recordIo, { train: csv('0,0,1'), test: file }, { code: 'BAD_DATA', file, words: ['stars'] });
});

test('options that mean nothing are refused by name', async () => {
  for (const option of [{ chunk: 0 }, { chunk: 2.5 }, { prebatch: 4 }, { product: 'customer' }])
    await assertNoExport(
      recordIo,
      { train: csv('0,0,1'), ...option },
      { code: 'BAD_OPTION', words: Object.keys(option) },
    );
});
