// TFRecord with no spec, where the source's types decide.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../../support/arrow-tables.ts';
import { ipcOf, parquetOf } from '../../support/columnar-files.ts';
import { assertNoExport, tfRecords } from '../../support/exports.ts';
import { rowsOf } from '../../support/sampling-specs.ts';
import { scratchFile, scratchFolder } from '../../support/scratch.ts';
import { readExamples, valuesOf } from '../../support/tfrecord.ts';
import { testEveryVariant } from '../../support/variants.ts';

const INTEGERS = {
  bool: [1, 0, 1],
  int8: [-128, 127, -1],
  int16: [-32_768, 32_767, 0],
  int32: [-(2 ** 31), 2 ** 31 - 1, 2 ** 24 + 1],
  int64: [-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n],
  uint8: [0, 255, 128],
  uint16: [0, 65_535, 16_384],
  uint32: [0, 2 ** 32 - 1, 2 ** 31],
  uint64: [0, 2n ** 63n - 1n, 2 ** 35],
  'dictionary<int8,int64>': [-5, 2n ** 60n + 1n, -5],
};
const FLOATS = {
  float16: [1.5, -2, 65_504],
  float32: [2 ** -149, -3.4e38, 0.1],
  float64: [0.1, 2 ** 24 + 1, -1e-3],
  'dictionary<int16,float64>': [0.25, 0.1, 0.25],
};

/** Each column is named after its type. */
const tableOfTypes = (columns, layout) =>
  tableOf(Object.fromEntries(Object.keys(columns).map((type) => [type, type])), rowsOf(columns), layout);
const parquetFile = (name, types, columns) => scratchFile(name, parquetOf(tableOf(types, rowsOf(columns))));
const examplesOf = async (options) => (await tfRecords({ prebatch: 3, ...options })).train.files.flatMap(readExamples);

testEveryVariant('integers become int64 and floats float32, to their extremes', async (options) => {
  const expected = Object.fromEntries([
    ...Object.entries(INTEGERS).map(([type, values]) => [type, { int64: values }]),
    ...Object.entries(FLOATS).map(([type, values]) => [type, { float32: values.map(Math.fround) }]),
  ]);
  const train = tableOfTypes({ ...INTEGERS, ...FLOATS }, { cuts: [1], lead: 3 });
  assert.equal(await examplesOf({ train, ...options }), [expected]);
});

test('Parquet and Arrow files give the same', async () => {
  const train = tableOfTypes({ bool: INTEGERS.bool, int64: INTEGERS.int64, float64: FLOATS.float64 });
  const expected = await examplesOf({ train });
  for (const bytes of [parquetOf(train), ipcOf(train, 'file'), ipcOf(train, 'stream')])
    assert.equal(await examplesOf({ train: scratchFile('rows', bytes) }), expected);
});

test('a missing value, or one that its type cannot hold, is a bad row', async () => {
  for (const [type, bad] of [
    ['int32', null],
    ['bool', null],
    ['float32', null],
    ['float64', Number.NaN],
    ['float64', 1e39],
    ['uint64', 2n ** 63n],
    ['dictionary<int8,int32>', null],
  ]) {
    const train = columnOf(type, [1, bad, 0]);
    await assertNoExport(tfRecords, { train }, { code: 'BAD_DATA', row: 1, column: 'x' });
    const result = await tfRecords({ train, onBadRow: 'skip' });
    assert.equal([valuesOf(result.train, 'x'), result.train.badRows], [[1, 0], 1], type);
  }
});

test('a column that is no number is refused by name, unless it is excluded', async () => {
  for (const [type, cell] of [
    ['utf8', '7'],
    ['list<int32>', [7]],
    ['dictionary<int8,utf8>', '7'],
  ]) {
    const train = tableOf({ x: 'int32', note: type }, [{ x: 1, note: cell }]);
    await assertNoExport(tfRecords, { train }, { code: ['BAD_DATA', 'BAD_OPTION'], words: ['note', 'exclude'] });
    assert.equal(await examplesOf({ train, exclude: ['note'], prebatch: 1 }), [{ x: { int64: [1] } }]);
  }
});

test('with prebatch 1, a column of lists stays one', async () => {
  const columns = { 'list<int64>': [[-1, 2], []], 'list<float64>': [[], [0.5]] };
  assert.equal(await examplesOf({ train: tableOfTypes(columns), prebatch: 1 }), [
    { 'list<int64>': { int64: [-1, 2] }, 'list<float64>': { float32: [] } },
    { 'list<int64>': { int64: [] }, 'list<float64>': { float32: [0.5] } },
  ]);
});

test('exclude must name a column, and leave one', async () => {
  const train = tableOf({ price: 'int32' }, [{ price: 1 }]);
  const code = ['BAD_DATA', 'BAD_OPTION'];
  await assertNoExport(tfRecords, { train, exclude: ['prize'] }, { code, words: ['prize'] });
  await assertNoExport(tfRecords, { train, exclude: ['price'] }, { code, words: [/exclude|column/] });
});

test('text needs a spec', () =>
  assertNoExport(
    tfRecords,
    { train: scratchFile('a.csv', 'x\n1\n') },
    { code: ['BAD_DATA', 'BAD_OPTION'], words: ['spec'] },
  ));

const sound = { id: 'int32', y: 'float32' };
const cells = { id: [1], y: [2], more: [3] };

for (const [difference, types, column] of [
  ['an integer for a float', { ...sound, y: 'int32' }, 'y'],
  ['a float for an integer', { ...sound, id: 'float64' }, 'id'],
  ['a column less', { id: 'int32' }, 'y'],
  ['a column more', { ...sound, more: 'int32' }, 'more'],
]) {
  test(`${difference} is refused, in eval or in a later file`, async () => {
    const [first, other] = [sound, types].map((some) => tableOf(some, rowsOf(cells)));
    const expected = { code: 'BAD_DATA', words: [new RegExp(`\\b${column}\\b`)] };
    await assertNoExport(tfRecords, { train: first, eval: other }, expected);
    await assertNoExport(tfRecords, { train: [first, other].values() }, expected);
    const train = scratchFolder({ 'a.arrow': ipcOf(first, 'file'), 'b.arrow': ipcOf(other, 'file') });
    await assertNoExport(tfRecords, { train }, { ...expected, words: [...expected.words, 'b.arrow'] });
  });
}

test('splits may differ in the order and width of columns, and in those excluded', async () => {
  const train = parquetFile('train.parquet', sound, cells);
  const other = parquetFile('eval.parquet', { more: 'int8', y: 'float64', id: 'int64' }, cells);
  const result = await tfRecords({ train: other, eval: train, exclude: ['more'], prebatch: 1 });
  assert.equal(result.eval.files.flatMap(readExamples), [{ id: { int64: [1] }, y: { float32: [2] } }]);
});
