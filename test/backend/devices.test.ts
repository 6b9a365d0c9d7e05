import { setImmediate } from 'node:timers/promises';
import { createEncoder, doctor, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatch } from '../support/batch-assertions.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { withEnvironment } from '../support/environment.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchPath } from '../support/scratch.ts';
import { hasGpu } from '../support/variants.ts';

const rows = clickRows(500);
const table = clickTable(rows);
const denseOnlySpec = { features: clickSpec.features.filter(({ kind }) => kind === 'dense') };

const testWithGpu = hasGpu ? test : test.skip;
const testWithoutGpu = hasGpu ? test.skip : test;
const withTestGpu = (kind, action) => withEnvironment({ SERRATE_TEST_GPU: kind }, action);

async function saveAndLoad(spec, options) {
  const folder = scratchPath('encoder');
  await (await fit(spec, table, { device: 'cpu' })).save(folder);
  return loadEncoder(folder, options);
}

const MAKERS = [
  ['fit', clickSpec, (spec, options) => fit(spec, table, options)],
  ['createEncoder', denseOnlySpec, createEncoder],
  ['loadEncoder', clickSpec, saveAndLoad],
];

async function warningsDuring(action) {
  const warnings = [];
  const listener = (warning) => warnings.push(warning.name);
  process.on('warning', listener);
  try {
    await action();
    await setImmediate();
  } finally {
    process.off('warning', listener);
  }
  return warnings;
}

for (const [maker, spec, make] of MAKERS) {
  const assertWorksOn = async (expectedDevice, options) => {
    const encoder = await make(spec, options);
    for (const _use of ['first', 'second']) {
      assertBatch(await encoder.encode(table), fitReference(spec, rows).encode(rows));
    }
    assert.match(encoder.device, expectedDevice, `the device is ${encoder.device}`);
  };
  const assertCudaRefused = (words) =>
    assertRefused(async () => (await make(spec, { device: 'cuda' })).encode(table), { code: 'DEVICE', words });

  test(`${maker}: auto and cuda take a sound device without a warning`, () =>
    withTestGpu('simulated', async () => {
      for (const device of ['auto', 'cuda']) {
        assert.equal(await warningsDuring(() => assertWorksOn(/^simulated$/, { device })), []);
      }
    }));

  for (const fault of ['mismatching', 'failing']) {
    test(`${maker}: auto warns once of a ${fault} device and uses the CPU`, () =>
      withTestGpu(fault, async () => {
        assert.equal(await warningsDuring(() => assertWorksOn(/^cpu$/, { device: 'auto' })), ['SerrateWarning']);
      }));

    test(`${maker}: cuda refuses a ${fault} device`, () => withTestGpu(fault, () => assertCudaRefused([/cpu/i])));

    test(`${maker}: cpu never touches a ${fault} device`, () =>
      withTestGpu(fault, async () => {
        assert.equal(await warningsDuring(() => assertWorksOn(/^cpu$/, { device: 'cpu' })), []);
      }));
  }

  testWithoutGpu(`${maker}: with no GPU, the default is the CPU and cuda is a clear error`, () =>
    withTestGpu(undefined, async () => {
      assert.equal(await warningsDuring(() => assertWorksOn(/^cpu$/)), []);
      await assertCudaRefused([/cuda|gpu/i, /cpu|auto/i]);
    }),
  );

  testWithGpu(`${maker}: with a GPU, it is the default and passes its check`, () =>
    withTestGpu(undefined, async () => {
      assert.equal(await warningsDuring(() => assertWorksOn(/^cuda/)), []);
    }),
  );
}

test('a GPU number that the machine lacks is refused', () =>
  withTestGpu(undefined, () =>
    assertRefused(() => createEncoder(denseOnlySpec, { device: 'cuda:99' }), { code: 'DEVICE' }),
  ));

test('doctor names the instruction set in use', async () => {
  assert.is((await withEnvironment({ SERRATE_SIMD: 'off' }, doctor)).instructionSet, 'portable');
  assert.match((await withEnvironment({ SERRATE_SIMD: undefined }, doctor)).instructionSet, /^(avx2|portable)$/);
});

test.run();
