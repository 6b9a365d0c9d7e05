import { readFileSync } from 'node:fs';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { collect, idsOf } from '../support/batch-columns.ts';
import { criteoSpec, readRows } from '../support/criteo.ts';
import { dataPath, testEveryVariantWithData, testWithData } from '../support/real-data.ts';
import { fitReference } from '../support/reference.ts';

const QUOTING_CASES = [
  'comma_in_quotes',
  'empty',
  'empty_crlf',
  'escaped_quotes',
  'json',
  'newlines',
  'newlines_crlf',
  'quotes_and_newlines',
  'simple',
  'simple_crlf',
  'utf8',
];

const idFeatures = (names) => names.map((name) => ({ name, kind: 'sparse' }));

async function assertReads(spec, path, rows, options) {
  const encoder = await fit(spec, path, options);
  const reference = fitReference(spec, rows);
  assertTableSizes(encoder, reference);
  assertBatches(await collect(encoder.batches(path)), reference.batches(rows));
}

for (const name of QUOTING_CASES) {
  testWithData(`the quoting case ${name} gives the cells of its JSON`, async () => {
    const rows = JSON.parse(readFileSync(dataPath(`csv/${name}.json`), 'utf8'));
    const columns = Object.keys(rows[0]);
    const spec = { features: idFeatures(columns) };
    const encoder = await fit(spec, tableOf(Object.fromEntries(columns.map((column) => [column, 'utf8'])), rows));
    assertBatches(await collect(encoder.batches(dataPath(`csv/${name}.csv`))), fitReference(spec, rows).batches(rows));
  });

  testWithData(`the quoting case ${name} decodes to its JSON`, async () => {
    const rows = JSON.parse(readFileSync(dataPath(`csv/${name}.json`), 'utf8'));
    const [path, columns] = [dataPath(`csv/${name}.csv`), Object.keys(rows[0])];
    const encoder = await fit({ features: idFeatures(columns).map((feature) => ({ ...feature, fill: '' })) }, path);
    const batches = await collect(encoder.batches(path));
    for (const column of columns) {
      assert.equal(
        encoder.decode(column, idsOf(batches, column).flat()),
        rows.map((row) => row[column]),
      );
    }
  });
}

testEveryVariantWithData('MovieLens genres are split, past quoted titles and CRLF', async (options) => {
  const path = dataPath('movielens/movies.csv');
  const lines = readFileSync(path, 'utf8').trimEnd().split('\r\n').slice(1);
  const rows = lines.map((line) => ({ movieId: line.split(',')[0], genres: line.split(',').at(-1) }));
  assert.is(rows.length, 9742);
  const features = [...idFeatures(['movieId']), { name: 'genres', kind: 'sparse', separator: '|' }];
  await assertReads({ features }, path, rows, options);
});

testEveryVariantWithData('Taobao click sequences share the vocabulary of the ads', async (options) => {
  const path = dataPath('taobao/ads.csv');
  const columns = readFileSync(path, 'utf8').split('\n')[0].trim().split(',');
  const features = [
    { name: 'adgroup_id', kind: 'sparse' },
    {
      name: 'click_sequence',
      kind: 'sparse',
      sequence: { delimiter: '^', maxLength: 5 },
      ids: { method: 'vocabulary', shareWith: 'adgroup_id' },
    },
    { name: 'price', kind: 'dense', normalize: { method: 'zscore' } },
    { name: 'price_band', column: 'price', kind: 'sparse', ids: { method: 'buckets', quantiles: 8 } },
    { name: 'pvalue_level', kind: 'dense', fill: 'median' },
    { name: 'age_brand', kind: 'sparse', columns: ['age_level', 'brand'], ids: { method: 'hash', buckets: 1000 } },
  ];
  const rows = readRows(path, columns, ',').slice(1);
  assert.ok(
    rows.some((row) => row.click_sequence?.split('^').length > 1),
    'a row has several clicks',
  );
  await assertReads({ labels: ['clk'], features }, path, rows, options);
});

testWithData('a headerless CRLF graph is read with a detected delimiter', () => {
  const path = dataPath('graph/fb15k-237-valid.tsv');
  const columns = ['head', 'relation', 'tail'];
  return assertReads({ input: { columns }, features: idFeatures(columns) }, path, readRows(path, columns));
});

testWithData('Criteo as pandas saves it, with a header and 260.0 for 260, is read', () => {
  const path = dataPath('criteo/pandas-floats.csv');
  const columns = readFileSync(path, 'utf8').split('\n')[0].split(',');
  const features = criteoSpec.features.map((feature, index) => ({ ...feature, column: columns[index + 1] }));
  return assertReads({ ...criteoSpec, features }, path, readRows(path, columns, ',').slice(1));
});

test.run();
