import { createEncoder, fit, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect } from '../support/batch-columns.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { CPU } from '../support/fitted-parts.ts';
import { numberedSource, numberedSpec, sum } from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { assertSampled, warningsOf } from '../support/sampling-assertions.ts';
import { SHOP_SPECS, shopClicks, shopTable } from '../support/sampling-shop.ts';
import { TRAIN } from '../support/sampling-specs.ts';
import { scratchPath } from '../support/scratch.ts';
import { variants } from '../support/variants.ts';
import { shapesFile, shapesSpec } from '../support/written-files.ts';

const { addon } = await import(new URL('addon/addon.js', import.meta.resolve('serrate')).href);

const DEVICE = { output: 'device' };
const DTYPES = { Float32Array: 'float32', Int32Array: 'int32', BigInt64Array: 'int64' };
/** Of the widest vector load. */
const ALIGNMENT_BYTES = 16n;
const numbered = numberedSource('tables', [40])[0];

function testEveryGpu(name, body) {
  for (const variant of variants.filter((one) => one.name.includes('GPU')))
    test(`${name} (${variant.name})`, () => variant.run(body));
}

/** `[path, array]` for each array of a batch, on the host or not. */
function arraysIn(value, path = '') {
  if (ArrayBuffer.isView(value) || typeof value?.dtype === 'string') return [[path, value]];
  if (typeof value !== 'object' || path === '.kept') return [];
  return Object.entries(value).flatMap(([key, field]) => arraysIn(field, `${path}.${key}`));
}

const countOf = ({ shape }) => shape.reduce((count, size) => count * size);
const plainFieldsOf = (batch) =>
  JSON.parse(JSON.stringify({ ...batch, kept: 0 }, (_, field) => (arraysIn(field)[0]?.[0] === '' ? 0 : field)));

/** Checks the description of each array and its copy on the host, and then releases the batch. */
function assertOnDevice(batch, expected, device) {
  assert.equal(plainFieldsOf(batch), plainFieldsOf(expected));
  const [onHost, copy] = [new Map(arraysIn(expected)), batch.toHost()];
  const { pointer } = batch.dense.values;
  const { sizeBytes } = batch.share();
  let end = 0;
  assert.ok(pointer > 0n);
  for (const [path, array] of arraysIn(batch).sort(([, a], [, b]) => a.byteOffset - b.byteOffset)) {
    const { constructor: type, length, byteLength } = onHost.get(path);
    assert.equal(
      [array.device, array.pointer, array.dtype, countOf(array)],
      [device, pointer, DTYPES[type.name], length],
    );
    assert.is(array.shape.length, path.endsWith('dense.values') ? 2 : 1, path);
    assert.is((pointer + BigInt(array.byteOffset)) % ALIGNMENT_BYTES, 0n, `${path} is misaligned`);
    assert.is(array.byteOffset, new Map(arraysIn(copy)).get(path).byteOffset, `the place of ${path}`);
    if (length === 0) continue;
    assert.ok(array.byteOffset >= end && array.byteOffset + byteLength <= sizeBytes, `${path} is out of place`);
    end = array.byteOffset + byteLength;
  }
  for (const { dense } of [batch, batch.items ?? batch]) assert.is(dense.values.shape[1], sum(dense.lengthPerKey));
  batch.release();
  assertSampled(copy, expected);
  assert.equal([String(batch.kept), String(copy.kept)], [String(expected.kept), String(expected.kept)]);
}

async function assertEncodesAlike([onGpu, onCpu], rows, options) {
  const expected = onCpu.encodeSync(rows, options);
  assertOnDevice(onGpu.encodeSync(rows, { ...options, ...DEVICE }), expected, onGpu.device);
  assertOnDevice(await onGpu.encode(rows, { ...options, ...DEVICE }), expected, onGpu.device);
}

/** Holds every batch until the pass has ended. Gives their counts of rows. */
async function assertLoadsAlike([onGpu, onCpu], source, options) {
  const expected = await collect(onCpu.batches(source, options));
  const batches = await collect(onGpu.batches(source, { ...options, ...DEVICE }));
  assert.is(batches.length, expected.length);
  for (const [at, batch] of batches.entries()) assertOnDevice(batch, expected[at], onGpu.device);
  return expected.map(({ rows }) => rows);
}

