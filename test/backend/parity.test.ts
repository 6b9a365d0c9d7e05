import fc from 'fast-check';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText, seededRandom } from '../support/click-log.ts';
import { withBlocks } from '../support/environment.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { errorOf } from '../support/refusals.ts';
import { arrowLayouts, scenarios, threadCounts } from '../support/scenarios.ts';
import { contentsOf, scratchFile, scratchPath } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';
import { testEveryVariant, variants } from '../support/variants.ts';

const [first, ...others] = variants;

/** Runs `produce` on every variant, and compares each result with the first variant's. */
async function assertVariantsAgree(produce, assertSame) {
  const expected = await first.run(produce);
  for (const variant of others) assertSame(await variant.run(produce), expected, variant.name);
}

const rows = clickRows(40_000);
const sources = {
  Arrow: clickTable(rows, { cuts: [1, 9000, 33_333], lead: 3 }),
  text: scratchFile('clicks.csv', clickText(rows)),
  gzip: scratchFile('clicks.csv.gz', gzipMembers(clickText(rows), [500_001])),
};
const cut = { batchSize: 3001 };
const reference = fitReference(clickSpec, rows);

async function fitAndEncode(source, options) {
  const encoder = await fit(clickSpec, source, options);
  assertTableSizes(encoder, reference);
  return collect(encoder.batches(source, cut));
}

const onOneThread = () => first.run((options) => fitAndEncode(sources.Arrow, { ...options, threads: 1 }));

test('a large log encodes as the reference does', async () => {
  assertBatches(await onOneThread(), reference.batches(rows, cut));
});

for (const [form, source] of Object.entries(sources)) {
  testEveryVariant(`a large log as ${form} gives the same bytes at any thread count`, async (options) => {
    const expected = await onOneThread();
    for (const [threads, blocks] of [
      [1, {}],
      [2, {}],
      [5, { bytes: 10_007, rows: 333 }],
    ]) {
      const batches = await withBlocks(blocks, () => fitAndEncode(source, { ...options, threads }));
      assertBatches(batches, expected, `batches on ${threads} threads`);
    }
  });
}

test('random specs give the same bytes on every variant', () => {
  const cases = fc.tuple(scenarios({ arrowOnly: true }), arrowLayouts, threadCounts);
  return checkProperty(60, cases, ([{ spec, types, training, holdout }, layout, threads]) =>
    assertVariantsAgree(async (options) => {
      const encoder = await fit(spec, tableOf(types, training, layout), { ...options, threads });
      return encoder.encode(tableOf(types, holdout, layout));
    }, assertBatch),
  );
});

test('the logarithm gives the same bytes on every variant and for every column type', async () => {
  const random = seededRandom(2);
  const encode = (table) => async (options) =>
    (await createEncoder(denseSpec({ normalize: { method: 'log' } }), options)).encode(table);
  const reals = Array.from({ length: 200_003 }, () => 2 ** (random() * 120 - 60));
  await assertVariantsAgree(encode(columnOf('float64', reals)), assertBatch);

  const counts = [...Array(70_000).keys()];
  const expected = await first.run(encode(columnOf('float64', counts)));
  for (const table of [columnOf('int32', counts), columnOf('float32', counts), columnOf('utf8', counts.map(String))]) {
    for (const variant of variants) assertBatch(await variant.run(encode(table)), expected, variant.name);
  }
});

test('an error is worded alike on every variant', () => {
  const spoiled = rows.slice(0, 9000).map((row, index) => (index % 4000 === 3999 ? { ...row, price: 'free' } : row));
  const file = scratchFile('spoiled.csv', clickText(spoiled));
  return assertVariantsAgree(async (options) => {
    const encoder = await fit(clickSpec, clickTable(rows.slice(0, 10)), options);
    const { code, line, column, message } = await errorOf(() => collect(encoder.batches(file)));
    assert.equal([code, column], ['BAD_DATA', 'price'], message);
    return { line, message };
  }, assert.equal);
});

test('a saved encoder has the same bytes at any thread count', async () => {
  const saved = async (threads) => {
    const folder = scratchPath('encoder');
    await (await fit(clickSpec, sources.text, { device: 'cpu', threads })).save(folder);
    return Object.entries(contentsOf(folder)).map(([name, bytes]) => [name, bytes.toString('base64')]);
  };
  const expected = await saved(1);
  const actual = await withBlocks({ bytes: 10_007 }, () => saved(4));
  assert.ok(JSON.stringify(actual) === JSON.stringify(expected), 'the folders differ');
});

test.run();
