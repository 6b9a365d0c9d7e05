// Stored sums are of use only while rows keep their folds, and sources their fingerprints.
import { fileURLToPath } from 'node:url';
import { loadEncoder, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CPU } from '../support/fitted-parts.ts';
import { folderOf, IN_ORDER, valuesIn } from '../support/key-statistics.ts';
import { fitStatistic } from '../support/reference/key-statistics.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { LOG, SPEC } from './stored/statistic.ts';

const stored = (name) => fileURLToPath(new URL(`fixtures/statistic/${name}`, import.meta.url));

test('a stored statistic, and its stored parts, train on the files that they were fitted on', async () => {
  const source = folderOf(LOG);
  for (const encoder of [await loadEncoder(stored('encoder'), CPU), await merge(stored('parts'), CPU)]) {
    for (const feature of SPEC.features) {
      const reference = fitStatistic(feature, LOG);
      const expected = LOG.map((row) => Math.fround(reference(row, 'train')[0]));
      const check = async () => assert.equal(await valuesIn(encoder, source, IN_ORDER, feature.name), expected);
      assert.equal(await warningsOf(check), []);
    }
  }
});

test.run();
