import fc from 'fast-check';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { textOf } from '../support/delimited-text.ts';
import { withBlocks } from '../support/environment.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { arrowLayouts, batchSizes, blockSizes, threadCounts } from '../support/scenarios.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

/** Each is a feature of the column `guard`, for which "1" is good, and a cell that it refuses. */
const GUARDS = [
  [{ kind: 'dense', normalize: { method: 'zscore' } }, 'word'],
  [{ kind: 'dense', normalize: { method: 'log' } }, '-5'],
  [{ kind: 'dense', separator: '|' }, '1|2'],
  [{ kind: 'sparse', sequence: {} }, 'new;;1'],
  [{ kind: 'sparse', keyType: 'integer', separator: '|' }, '8|word'],
  [{ kind: 'sparse', ids: { method: 'identity', size: 2 } }, '2'],
  [{ kind: 'sparse', ids: { method: 'vocabulary', values: ['1'], unknown: 'error' } }, '2'],
];

for (const form of ['Arrow', 'text']) {
  testEveryVariant(`skipped rows of ${form} are neither fitted nor encoded`, (options) => {
    const cases = fc.record({
      scenario: featureScenarios({ printable: form === 'text' }),
      guard: fc.constantFrom(...GUARDS),
      layout: arrowLayouts,
      blocks: blockSizes,
      batchSize: batchSizes,
      threads: threadCounts,
    });
    return checkProperty(40, cases, ({ scenario, guard: [guard, badCell], layout, blocks, batchSize, threads }) =>
      withBlocks(blocks, async () => {
        const spec = { ...scenario.spec, features: [...scenario.spec.features, { name: 'guard', ...guard }] };
        const types = { ...scenario.types, guard: 'utf8' };
        const good = scenario.training.map((row) => ({ ...row, guard: '1' }));
        const bad = scenario.holdout.map((row) => ({ ...row, guard: badCell }));
        const rows = good.flatMap((row, at) => [...bad.slice(at, at + 1), row]).concat(bad.slice(good.length));
        const source =
          form === 'text' ? scratchFile('rows.csv', textOf(Object.keys(types), rows)) : tableOf(types, rows, layout);

        const reference = fitReference(spec, good);
        const encoder = await fit(spec, source, { ...options, threads, onBadRow: 'skip' });
        assertTableSizes(encoder, reference);
        assert.equal(encoder.inspect(), (await fit(spec, tableOf(types, good), options)).inspect());

        const loader = encoder.batches(source, { batchSize, onBadRow: 'skip' });
        assertBatches(await collect(loader), reference.batches(good, { batchSize, types }));
        assert.equal([loader.stats.rows, loader.stats.badRows], [good.length, bad.length]);
      }),
    );
  });
}

testEveryVariant('a row with a bad label or too few cells is not fitted', async (options) => {
  const spec = { labels: ['y'], features: [{ name: 'x', kind: 'sparse' }] };
  const file = scratchFile('rows.csv', 'x,y\nkept,1\nunlabelled,\nshort\nkept,0\n');
  const { rows, features } = (await fit(spec, file, { ...options, onBadRow: 'skip' })).inspect();
  assert.equal([rows, features[0].topKeys], [2, [{ key: 'kept', id: 2, count: 2 }]]);
});

test.run();
