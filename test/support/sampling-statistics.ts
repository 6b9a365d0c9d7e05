import * as assert from 'uvu/assert';

/** The normal quantile that a fair sampler passes 9,999 times in 10,000. Seeds are fixed, so no run differs. */
const NORMAL_LIMIT = 3.72;
/** The chi-squared approximation needs about this many draws of each outcome. */
const FEWEST_EXPECTED = 5;

/** `count`, or a tenth of it on the simulated GPU, which is slow. */
export const drawsFor = (count) => (process.env.SERRATE_TEST_GPU ? count / 10 : count);

/** Wilson and Hilferty's approximation. */
function chiSquaredLimit(degrees) {
  const variance = 2 / (9 * degrees);
  return degrees * (1 - variance + NORMAL_LIMIT * Math.sqrt(variance)) ** 3;
}

/** A chi-squared test that `draws` follow `weights`, pairs of an outcome and its weight. No other outcome may occur. */
export function assertDistribution(draws, weights, what = 'draws') {
  const possible = [...weights].filter(([, weight]) => weight > 0);
  const total = possible.reduce((sum, [, weight]) => sum + weight, 0);
  const counts = new Map(possible.map(([outcome]) => [outcome, 0]));
  for (const outcome of draws) {
    const count = counts.get(outcome);
    if (count === undefined) assert.unreachable(`${what}: ${outcome} must never be drawn`);
    counts.set(outcome, count + 1);
  }
  let statistic = 0;
  for (const [outcome, weight] of possible) {
    const expected = (draws.length * weight) / total;
    assert.ok(expected >= FEWEST_EXPECTED, `${what}: ${draws.length} are too few to test ${outcome}`);
    statistic += (counts.get(outcome) - expected) ** 2 / expected;
  }
  const limit = chiSquaredLimit(possible.length - 1);
  assert.ok(
    statistic < limit,
    `${what}: chi-squared is ${statistic}, over ${limit}: ${[...counts].slice(0, 20).join(' ')}`,
  );
}

export const evenly = (outcomes) => outcomes.map((outcome) => [outcome, 1]);

/** The weights of ordered pairs "a,b", where b is drawn from what a leaves. */
export function pairsWithoutReplacement(weights) {
  const total = weights.reduce((sum, [, weight]) => sum + weight, 0);
  return weights.flatMap(([a, first]) =>
    weights.filter(([b]) => b !== a).map(([b, second]) => [`${a},${b}`, (first * second) / (total - first)]),
  );
}

/** The weights of ordered pairs "a,b" of independent draws. */
export function independentPairs(firsts, seconds = firsts) {
  return firsts.flatMap(([a, first]) => seconds.map(([b, second]) => [`${a},${b}`, first * second]));
}

/** "a,b" for the first two values, the next two, and so on. */
export function inPairs(values) {
  return Array.from({ length: values.length >> 1 }, (_, pair) => `${values[2 * pair]},${values[2 * pair + 1]}`);
}
