import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../../support/arrow-tables.ts';
import { parquetOf } from '../../support/columnar-files.ts';
import { withBlocks } from '../../support/environment.ts';
import { assertNoExport, namesIn, ratingsTable, tfRecords } from '../../support/exports.ts';
import { ascending, range } from '../../support/numbered-sources.ts';
import { checkProperty } from '../../support/properties.ts';
import { identity } from '../../support/sampling-specs.ts';
import { scratchFile, scratchFolder } from '../../support/scratch.ts';
import { valuesByRecord, valuesOf } from '../../support/tfrecord.ts';

const SCHEMA = 'transformed_metadata/schema.pbtxt';
const numbered = (count, layout) => columnOf('int32', range(count), layout);
const recordsOf = ({ files }) => valuesByRecord(files, 'x');
/** Each part's records, as text. */
const layoutOf = (split) => recordsOf(split).map((records) => records.join(' '));

test('16 rows in records of 4 give two parts of 8', async () => {
  const { out, train } = await tfRecords({ train: numbered(16), prebatch: 4, parts: 2 });
  assert.equal(layoutOf(train), ['0,1,2,3 4,5,6,7', '8,9,10,11 12,13,14,15']);
  assert.equal(namesIn(out), ['train/part-r-00000', 'train/part-r-00001', SCHEMA]);
  assert.equal(train, {
    files: [join(out, 'train/part-r-00000'), join(out, 'train/part-r-00001')],
    rows: 16,
    badRows: 0,
    records: 4,
    remainderRows: 0,
    remainderFiles: [],
    droppedRows: 0,
  });
});

test('by default there are six parts, and records of 4096 rows', async () => {
  const { prebatch, train } = await tfRecords({ train: numbered(7 * 4096 + 1) });
  assert.equal([prebatch, train.files.length, train.records, train.remainderRows], [4096, 6, 7, 1]);
  assert.ok(valuesOf(train, 'x').join() === range(7 * 4096 + 1).join());
});

test('parts differ by at most one record, none is empty, and every row is there in order', () => {
  const cases = fc.record({
    count: fc.integer({ min: 1, max: 90 }),
    prebatch: fc.integer({ min: 1, max: 12 }),
    parts: fc.integer({ min: 1, max: 8 }),
    cuts: fc.array(fc.nat(90), { maxLength: 3 }),
    blockRows: fc.constantFrom(undefined, 5),
  });
  return checkProperty(30, cases, async ({ count, prebatch, parts, cuts, blockRows }) => {
    const options = { train: numbered(count, { cuts }), prebatch, parts };
    const { train } = await withBlocks({ rows: blockRows }, () => tfRecords(options));
    const records = Math.floor(count / prebatch);
    const sizes = recordsOf(train).map((part) => part.length);
    assert.is(sizes.length, Math.min(parts, records));
    assert.ok(Math.max(...sizes) - Math.min(...sizes) <= 1, `sizes ${sizes}`);
    assert.ok(recordsOf(train).every((part) => part.every((record) => record.length === prebatch)));
    assert.equal([train.records, train.rows, train.remainderRows], [records, records * prebatch, count % prebatch]);
    assert.equal(valuesOf(train, 'x'), range(count));
  });
});

test('records span the files of a Parquet or text folder', async () => {
  const runs = [range(3), [], range(12, 3)];
  const folderOf = (extension, bytesOf) =>
    scratchFolder(Object.fromEntries(runs.map((run, at) => [`${at}.${extension}`, bytesOf(run)])));
  for (const source of [
    { train: folderOf('parquet', (run) => parquetOf(columnOf('int32', run), { groupRows: 2 })) },
    { train: folderOf('csv', (run) => ['x', ...run].join('\n')), spec: { features: [identity('x')] } },
  ]) {
    const { train } = await tfRecords({ ...source, prebatch: 2, parts: 3 });
    assert.equal(layoutOf(train), ['0,1 2,3', '4,5 6,7', '8,9 10,11']);
  }
});

