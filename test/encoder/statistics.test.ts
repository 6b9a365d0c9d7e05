import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { seededRandom } from '../support/click-log.ts';
import { withBlocks } from '../support/environment.ts';
import { boundariesOf, deviationOf, meanOf, medianOf } from '../support/reference/statistics.ts';
import { testEveryVariant } from '../support/variants.ts';

const QUANTILES = 20;
const MOST_BINS = 65_536;

const summarized = {
  features: [
    { name: 'median', column: 'x', kind: 'dense', fill: 'median' },
    { name: 'bands', column: 'x', kind: 'sparse', ids: { method: 'buckets', quantiles: QUANTILES } },
    { name: 'z', column: 'x', kind: 'dense', fill: 'mean', normalize: { method: 'zscore' } },
  ],
};

async function fittedOn(values, options) {
  const encoder = await fit(summarized, columnOf('float64', values), options);
  return encoder.inspect().features.map(({ fitted }) => fitted);
}

const random = seededRandom(3);
const draw = (length, value) => Array.from({ length }, value);

/** Each is some values, and how far below a true result of that size a fitted one may lie. */
const SAMPLES = {
  '65,536 distinct values': [draw(MOST_BINS, (_, at) => (at - 9000.1) * (1 + at / 7)), () => 0],
  'values over 64 powers of two': [draw(150_000, () => 2 ** (random() * 64 - 32)), (size) => size / 1000],
  'values of both signs': [draw(150_000, (_, at) => (at % 3 ? -1 : 1) * 2 ** (random() * 32)), (size) => size / 1000],
  'timestamps of one day': [draw(150_000, () => 1.7e12 + Math.floor(random() * 86_400_000)), () => 2048],
};

for (const [name, [values, allowance]] of Object.entries(SAMPLES)) {
  const exact = [medianOf(values), ...boundariesOf(values, QUANTILES)];

  test(`the median and quantiles of ${name} are within the stated error`, async () => {
    const [{ fill }, { boundaries }] = await fittedOn(values);
    assert.is(boundaries.length, QUANTILES - 1);
    for (const [at, found] of [fill, ...boundaries].entries()) {
      assert.ok(found <= exact[at] && exact[at] - found <= allowance(Math.abs(exact[at])), `${found} for ${exact[at]}`);
    }
  });

  testEveryVariant(`the statistics of ${name} depend on neither row order nor threads`, async (options) => {
    const expected = await fittedOn(values, { device: 'cpu', threads: 1 });
    const sorted = [...Float64Array.from(values).sort()];
    assert.equal(await withBlocks({ rows: 1001 }, () => fittedOn(sorted, { ...options, threads: 5 })), expected);
  });
}

testEveryVariant('the mean is rounded once, however much cancels', async (options) => {
  const large = draw(1000, () => 2 ** (random() * 100));
  const values = [...large, ...draw(1000, () => random() - 0.3), ...large.map((value) => -value)];
  const [, , { fill, mean, std }] = await fittedOn(values, options);
  assert.equal([fill, mean], [meanOf(values), meanOf(values)]);
  assert.ok(Math.abs(std / deviationOf(values) - 1) <= 2 * Number.EPSILON, `${std} is not ${deviationOf(values)}`);
});

test.run();