const onBoth = (make, options) => Promise.all([make(options), make(CPU)]);

testEveryGpu('a device batch of any spec holds the arrays of a host batch', (options) =>
  checkProperty(20, featureScenarios({}), async ({ spec, types, training }) => {
    const table = tableOf(types, training, { cuts: [3] });
    const encoders = await onBoth((own) => fit(spec, table, own), options);
    await assertEncodesAlike(encoders, table);
    await assertLoadsAlike(encoders, table, { batchSize: 16 });
  }),
);

for (const [name, spec] of Object.entries(SHOP_SPECS)) {
  testEveryGpu(`so does one with ${name}`, async (options) => {
    const table = shopTable(shopClicks(20).map((row) => (spec.edges ? { ...row, rel: 'buys' } : row)));
    const encoders = await onBoth((own) => createEncoder(spec, own), options);
    await warningsOf(async () => {
      await assertEncodesAlike(encoders, table, { ...TRAIN, seed: 2, step: 3, keep: ['user'] });
      await assertEncodesAlike(encoders, table, { mode: 'predict' });
      await assertEncodesAlike(encoders, table.slice(0, 0), { ...TRAIN, step: 0 });
      await assertLoadsAlike(encoders, table, {
        ...TRAIN,
        batchSize: 6,
        shard: { index: 1, count: 2 },
        keep: ['user'],
      });
    });
  });
}

testEveryGpu('device batches are shuffled, sharded, emptied and given kept text as host ones are', async (options) => {
  const encoders = await onBoth((own) => createEncoder(shapesSpec, own), options);
  await assertLoadsAlike(encoders, shapesFile, { ...TRAIN, batchSize: 2, keep: 'all' });
  await assertLoadsAlike(encoders, shapesFile, { features: ['user'], batchSize: 2, dropRemainder: true });
  assert.equal(await assertLoadsAlike(encoders, shapesFile, { shard: { index: 4, count: 5 }, keep: ['note'] }), [0]);
  await assertEncodesAlike(encoders, []);
  await assertEncodesAlike(encoders, { user: 3 }, { features: ['user'] });
});

testEveryGpu('auto leaves even one row on the GPU when asked', async () => {
  const encoders = await onBoth((own) => createEncoder(numberedSpec, own), { device: 'auto' });
  encoders[0].encodeSync({ id: 1 });
  await assertEncodesAlike(encoders, { id: 1 });
  await assertLoadsAlike(encoders, numbered, { batchSize: 39 });
});

testEveryGpu('a batch outlives its loader and encoder, and a release spoils no other', async (options) => {
  const [encoder, onCpu] = await onBoth((own) => createEncoder(numberedSpec, own), options);
  const { device } = encoder;
  const held = [];
  for await (const batch of encoder.batches(numbered, { ...DEVICE, batchSize: 4 })) {
    if (held.length === 0) held.push(batch);
    else batch.release();
  }
  const [first] = held;
  encoder.close();
  first.toHost().release();
  assertOnDevice(first, onCpu.encodeSync(numbered.slice(0, 4)), device);
  first.release();
  for (const [path, array] of arraysIn(first)) assert.is(array.pointer, 0n, path);
  for (const use of [first.toHost, first.share]) await assertRefused(use, { code: 'BAD_OPTION', words: ['released'] });
});

testEveryGpu('share gives plain JSON that places each array', async (options) => {
  const batch = (await createEncoder(shapesSpec, options)).encodeSync(
    { user: 1, tags: '5:2' },
    { ...DEVICE, keep: 'all' },
  );
  const shared = batch.share();
  const { format, version, busId, handle, batch: described } = shared;
  assert.equal(JSON.parse(JSON.stringify(shared)), shared);
  assert.equal(Object.keys(shared).sort(), ['batch', 'busId', 'format', 'handle', 'sizeBytes', 'version']);
  assert.equal([format, version, Buffer.from(handle, 'base64').length], ['serrate-device-batch', 1, 64]);
  assert.match(busId, /^(simulated|[\da-f]+:[\da-f]{2}:[\da-f]{2}\.\d)$/i);
  assert.equal([plainFieldsOf(described), 'kept' in described], [plainFieldsOf(batch), false]);
  const places = arraysIn(batch).map(([path, { dtype, shape, byteOffset }]) => [path, { dtype, shape, byteOffset }]);
  assert.equal(arraysIn(described), places);
  batch.release();
});

