import { fit, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { parquetOf } from '../support/columnar-files.ts';
import { textOf } from '../support/delimited-text.ts';
import { ratingsTable, recordIo, tfRecords } from '../support/exports.ts';
import { assertSameEncoder, CPU, fitParts, vocabulary } from '../support/fitted-parts.ts';
import { historiesOf } from '../support/histories.ts';
import { range } from '../support/numbered-sources.ts';
import { parseJsonLines, runSerrate } from '../support/processes.ts';
import { readRecords } from '../support/recordio.ts';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { valuesByRecord, valuesOf } from '../support/tfrecord.ts';

const TYPES = { day: 'int32', item: 'utf8', price: 'utf8', y: 'int32' };
const SPEC = {
  derive: { week: 'floor(day / 7)' },
  labels: ['y'],
  features: [vocabulary('item'), { name: 'price', kind: 'dense', normalize: { method: 'zscore' } }],
};
const where = 'week < 2 && day != 3';
/** The rows that are left out could not be encoded. */
const rows = range(200).map((at) => ({
  day: at % 20,
  item: `i${at % 37}`,
  price: at % 20 < 14 ? `${at}` : 'word',
  y: at % 2,
}));
const passing = rows.filter(({ day }) => day < 14 && day !== 3);
const csvOf = (some) => scratchFile('rows.csv', textOf(Object.keys(TYPES), some));

test('a fit, whole or in shards, is that of the rows that pass', async () => {
  const expected = await fit(SPEC, csvOf(passing), CPU);
  const table = tableOf(TYPES, rows, { cuts: [70] });
  for (const source of [csvOf(rows), table, scratchFile('rows.parquet', parquetOf(table, { groupRows: 30 }))]) {
    await assertSameEncoder(await fit(SPEC, source, { ...CPU, where }), expected);
    await assertSameEncoder(await merge((await fitParts(SPEC, source, 3, { where })).paths, CPU), expected);
  }
});

test('extend counts only the rows that pass', async () => {
  const extend = await fit(SPEC, csvOf(passing.slice(0, 5)), CPU);
  await assertSameEncoder(
    await fit(SPEC, csvOf(rows), { ...CPU, extend, where }),
    await fit(SPEC, csvOf(passing), { ...CPU, extend }),
  );
});

test('merge refuses parts of different conditions', async () => {
  const source = csvOf(passing);
  const [first] = (await fitParts(SPEC, source, 2, { where })).paths;
  for (const other of ['day < 5', undefined]) {
    const [, second] = (await fitParts(SPEC, source, 2, { where: other })).paths;
    await assertRefused(() => merge([first, second]), { code: 'INCOMPATIBLE', file: second, words: ['"where"'] });
  }
});

test('a fit or an export that is left with no rows blames the condition', async () => {
  const refusal = { code: 'BAD_DATA', words: ['no rows', '"where"'] };
  await assertRefused(() => fit(SPEC, csvOf(rows), { where: 'day > 99' }), refusal);
  await assertRefused(() => recordIo({ train: ratingsTable(5), where: 'customer > 99' }), refusal);
});

test('an export fits on the rows that pass, and writes them alone in every split', async () => {
  const options = { spec: SPEC, prebatch: 8, parts: 3 };
  const found = await tfRecords({ ...options, train: csvOf(rows), eval: csvOf(rows.slice(50)), where });
  const expected = await tfRecords({
    ...options,
    train: csvOf(passing),
    eval: csvOf(passing.filter((row) => rows.indexOf(row) >= 50)),
  });
  for (const name of ['item', 'price']) {
    assert.equal(valuesByRecord(found.train.files, name), valuesByRecord(expected.train.files, name));
    assert.equal(valuesOf(found.eval, name), valuesOf(expected.eval, name));
  }
});

test('an export with no spec can read a column that it leaves out', async () => {
  const train = ratingsTable(30);
  const typed = await tfRecords({ train, prebatch: 2, exclude: ['product'], where: 'product == 3' });
  assert.equal(valuesOf(typed.train, 'customer').map(Number), [3, 10, 17, 24]);
  const ratings = await recordIo({ train, where: 'product == 3' });
  assert.equal(
    readRecords(ratings.train).map(({ label }) => label[0]),
    [1.5, 0, 3.5, 2],
  );
  assert.is(ratings.feature_dim, 25 + 4);
});

test('a target statistic is that of the rows that pass, and a split by time is no leak', async () => {
  const rate = { name: 'rate', kind: 'dense', column: 'item', statistic: { method: 'target', label: 'y' } };
  const [spec, source] = [{ ...SPEC, features: [rate] }, csvOf(rows)];
  const [found, expected] = [await fit(spec, source, { where }), await fit(spec, csvOf(passing))];
  const ratesOf = async (encoder, own) => denseOf(await collect(encoder.batches(source, { where: own })), 'rate');
  const later = await ratesOf(expected, 'week >= 2');
  assert.equal(await warningsOf(async () => assert.equal(await ratesOf(found, 'week >= 2'), later)), []);
  assert.match((await warningsOf(() => ratesOf(found, where))).join(), 'their own labels');
});

test('histories hold only the events that pass', async () => {
  const options = { by: 'item', orderBy: 'day', sequences: ['price'] };
  const typed = (some) => tableOf(TYPES, some);
  for (const sourceOf of [csvOf, typed])
    assert.equal(
      await historiesOf(sourceOf(rows), { ...options, where: 'day < 14 && y' }),
      await historiesOf(sourceOf(rows.filter(({ day, y }) => day < 14 && y)), options),
    );
});

test('--where reaches fit, encode and export', () => {
  const [source, spec, encoder] = [csvOf(rows), scratchFile('spec.json', JSON.stringify(SPEC)), scratchPath('encoder')];
  assert.match(
    runSerrate(['fit', source, '--spec', spec, '--out', encoder, '--where', where]).stderr,
    'Fitted on 130 rows',
  );
  const { stdout, stderr } = runSerrate(['encode', source, '--spec', spec, '--where', where]);
  assert.is(parseJsonLines(stdout)[0].rows, 130);
  assert.match(stderr, 'Rows left out by --where: 70.');
  const exported = runSerrate([
    'export',
    'tfrecord',
    '--train',
    source,
    '--encoder',
    encoder,
    '--out',
    scratchPath('out'),
    '--prebatch',
    '1',
    '--where',
    where,
  ]);
  assert.is(JSON.parse(exported.stdout).train.rows, 130);
});

test.run();
