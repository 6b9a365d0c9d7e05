import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertProbabilities, valuesOf, warningsOf } from '../support/sampling-assertions.ts';
import { arrowOf, clicksOn, negativeSpec, numbersFrom, sequenceSpec, TRAIN } from '../support/sampling-specs.ts';
import { assertDistribution, drawsFor, evenly, independentPairs, inPairs } from '../support/sampling-statistics.ts';
import { testEveryVariant } from '../support/variants.ts';

/** Item n has weight `weights[n]`. */
const weighing = (weights) => ({ items: arrowOf({ item: [...weights.keys()], weight: weights }), weight: 'weight' });
const apartFrom = (excluded, weights) => [...weights.entries()].filter(([item]) => !excluded.includes(item));

async function draw(sampler, inputs, options) {
  const encoder = await createEncoder(negativeSpec(sampler), options);
  const { items } = await encoder.encode(clicksOn(inputs), { ...TRAIN, seed: 1 });
  assert.is(items.rows, inputs.length + sampler.count);
  return items.sparse.values.subarray(inputs.length);
}

testEveryVariant('draws are uniform without a weight, and independent', async (options) => {
  const items = numbersFrom(0, 13);
  const drawn = await draw(
    { items: arrowOf({ item: items }), count: drawsFor(100_000), exclude: 'none' },
    [0],
    options,
  );
  assertDistribution(drawn, evenly(items));
  assertDistribution(inPairs(drawn), independentPairs(evenly(items)));
});

testEveryVariant('draws follow the weights, at any scale, and never give an item of weight 0', async (options) => {
  for (const scale of [1, 1e-300, 1e300]) {
    const weights = numbersFrom(0, 60).map((item) => (item % 7 === 0 ? 0 : 1 / (item + 1)));
    const sampler = { ...weighing(weights.map((weight) => weight * scale)), count: drawsFor(100_000), exclude: 'none' };
    assertDistribution(await draw(sampler, [1], options), weights.entries(), `scale ${scale}`);
  }
});

for (const [share, count] of [
  [0.3, 1_000_000],
  [0.9, 50_000],
  [0.999, 1_000_000],
  [1 - 1e-12, 50_000],
]) {
  testEveryVariant(`${count} draws are fair, and avoid a batch that has ${share} of the weight`, async (options) => {
    const excluded = [0, 1, 17, 18, 19, 39];
    const small = numbersFrom(0, 40).map((item) => (excluded.includes(item) ? 0 : item % 5));
    const large = (small.reduce((sum, weight) => sum + weight) * share) / (1 - share) / excluded.length;
    const weights = small.map((weight, item) => (excluded.includes(item) ? large : weight));
    const drawn = await draw({ ...weighing(weights), count: drawsFor(count) }, [...excluded, 17, 1000], options);
    assertDistribution(drawn, apartFrom(excluded, weights));
  });
}

testEveryVariant('uniform draws are fair when the batch holds nearly every item', async (options) => {
  const [items, left] = [numbersFrom(0, 3000), [0, 1500, 1501, 2999]];
  const inputs = items.filter((item) => !left.includes(item));
  const drawn = await draw({ items: arrowOf({ item: items }), count: drawsFor(20_000) }, inputs, options);
  assertDistribution(drawn, evenly(left));
});

testEveryVariant('draws are fair among what positives leave, items without edges included', async (options) => {
  const weights = [5000, 1, 2, 3000, 3, 4, 900, 5];
  const positives = arrowOf({ user: [0, 1, 1, 7], item: [0, 3, 0, 5] });
  const sampler = { ...weighing(weights), count: drawsFor(50_000), user: 'user', positives };
  await warningsOf(async () => {
    assertDistribution(await draw(sampler, [6, 1], options), apartFrom([0, 3, 6, 1], weights));
  });
});

testEveryVariant(
  'countPower weighs an item by its count in the fit, and never draws one that it did not see',
  async (options) => {
    const counts = [1, 4, 0, 9, 30, 2];
    const seen = counts.flatMap((count, item) => Array(count).fill(item));
    const source = arrowOf({ user: [...seen, 0], item: [...seen, 99] });
    for (const countPower of [0.75, -1]) {
      const sampler = { items: arrowOf({ item: [...counts.keys()] }), weight: { countPower }, count: drawsFor(30_000) };
      const batch = await (await fit(negativeSpec(sampler), source, options)).encode(clicksOn([5]), TRAIN);
      const weights = counts.map((count) => (count === 0 ? 0 : count ** countPower));
      const total = weights.reduce((sum, weight) => sum + weight);
      const items = valuesOf(batch.items, 'item');
      assertDistribution(items.slice(1), apartFrom([5], weights), `power ${countPower}`);
      assertProbabilities(
        batch,
        items.map((item, row) => weights[item] / (row === 0 ? total : total - weights[5])),
      );
    }
  },
);

testEveryVariant(
  "a sequence's negatives are fair, and never a target of the batch where it is excluded",
  async (options) => {
    const weights = [3, 4000, 1, 2, 5000, 4, 0];
    const count = drawsFor(30_000);
    const encoder = await createEncoder(sequenceSpec({ ...weighing(weights), count, exclude: 'batch' }), options);
    const items = valuesOf((await encoder.encode([{ clicks: '0;1' }, { clicks: '2;4' }], TRAIN)).items, 'item');
    const [first, second] = [items.slice(1, count + 1), items.slice(count + 2)];
    const allowed = apartFrom([1, 4], weights);
    assertDistribution([...first, ...second], allowed);
    assertDistribution(
      first.map((item, at) => `${item},${second[at]}`),
      independentPairs(allowed),
    );
  },
);

test('seeds, epochs and steps each give draws of their own', async () => {
  const items = numbersFrom(0, 5);
  const encoder = await createEncoder(negativeSpec({ items: arrowOf({ item: items }), count: 2 }), { device: 'cpu' });
  const rows = clicksOn([9]);
  for (const option of ['seed', 'epoch', 'step']) {
    const drawn = numbersFrom(0, 600).map(
      (value) => encoder.encodeSync(rows, { ...TRAIN, [option]: value }).items.sparse.values,
    );
    const neighbours = drawn.slice(1).map((values, at) => `${drawn[at][2]},${values[1]}`);
    assertDistribution(inPairs(drawn.map((values) => values[1])), independentPairs(evenly(items)), option);
    assertDistribution(neighbours, independentPairs(evenly(items)), `${option}, shifted`);
  }
  const wide = await createEncoder(negativeSpec({ items: arrowOf({ item: items }), count: 40 }), { device: 'cpu' });
  const keys = [
    {},
    { seed: 1 },
    { epoch: 1 },
    { step: 1 },
    { seed: 1, epoch: 1 },
    { seed: 2 ** 32 },
    { step: 2 ** 32 },
  ];
  const spelt = keys.map((key) => wide.encodeSync(rows, { ...TRAIN, ...key }).items.sparse.values.join());
  assert.is(new Set(spelt).size, keys.length);
});

test.run();
