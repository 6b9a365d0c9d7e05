// The package in python/ reads the `arrow` output that each release stored.
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { clickReference } from '../compatibility/stored/check-clicks.ts';
import { REQUESTS } from '../compatibility/stored/clicks.ts';
import { VERSIONS } from '../compatibility/stored/versions.ts';
import { runPython } from './support/python.ts';

const READ = `
from serrate import read_batches
[clicks], [negative] = [[one.map(lambda array: array.ravel().tolist()) for one in read_batches(path)] for path in args]
report({
    "sparse": [clicks.sparse.keys, clicks.sparse.values, clicks.sparse.lengths, clicks.sparse.weights],
    "ages": clicks.dense.values[3::4],
    "taps": [clicks.sequences["taps"].steps, clicks.sequences["taps"].values],
    "targets": [clicks.labels, clicks.sample_weights],
    "kept": clicks.kept.to_pydict(),
    "items": negative.items.sparse.values,
    "probabilities": negative.item_probabilities,
    "hard": negative.hard_negative_indices,
})
`;

for (const { name, folder } of VERSIONS) {
  test(`the batches of ${name} are read whole`, () => {
    const { keys, values, lengths, weights } = clickReference.encode(REQUESTS).sparse;
    assert.equal(runPython(READ, [join(folder, 'clicks.arrow'), join(folder, 'negative.arrows')]), {
      sparse: [keys, [...values], [...lengths], [...weights]],
      ages: [0, 10, 30, 49, 180].map((fromLeast) => Math.fround(fromLeast / 90)),
      taps: [
        [2, 0, 1, 0, 1],
        [1, 2, 3, 4, 5, 6, 7, 8],
      ],
      targets: [{ click: [1, 0, 0, 1, 1], heavy: [0, 1, 0, 0, 1] }, { weight: [1, 2, 1, 1, 4] }],
      kept: { color: ['crimson', 'blue', 'red', 'green', ''] },
      items: [13, 10, 10, 10, 13, 11, 2, 3, 3, 3, 2, 2],
      probabilities: [1 / 8, ...Array(3).fill(name === 'version-1' ? 4 / 8 : 1), 1 / 8, 2 / 8],
      hard: [0, 0, 0, 1],
    });
  });
}

test.run();
