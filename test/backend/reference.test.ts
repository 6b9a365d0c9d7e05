import fc from 'fast-check';
import { fit } from 'serrate';
import { test } from 'uvu';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { textOf } from '../support/delimited-text.ts';
import { withBlocks } from '../support/environment.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { arrowLayouts, batchSizes, blockSizes, scenarios, textStyles, threadCounts } from '../support/scenarios.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const settings = { blocks: blockSizes, batchSize: batchSizes, threads: threadCounts };

testEveryVariant('random Arrow tables encode as the reference does', (options) => {
  const cases = fc.record({ scenario: scenarios({ arrowOnly: true }), layout: arrowLayouts, ...settings });
  return checkProperty(150, cases, ({ scenario: { spec, types, training, holdout }, layout, ...run }) =>
    withBlocks(run.blocks, async () => {
      const reference = fitReference(spec, training);
      const encoder = await fit(spec, tableOf(types, training, layout), { ...options, threads: run.threads });
      assertTableSizes(encoder, reference);

      const table = tableOf(types, holdout, layout);
      const cut = { batchSize: run.batchSize };
      assertBatch(await encoder.encode(table), reference.encode(holdout), 'encode');
      assertBatch(encoder.encodeSync(table), reference.encode(holdout), 'encodeSync');
      assertBatches(await collect(encoder.batches(table, cut)), reference.batches(holdout, cut));
      await encoder.close();
    }),
  );
});

testEveryVariant('random text files encode as the reference does', (options) => {
  const gzipCuts = fc.option(fc.array(fc.nat(500), { maxLength: 3 }), { freq: 2 });
  const cases = fc.record({ scenario: scenarios({ arrowOnly: false }), style: textStyles, gzipCuts, ...settings });
  return checkProperty(150, cases, ({ scenario: { spec, types, training, holdout }, style, ...run }) =>
    withBlocks(run.blocks, async () => {
      const columns = Object.keys(types);
      const input = { delimiter: style.delimiter, quote: '"', ...(style.header ? {} : { columns }) };
      const fileOf = (rows) => {
        const text = textOf(columns, rows, style);
        return scratchFile('rows', run.gzipCuts ? gzipMembers(text, run.gzipCuts) : text);
      };
      const reference = fitReference(spec, training);
      const encoder = await fit({ ...spec, input }, fileOf(training), { ...options, threads: run.threads });
      assertTableSizes(encoder, reference);

      const cut = { batchSize: run.batchSize };
      assertBatches(await collect(encoder.batches(fileOf(holdout), cut)), reference.batches(holdout, cut));
      // A reader that changed every key in the same way would agree with itself, but not with Arrow.
      assertBatch(await encoder.encode(tableOf(types, training)), reference.encode(training), 'Arrow');
      await encoder.close();
    }),
  );
});

test.run();
