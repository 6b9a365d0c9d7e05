// Encoders on a simulated GPU that has no room for an array of over 4 MiB.
import { tableFromArrays } from 'apache-arrow';
import { fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { withEnvironment } from '../support/environment.ts';
import { CPU, savedFolder, vocabulary } from '../support/fitted-parts.ts';
import { assertRefused } from '../support/refusals.ts';
import { assertSampled } from '../support/sampling-assertions.ts';
import { identity, negativeSpec, numbersFrom, TRAIN } from '../support/sampling-specs.ts';

const keys = tableFromArrays({ item: Int32Array.from({ length: 250_000 }, (_, row) => row) });
const wide = { name: 'wide', kind: 'dense', width: 300, separator: '|' };
const items = tableOf(
  { item: 'int32', wide: 'utf8' },
  numbersFrom(0, 4000).map((item) => ({ item, wide: null })),
);
/** Each needs an array of over 4 MiB. */
const TOO_LARGE = {
  vocabulary: { features: [vocabulary('item')] },
  'item table': negativeSpec({ items, count: 3, features: ['item', 'wide'] }, { features: [identity('item'), wide] }),
};
const onSmallGpu = (action) => withEnvironment({ SERRATE_TEST_GPU: 'small' }, action);

for (const [name, spec] of Object.entries(TOO_LARGE)) {
  const rows = keys.slice(0, 50);
  const fitOn = (options) => fit(spec, spec.sampler ? rows : keys, options);
  const loadOn = async (options) => loadEncoder(await savedFolder(await fitOn(CPU)), options);
  const USES = [
    [fitOn, 'encode'],
    [fitOn, 'encodeSync'],
    [loadOn, 'encode'],
  ];

  test(`auto refuses device output where its ${name} does not fit, and goes on with host batches`, () =>
    onSmallGpu(async () => {
      const expected = (await fitOn(CPU)).encodeSync(rows, TRAIN);
      for (const [make, call] of USES) {
        const encoder = await make({ device: 'auto' });
        const onDevice = () => encoder[call](rows, { ...TRAIN, output: 'device' });
        await assertRefused(onDevice, { code: 'DEVICE', words: ['out of memory'] });
        assertSampled(await encoder[call](rows, { ...TRAIN, step: 0 }), expected);
        assert.is(encoder.device, 'cpu');
      }
    }));

  test(`cuda throws where its ${name} does not fit`, () =>
    onSmallGpu(async () => {
      for (const [make, call] of USES) {
        const use = async () => (await make({ device: 'cuda' }))[call](rows, TRAIN);
        await assertRefused(use, { code: 'DEVICE', words: ['out of memory', 'cpu'] });
      }
    }));
}

test('tables that fit stay on a small GPU', () =>
  onSmallGpu(async () => {
    const encoder = await fit(TOO_LARGE.vocabulary, keys.slice(0, 1000));
    const batch = await encoder.encode(keys.slice(0, 3000), { output: 'device' });
    assert.equal([batch.rows, encoder.device], [3000, 'simulated']);
  }));

test.run();
