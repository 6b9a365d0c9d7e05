// Device batches that are never released. Each script runs alone, so that all the GPU's memory is its own.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runScript } from '../support/processes.ts';
import { simulating } from '../support/simulation.ts';
import { denseSpec } from '../support/single-feature.ts';

const SETUP = `
  import { setImmediate } from 'node:timers/promises';
  import { setFlagsFromString } from 'node:v8';
  import { runInNewContext } from 'node:vm';
  import { createEncoder } from 'serrate';
  const { addon } = await import(new URL('addon/addon.js', import.meta.resolve('serrate')).href);
  setFlagsFromString('--expose-gc');
  const gc = runInNewContext('gc');
  const encoder = await createEncoder(args);
  const encode = (x) => encoder.encodeSync({ x }, { output: 'device' });
  const heldBytes = () => addon().readSimulation().heldBytes;
  async function printWhetherHeld() {
    encoder.close();
    for (let turn = 0; turn < 3; turn++) await setImmediate(gc());
    console.log(heldBytes() > 0);
  }
`;
const run = (script) => simulating(() => runScript(SETUP + script, { args: denseSpec() }));

test('one that is dropped is freed, from encode and from a loader', async () => {
  const script = `
    await (async () => {
      const { tableFromArrays } = await import('apache-arrow');
      encode(1);
      for await (const batch of encoder.batches(tableFromArrays({ x: [1, 2] }), { batchSize: 1, output: 'device' }));
    })();
    await printWhetherHeld();`;
  assert.is(await run(script), 'false');
});

test('one is kept while any of its arrays is, and once it has been shared', async () => {
  assert.is(await run('globalThis.kept = encode(1).dense.values; await printWhetherHeld();'), 'true');
  assert.is(await run('(() => encode(1).share())(); await printWhetherHeld();'), 'true');
});

test("one that outlives its encoder does not keep the encoder's idle memory", async () => {
  const script = `
    const [kept, ...others] = [0, 1, 2, 3, 4, 5, 6, 7].map(encode);
    const before = heldBytes();
    for (const batch of others) batch.release();
    encoder.close();
    console.log(heldBytes() < before / 4, kept.toHost().dense.values[0]);`;
  assert.is(await run(script), 'true 0');
});

test('a loop that never yields reuses the memory of those that it drops, and spoils none that it keeps', async () => {
  const script = `
    const kept = encode(7);
    for (let x = 0; x < 2000; x++) encode(x);
    console.log(JSON.stringify([heldBytes(), kept.toHost().dense.values[0]]));`;
  const [heldBytes, value] = JSON.parse(await run(script));
  // Each takes 2 MiB.
  assert.ok(heldBytes < 2 ** 30, `${heldBytes} bytes are held`);
  assert.is(value, 7);
});

test.run();
