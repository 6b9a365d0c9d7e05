import { doctor } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runSerrate } from '../support/processes.ts';

test('doctor --json agrees with the API', () => {
  const report = JSON.parse(runSerrate(['doctor', '--json']).stdout);
  assert.is(report.instructionSet, doctor().instructionSet);
  assert.is(report.cuda.devices.length, doctor().cuda.devices.length);
});

test('doctor names the instruction set and speaks of the GPU', () => {
  const { stdout } = runSerrate(['doctor'], { env: { ...process.env, SERRATE_SIMD: 'off' } });
  assert.match(stdout, /portable/i);
  assert.match(stdout, /cuda|gpu/i);
});

test.run();
