import fc from 'fast-check';
import { fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { textOf } from '../support/delimited-text.ts';
import { withBlocks } from '../support/environment.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { arrowLayouts, batchSizes, blockSizes, textStyles, threadCounts } from '../support/scenarios.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { testEveryVariant, variants } from '../support/variants.ts';

const settings = { layout: arrowLayouts, blocks: blockSizes, batchSize: batchSizes, threads: threadCounts };
const anyTypes = fc.record({ scenario: featureScenarios({ printable: false }), ...settings });

testEveryVariant('random features of every Arrow type, and as objects, encode as the reference does', (options) =>
  checkProperty(150, anyTypes, ({ scenario: { spec, types, training, holdout }, layout, blocks, batchSize, threads }) =>
    withBlocks(blocks, async () => {
      const reference = fitReference(spec, training);
      const encoder = await fit(spec, tableOf(types, training, layout), { ...options, threads });
      assertTableSizes(encoder, reference);

      const table = tableOf(types, holdout, layout);
      const expected = reference.encode(holdout, { types });
      assertBatch(await encoder.encode(table), expected, 'encode');
      assertBatch(encoder.encodeSync(table), expected, 'encodeSync');
      const batches = await collect(encoder.batches(table, { batchSize }));
      assertBatches(batches, reference.batches(holdout, { batchSize, types }));
      assertBatch(encoder.encodeSync(holdout), reference.encode(holdout), 'objects');

      const features = spec.features.filter((_, index) => index % 2 === 0).map(({ name }) => name);
      assertBatch(
        await encoder.encode(holdout, { features }),
        reference.encode(holdout, { features }),
        'some features',
      );
      encoder.close();
    }),
  ),
);

testEveryVariant('random features of text files encode as the reference does', (options) => {
  const cases = fc.record({ scenario: featureScenarios({ printable: true }), style: textStyles, ...settings });
  return checkProperty(
    100,
    cases,
    ({ scenario: { spec, types, training, holdout }, style, blocks, batchSize, threads }) =>
      withBlocks(blocks, async () => {
        const fileOf = (rows) => scratchFile('rows', textOf(Object.keys(types), rows, { ...style, header: true }));
        const reference = fitReference(spec, training);
        const input = { delimiter: style.delimiter, quote: '"' };
        const encoder = await fit({ ...spec, input }, fileOf(training), { ...options, threads });
        assertTableSizes(encoder, reference);
        const batches = await collect(encoder.batches(fileOf(holdout), { batchSize }));
        assertBatches(batches, reference.batches(holdout, { batchSize }));
        assertBatch(await encoder.encode(tableOf(types, training)), reference.encode(training), 'Arrow');
        encoder.close();
      }),
  );
});

test('random features give the same bytes on every variant, in any row order and after save and load', () =>
  checkProperty(50, anyTypes, async ({ scenario: { spec, types, training, holdout }, layout, blocks, threads }) => {
    const table = tableOf(types, holdout, layout);
    const plain = await fit(spec, tableOf(types, training), { device: 'cpu', threads: 1 });
    const expected = await plain.encode(table);
    const folder = scratchPath('encoder');
    await plain.save(folder);
    assertBatch(await (await loadEncoder(folder, { device: 'cpu' })).encode(table), expected, 'loaded');

    const reversed = tableOf(types, training.toReversed(), layout);
    for (const { name, run } of variants) {
      const encode = async (options) => (await fit(spec, reversed, { ...options, threads })).encode(table);
      assertBatch(await withBlocks(blocks, () => run(encode)), expected, name);
    }
  }));

test.run();
