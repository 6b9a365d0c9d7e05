import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { changesSince, readBaseline } from '../../bench/report/baseline.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';

const chosen = [{ name: 'text', entrants: [{ name: 'serrate' }, { name: 'pyarrow' }] }];

function reportOf({ rate = 1000, peerRate = 10, name = 'text', machine = {}, ...settings } = {}) {
  const results = [
    { entrant: 'serrate', peer: false, rowsPerSecond: { median: rate } },
    { entrant: 'pyarrow', peer: true, rowsPerSecond: { median: peerRate } },
  ];
  return {
    machine: { gpus: [{ name: 'H100' }], isGpuSimulated: false, ...machine },
    settings: { rows: 100, seed: 1, threads: 2, runs: 3, device: 'cuda', ...settings },
    cases: [{ name, results }],
  };
}

const fileOf = (report) => scratchFile('bench.json', JSON.stringify(report));
const refusalOf = (path) => readBaseline(path, reportOf(), chosen).then(assert.unreachable, ({ message }) => message);

test("a drop of 10% in Serrate's rate counts, and a smaller one or a peer's does not", async () => {
  const baseline = await readBaseline(fileOf(reportOf({ runs: 5 })), reportOf(), chosen);
  for (const [rate, hasDropped] of [
    [2000, false],
    [1000, false],
    [901, false],
    [900, true],
  ]) {
    assert.equal(changesSince(baseline, reportOf({ rate, peerRate: 1 })), [
      { name: 'text: serrate', ratio: rate / 1000, hasDropped },
    ]);
  }
});

test('a baseline from other conditions, or with nothing to compare, is refused', async () => {
  for (const [changes, reason] of [
    [{ rows: 5 }, 'has --rows 5, and this run has 100'],
    [{ seed: 2 }, 'has --seed 2'],
    [{ threads: 16 }, 'has --threads 16'],
    [{ device: 'cpu' }, 'has --device cpu'],
    [{ machine: { gpus: [{ name: 'H200' }] } }, 'has GPU H200, and this run has H100'],
    [{ machine: { isGpuSimulated: true } }, 'has GPU simulated'],
    [{ name: 'fit' }, "has none of this run's cases"],
    [{ rate: null }, 'is not a report'],
  ]) {
    assert.match(await refusalOf(fileOf(reportOf(changes))), reason);
  }
  assert.match(await refusalOf(scratchPath('absent.json')), 'cannot be read');
});

test.run();
