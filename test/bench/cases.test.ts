import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withDelays } from '../../bench/cases/event-loop.ts';
import { allCases } from '../../bench/cases/index.ts';
import { longRunCase } from '../../bench/cases/long-run.ts';
import { loadCase } from '../../bench/harness/load-case.ts';
import { scratchFolder } from '../support/scratch.ts';

test('every case is in the file of its name', async () => {
  for (const benchCase of allCases) assert.is(await loadCase(benchCase.name), benchCase);
});

test('a run that never lets the event loop turn is seen to block it', async () => {
  const blockedMs = 50;
  const trial = withDelays({
    run: async () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, blockedMs),
  });
  await trial.run();
  // Load can only add to a delay.
  assert.ok((await trial.finish())['ms of delay at most'] > blockedMs / 2);
});

test('the long run makes its share of 100,000 batches', async () => {
  const settings = { rows: 4096, seed: 1, threads: 1, device: 'cpu', data: scratchFolder(), scratch: scratchFolder() };
  const trial = await longRunCase.entrants[1].setUp(await longRunCase.prepare(settings), settings);
  assert.is(await trial.run(), trial.rows);
  // 103 batches, rounded up to whole passes of 16.
  assert.is((await trial.finish()).batches, 112);
});

test.run();