/** The parts have these numbers of records, each part's rows ascend, and with the remainder they are all the rows. */
function assertDealt(split, sizes, count) {
  assert.equal(
    recordsOf(split).map((records) => records.length),
    sizes,
  );
  for (const records of recordsOf(split)) assert.equal(records.flat(), ascending(records.flat()));
  assert.equal(ascending(valuesOf(split, 'x')), range(count));
}

test("an iterable's records are dealt evenly, however many batches they take", async () => {
  for (const [count, prebatch, parts, sizes] of [
    [11, 2, 2, [3, 2]],
    [11, 5, 6, [1, 1]],
    [11, 1, 3, [4, 4, 3]],
    [30_000, 4096, 3, [3, 2, 2]],
  ]) {
    const tables = [range(3), range(count, 3)].map((run) => columnOf('int32', run));
    assertDealt((await tfRecords({ train: tables.values(), prebatch, parts })).train, sizes, count);
  }
});

test('skipped rows are counted, and later ones fill their place', async () => {
  const train = scratchFile('rows.csv', 'x\n0\n1\n2\nbad\n3\n4\n5\n-1\n6\n7\n8\n');
  const options = { spec: { features: [identity('x')] }, prebatch: 2, parts: 2, onBadRow: 'skip' };
  const result = (await tfRecords({ train, ...options })).train;
  assertDealt(result, [2, 2], 9);
  assert.equal([result.rows, result.badRows, result.remainderRows], [8, 2, 1]);
});

const uneven = { train: numbered(10), eval: numbered(3), prebatch: 4, parts: 2 };

test('the remainder of each split is kept apart', async () => {
  const result = await tfRecords(uneven);
  assert.equal(namesIn(result.out), [
    'remainder/eval/part-r-00000',
    'remainder/train/part-r-00000',
    'train/part-r-00000',
    'train/part-r-00001',
    SCHEMA,
  ]);
  assert.equal(valuesByRecord(result.train.remainderFiles, 'x'), [[[8, 9]]]);
  assert.equal(valuesByRecord(result.eval.remainderFiles, 'x'), [[[0, 1, 2]]]);
  assert.equal([result.eval.rows, result.eval.remainderRows, result.eval.droppedRows], [0, 3, 0]);
});

test('a dropped remainder is counted', async () => {
  const result = await tfRecords({ ...uneven, remainder: 'drop' });
  assert.equal(namesIn(result.out), ['train/part-r-00000', 'train/part-r-00001', SCHEMA]);
  for (const [{ rows, droppedRows, remainderRows, remainderFiles }, expected] of [
    [result.train, [8, 2]],
    [result.eval, [0, 3]],
  ])
    assert.equal([rows, droppedRows, remainderRows, remainderFiles], [...expected, 0, []]);
});

test('a remainder is an error on request, in either split', async () => {
  const options = { ...uneven, remainder: 'error' };
  await assertNoExport(tfRecords, options, { code: 'BAD_DATA', words: ['train', /\b2\b/, 'remainder'] });
  await assertNoExport(tfRecords, { ...options, train: numbered(8) }, { code: 'BAD_DATA', words: ['eval', /\b3\b/] });
  assert.is((await tfRecords({ ...options, train: numbered(8), eval: numbered(4) })).eval.rows, 4);
});

test('an empty eval is reported as such', async () => {
  const result = await tfRecords({ train: numbered(2), eval: numbered(0), prebatch: 2 });
  assert.equal([result.eval.files, result.eval.rows], [[], 0]);
});

test('options that mean nothing are refused by name', async () => {
  for (const option of [{ prebatch: 0 }, { prebatch: 1.5 }, { parts: 0 }, { remainder: 'pad' }, { chunk: 5 }])
    await assertNoExport(
      tfRecords,
      { train: ratingsTable(4), ...option },
      { code: 'BAD_OPTION', words: Object.keys(option) },
    );
});