/** How many device batches the addon made during `action`, and how many of those it was not told to free. */
async function batchesMadeBy(action) {
  const { requestBatch, encodeNow, drop } = addon();
  const [made, dropped] = [[], new Set()];
  const note = (result) => (result?.memory ? made.push(result.memory) && result : result);
  Object.assign(addon(), {
    requestBatch: (...args) => requestBatch(...args).then(note),
    encodeNow: (...args) => note(encodeNow(...args)),
    drop: (handle) => dropped.add(handle) && drop(handle),
  });
  try {
    await action(made);
  } finally {
    Object.assign(addon(), { requestBatch, encodeNow, drop });
  }
  return { made: made.length, held: made.filter((memory) => !dropped.has(memory)).length };
}

const EARLY_ENDS = {
  'a break': () => true,
  close: ({ loader }) => loader.close(),
  'an abort': ({ controller }) => controller.abort(),
  'a bad row': () => false,
};
for (const [name, end] of Object.entries(EARLY_ENDS)) {
  testEveryGpu(`the batches made ahead are released after ${name}`, async (options) => {
    const encoder = await createEncoder(numberedSpec, options);
    const controller = new AbortController();
    const source = numberedSource('tables', [8, 8, 8], name === 'a bad row' ? [20] : []);
    const loader = encoder.batches(source, { ...DEVICE, batchSize: 2, prefetch: 4, signal: controller.signal });
    const { made, held } = await batchesMadeBy(async () => {
      try {
        for await (const batch of loader) {
          batch.release();
          if (await end({ loader, controller })) break;
        }
      } catch (error) {
        if (error !== controller.signal.reason && error.row === undefined) throw error;
      }
    });
    assert.ok(made > 0 && loader.stats.rows < 24);
    assert.is(held, 0);
  });
}

testEveryGpu('a batch that arrives just after an abort is released', async (options) => {
  const encoder = await createEncoder(numberedSpec, options);
  const controller = new AbortController();
  const { made, held } = await batchesMadeBy(async () => {
    const { requestBatch } = addon();
    addon().requestBatch = (...args) => requestBatch(...args).finally(() => controller.abort());
    const loader = encoder.batches(numbered, { ...DEVICE, batchSize: 2, signal: controller.signal });
    assert.is(await errorOf(() => collect(loader)), controller.signal.reason);
  });
  assert.ok(made > 0);
  assert.is(held, 0);
});

testEveryGpu('a batch that is made and then not handed over is released', async (options) => {
  const encoder = await createEncoder(numberedSpec, options);
  const { made, held } = await batchesMadeBy(async (soFar) => {
    // On a slow machine, progress is also reported before the first batch.
    const onProgress = () => assert.is(soFar.length, 0, 'the caller failed');
    await errorOf(() => collect(encoder.batches(numbered, { ...DEVICE, batchSize: 16, onProgress })));
    const loader = encoder.batches(numbered, { ...DEVICE, batchSize: 16, dropRemainder: true });
    for await (const batch of loader) batch.release();
  });
  assert.ok(made > 3);
  assert.is(held, 0);
});

testEveryGpu('the CPU, debug and writers refuse device batches', async (options) => {
  const [onGpu, onCpu] = await onBoth((own) => createEncoder(numberedSpec, own), options);
  for (const call of ['encode', 'encodeSync', 'batches']) {
    const run = async (encoder, more) => {
      const result = await encoder[call](numbered, { ...DEVICE, ...more });
      if (call === 'batches') await collect(result);
    };
    await assertRefused(() => run(onCpu), { code: 'DEVICE', words: ['GPU', '"host"'] });
    await assertRefused(() => run(onGpu, { debug: true }), { code: 'BAD_OPTION', words: ['debug'] });
    await assertRefused(() => run(onGpu, { output: 'gpu' }), { code: 'BAD_OPTION', words: ['output'] });
  }
  const batch = onGpu.encodeSync(numbered, DEVICE);
  for (const name of ['out.jsonl', 'out.arrow', 'out.csv', 'out.parquet']) {
    const writer = await openWriter(scratchPath(name));
    await assertRefused(() => writer.write(batch), { code: 'BAD_OPTION', words: ['toHost'] });
    await writer.abort();
  }
  batch.release();
});

test.run();
