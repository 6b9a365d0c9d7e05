import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runProgram } from '../support/processes.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';

test('a simulated GPU meets no target, and a planted drop fails the command', () => {
  const settings = { rows: 300, seed: 1, threads: 2, device: 'cuda' };
  const planted = [
    { entrant: 'serrate on the GPU', peer: false, rowsPerSecond: { median: 1 } },
    { entrant: 'serrate on all cores', peer: false, rowsPerSecond: { median: 1e15 } },
  ];
  const earlier = {
    machine: { gpus: [], isGpuSimulated: true },
    settings,
    cases: [{ name: 'gpu-arrow', results: planted }],
  };
  const baseline = scratchFile('earlier.json', JSON.stringify(earlier));
  const json = scratchPath('bench.json');
  const flags = Object.entries({ ...settings, only: 'gpu-arrow', runs: 1, data: scratchFolder(), json, baseline });
  const { status, stdout, stderr } = runProgram(
    [process.execPath, '--import=tsx', 'bench/main.ts', ...flags.map(([name, value]) => `--${name}=${value}`)],
    { env: { ...process.env, SERRATE_TEST_GPU: 'simulated' } },
  );
  assert.is(status, 1, stderr);
  for (const line of [/The GPU is SIMULATED/, /on the GPU .* ok$/m, /on all cores .* DROPPED$/m])
    assert.match(stdout, line);
  const [{ results, agreed, targets }] = JSON.parse(readFileSync(json, 'utf8')).cases;
  assert.equal([results.map(({ device }) => device), agreed.length], [['simulated', 'cpu'], 2]);
  assert.equal(
    targets.map((target) => target.status),
    ['not measured', 'not measured'],
  );
});

test.run();
