// Many blocks under way on many streams give the CPU's bytes, in whatever order the GPU runs them.
import fc from 'fast-check';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { textOf } from '../support/delimited-text.ts';
import { withBlocks } from '../support/environment.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { CPU } from '../support/fitted-parts.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { checkProperty } from '../support/properties.ts';
import { assertAllSampled, warningsOf } from '../support/sampling-assertions.ts';
import { SHOP_SPECS, shopClicks, shopTable } from '../support/sampling-shop.ts';
import { TRAIN } from '../support/sampling-specs.ts';
import { arrowLayouts, batchSizes, blockSizes, textStyles, threadCounts } from '../support/scenarios.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { testEveryOrder } from '../support/simulation.ts';

/** Host batches, and device batches that are all held until the pass has ended, against the CPU's. */
async function assertPassesAgree([onGpu, onCpu], source, options, assertSame = assertBatches) {
  const expected = await collect(onCpu.batches(source, options));
  assertSame(await collect(onGpu.batches(source, options)), expected, 'host batches');
  const held = await collect(onGpu.batches(source, { ...options, output: 'device' }));
  const copies = held.map((batch) => batch.toHost());
  for (const batch of held) batch.release();
  assertSame(copies, expected, 'device batches');
}

const onBoth = (make, options) => Promise.all([make(options), make(CPU)]);

const passes = fc.record({
  batchSize: batchSizes,
  shuffle: fc.oneof(fc.constant(false), fc.record({ rows: fc.integer({ min: 1, max: 30 }) })),
  shard: fc.constantFrom(undefined, { index: 1, count: 2 }),
});
const settings = { blocks: blockSizes, threads: threadCounts, pass: passes };

testEveryOrder('random features of Arrow', (options) =>
  checkProperty(
    25,
    fc.record({ scenario: featureScenarios({ printable: false }), layout: arrowLayouts, ...settings }),
    ({ scenario: { spec, types, training, holdout }, layout, blocks, threads, pass }) =>
      withBlocks(blocks, async () => {
        const encoders = await onBoth((own) => fit(spec, tableOf(types, training), { ...own, threads }), options);
        await assertPassesAgree(encoders, tableOf(types, holdout, layout), pass);
        for (const encoder of encoders) encoder.close();
      }),
  ),
);

testEveryOrder('random features of text in every dialect', (options) =>
  checkProperty(
    25,
    fc.record({ scenario: featureScenarios({ printable: true }), style: textStyles, ...settings }),
    ({ scenario: { spec, types, training, holdout }, style, blocks, threads, pass }) =>
      withBlocks(blocks, async () => {
        const fileOf = (rows) => scratchFile('rows', textOf(Object.keys(types), rows, { ...style, header: true }));
        const own = { ...spec, input: { delimiter: style.delimiter, quote: '"' } };
        const encoders = await onBoth((more) => fit(own, fileOf(training), { ...more, threads }), options);
        await assertPassesAgree(encoders, fileOf(holdout), pass);
        for (const encoder of encoders) encoder.close();
      }),
  ),
);

const rows = clickRows(3000);
const parts = [rows.slice(0, 700), rows.slice(700, 710), rows.slice(710)];
const unquoted = (own, style) =>
  clickText(
    own.map((row) => ({ ...row, url: row.url?.replace(/[^\w]/g, '') })),
    style,
  );
const SOURCES = {
  'files of two dialects': scratchFolder({
    a: unquoted(parts[0]),
    b: unquoted(parts[1], { delimiter: '\t' }),
    c: unquoted(parts[2], { lineEnd: '\r\n' }),
  }),
  gzip: scratchFile('clicks.csv.gz', gzipMembers(unquoted(rows), [5001])),
  tables: parts.map((own) => clickTable(own, { cuts: [3, 333], lead: 5 })),
};

for (const [name, source] of Object.entries(SOURCES)) {
  testEveryOrder(`a log as ${name}, in hundreds of blocks`, async (options) => {
    for (const threads of [1, 4]) {
      const encoders = await onBoth((own) => fit(clickSpec, source, { ...own, threads }), options);
      await withBlocks({ bytes: 1009, rows: 13 }, async () => {
        await assertPassesAgree(encoders, source, { batchSize: 170 });
        const shard = { index: 0, count: 2 };
        await assertPassesAgree(encoders, source, { ...TRAIN, batchSize: 170, shuffle: { rows: 500 }, shard });
      });
    }
  });
}

for (const [name, spec] of Object.entries(SHOP_SPECS)) {
  const table = shopTable(shopClicks(60).map((row) => (spec.edges ? { ...row, rel: 'buys' } : row)));
  testEveryOrder(name, async (options) => {
    const encoders = await onBoth((own) => createEncoder(spec, { ...own, threads: 3 }), options);
    const pass = { ...TRAIN, batchSize: 7, shuffle: { rows: 25 } };
    await warningsOf(() => withBlocks({ rows: 4 }, () => assertPassesAgree(encoders, table, pass, assertAllSampled)));
  });
}

test.run();
