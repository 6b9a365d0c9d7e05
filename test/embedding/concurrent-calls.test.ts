import { fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { savedDigests, savedFolder } from '../support/fitted-parts.ts';
import { errorOf } from '../support/refusals.ts';
import { SHOP_SPECS, shopClicks, shopTable } from '../support/sampling-shop.ts';
import { numbersFrom } from '../support/sampling-specs.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';
import { digestOf } from './support/digest.mjs';

const rows = clickRows(1500);
const table = clickTable(rows, { cuts: [500, 1000] });
const file = scratchFile('clicks.csv', clickText(rows));
const shop = shopTable(shopClicks(200));

/** Released memory goes to the calls that are still running. */
function used(batch) {
  const digest = digestOf(batch);
  batch.release();
  return digest;
}

async function pass(loader, between = () => {}) {
  const digests = [];
  for await (const batch of loader) digests.push(await between(), used(batch));
  return digests;
}

/** Each takes an encoder, and a number that makes the call differ from its neighbours. */
const CLICK_CALLS = [
  (encoder, number) => encoder.encode(table.slice(number)).then(used),
  (encoder, number) => encoder.encode(rows.slice(number, 2 * number)).then(used),
  (encoder, number) => pass(encoder.batches(file, { mode: 'train', epoch: number, batchSize: 400 })),
  (encoder, number) => pass(encoder.batches(table, { batchSize: 300 }), () => used(encoder.encodeSync(rows[number]))),
  (encoder, number) => pass(encoder.batches(file, { batchSize: 500 }), () => encoder.decode('url', [number])),
  (encoder, number) => errorOf(() => encoder.encode([...rows.slice(0, number), { price: 'free' }])).then(String),
  (encoder) => savedDigests(encoder),
  (encoder) => pass(encoder.batches(table, { batchSize: 800 }), () => encoder.inspect()),
];

const SAMPLING_CALLS = [
  (encoder, step) => encoder.encode(shop, { mode: 'train', step }).then(used),
  (encoder, seed) => pass(encoder.batches(shop, { mode: 'train', seed, batchSize: 70 })),
  (encoder, step) =>
    pass(encoder.batches(shop, { batchSize: 100 }), () => used(encoder.encodeSync(shop, { mode: 'train', step }))),
];

/** `open` gives a fresh encoder, so that whatever is built on first use is raced for. */
async function assertAsSerial(open, kinds, rounds) {
  const calls = numbersFrom(0, rounds * kinds.length).map(
    (number) => (encoder) => kinds[number % kinds.length](encoder, number),
  );
  const [alone, shared] = [await open(1), await open(3)];
  const expected = [];
  for (const call of calls) expected.push(digestOf(await call(alone)));
  assert.equal((await Promise.all(calls.map((call) => call(shared)))).map(digestOf), expected);
}

testEveryVariant(
  'calls of every kind at once give what they give in turn, on a fitted and a loaded encoder',
  async (options) => {
    await assertAsSerial((threads) => fit(clickSpec, table, { ...options, threads }), CLICK_CALLS, 2);
    const folder = await savedFolder(await fit(clickSpec, table));
    await assertAsSerial((threads) => loadEncoder(folder, { ...options, threads }), CLICK_CALLS, 2);
  },
);

testEveryVariant("calls that sample at once do not change each other's draws", async (options) => {
  for (const spec of [SHOP_SPECS.negatives, SHOP_SPECS.TDM])
    await assertAsSerial((threads) => fit(spec, shop, { ...options, threads }), SAMPLING_CALLS, 2);
});

test('calls may ask for more sets of features at once than the encoder keeps plans for', async () => {
  const names = SHOP_SPECS.masks.features.map(({ name }) => name);
  const encodeSome = (encoder, number) =>
    encoder.encode(shop, { features: names.filter((_, at) => ((number + 1) >> at) & 1) }).then(used);
  await assertAsSerial((threads) => fit(SHOP_SPECS.masks, shop, { threads }), [encodeSome], 100);
});

test('loaders that nobody pulls from hold up no other call, even on one thread', async () => {
  const encoder = await fit(clickSpec, table, { threads: 1 });
  const expected = used(encoder.encodeSync(table));
  const idle = numbersFrom(0, 20).map(() => encoder.batches(file, { batchSize: 10 }));
  await Promise.all(idle.map((loader) => loader[Symbol.asyncIterator]().next()));
  assert.is(used(await encoder.encode(table)), expected);
  assert.equal((await collect(encoder.batches(file))).map(used), [expected]);
  await Promise.all(idle.map((loader) => loader.close()));
});

test.run();
