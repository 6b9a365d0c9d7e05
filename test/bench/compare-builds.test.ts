import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compareBuilds } from '../../bench/against/compare-builds.ts';

test('the sides take turns to go first, and each ratio is of two neighbouring runs', () => {
  const order = [];
  const sideOf = (name, seconds) => ({
    prepare: () => name,
    measure({ workload, entrant }) {
      order.push(`${entrant} on ${workload}`);
      return { rows: 60, bytes: 1, peakBytes: 1, device: 'cpu', seconds: seconds.shift() };
    },
  });
  const benchCase = { name: 'text', entrants: [{ name: 'serrate' }, { name: 'pyarrow', peer: true }] };
  const { pairings } = compareBuilds(benchCase, [sideOf('new', [1, 10, 2]), sideOf('old', [2, 30, 3])], 3);
  assert.equal(
    order,
    ['new', 'old', 'old', 'new', 'new', 'old'].map((side) => `serrate on ${side}`),
  );
  assert.equal(pairings[0].ratio, { median: 2, min: 1.5, max: 3 });
});

test.run();
