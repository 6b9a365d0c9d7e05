// What users get holds none of test/native.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { doctor } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withEnvironment } from '../support/environment.ts';
import { runScript } from '../support/processes.ts';

const shipped = doctor().addon;
const forTests = join(dirname(shipped), 'serrate_test.node');

const HOOKS = { SERRATE_TEST_GPU: 'simulated', SERRATE_TEST_BLOCK_BYTES: 7, SERRATE_TEST_BLOCK_ROWS: 3 };
const NO_HOOKS = Object.fromEntries(Object.keys(HOOKS).map((name) => [name, undefined]));
const PROBE = `
  import { createEncoder } from 'serrate';
  import { readTuning } from './dist/addon/tuning.js';
  const opening = createEncoder({ features: [{ name: 'x', kind: 'dense' }] }, { device: 'cuda' });
  const device = await opening.then((encoder) => encoder.device, (error) => error.code);
  const { blockBytes, blockRows } = readTuning(false);
  console.log(JSON.stringify({ device, blockBytes, blockRows }));
`;

const probe = (addon, variables) =>
  withEnvironment({ SERRATE_ADDON: addon, ...variables }, () => JSON.parse(runScript(PROBE)));

test('the shipped addon ignores the variables that the test addon obeys', async () => {
  assert.equal(await probe(forTests, HOOKS), { device: 'simulated', blockBytes: 7, blockRows: 3 });
  const usual = await probe(forTests, NO_HOOKS);
  assert.match(usual.device, /^(DEVICE|cuda:0)$/);
  assert.equal(await probe(shipped, HOOKS), usual);
});

test('only the test addon holds the simulated driver or the names of those variables', () => {
  for (const pattern of [/simulat/i, /SERRATE_TEST_/]) {
    assert.ok(pattern.test(readFileSync(forTests, 'latin1')), `the test addon lacks ${pattern}`);
    assert.not.ok(pattern.test(readFileSync(shipped, 'latin1')), `${shipped} holds ${pattern}`);
  }
});

test.run();
