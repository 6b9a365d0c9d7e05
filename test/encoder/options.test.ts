import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import { columnOf } from '../support/arrow-tables.ts';
import { collect } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const table = columnOf('int32', [1]);

const CALLS = {
  createEncoder: (options) => createEncoder(denseSpec(), options),
  fit: (options) => fit(sparseSpec(), table, options),
  batches: async (options) => collect((await createEncoder(denseSpec())).batches(table, options)),
};

const BAD_OPTIONS = [
  ['createEncoder', { device: 'tpu' }, 'device'],
  ['createEncoder', { threads: 0 }, 'threads'],
  ['createEncoder', { treads: 2 }, 'treads'],
  ['fit', { threads: 1.5 }, 'threads'],
  ['fit', { input: { shortRows: 'pad' } }, 'shortRows'],
  ['batches', { batchSize: 0 }, 'batchSize'],
  ['batches', { batchSize: 2.5 }, 'batchSize'],
  ['batches', { batchSize: '8' }, 'batchSize'],
  ['batches', { batchsize: 8 }, 'batchsize'],
  ['batches', { mode: 'test' }, 'mode'],
  ['batches', { input: { decimal: ';' } }, 'decimal'],
];

for (const [call, options, word] of BAD_OPTIONS) {
  test(`${call} refuses ${JSON.stringify(options)}`, () =>
    assertRefused(() => CALLS[call](options), { code: 'BAD_OPTION', words: [word] }));
}

for (const value of [undefined, null, 42]) {
  test(`${value} is neither a table nor a source`, async () => {
    const encoder = await createEncoder(denseSpec());
    const expected = { code: ['BAD_OPTION', 'BAD_DATA'] };
    await assertRefused(() => encoder.encode(value), expected);
    await assertRefused(() => collect(encoder.batches(value)), expected);
    await assertRefused(() => fit(sparseSpec(), value), expected);
  });
}

test.run();
