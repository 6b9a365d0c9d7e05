// What each `exclude` leaves to be drawn, and that `itemProbabilities` tells the truth about it.
import { readFileSync } from 'node:fs';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { dataPath, testWithData } from '../support/real-data.ts';
import { assertProbabilities, assertSampled, valuesOf } from '../support/sampling-assertions.ts';
import {
  arrowOf,
  clicksOn,
  EVAL,
  negativeSpec,
  numbersFrom,
  rowsOf,
  sequenceSpec,
  TRAIN,
} from '../support/sampling-specs.ts';
import { assertDistribution, drawsFor, evenly } from '../support/sampling-statistics.ts';
import { testEveryVariant } from '../support/variants.ts';

const WEIGHTS = [40, 20, 10, 5, 5, 3, 2, 2, 1, 12];
const weighted = { items: arrowOf({ item: [...WEIGHTS.keys()], weight: WEIGHTS }), weight: 'weight' };

/** For each target: its item, its negatives, and their probabilities. */
function targetsOf(batch, count) {
  const items = valuesOf(batch.items, 'item');
  return Array.from({ length: items.length / (count + 1) }, (_, target) => {
    const [first, end] = [target * (count + 1), (target + 1) * (count + 1)];
    return {
      item: items[first],
      share: batch.itemProbabilities[first],
      negatives: items.slice(first + 1, end),
      chances: batch.itemProbabilities.subarray(first + 1, end),
    };
  });
}

/** The draws follow the chances that came with them, which add up to 1 over exactly the items that are `left`. */
function assertDrawnAsStated(negatives, chances, left, what) {
  const stated = new Map(negatives.map((item, at) => [item, chances[at]]));
  assert.equal(
    [...stated.keys()].sort((a, b) => a - b),
    left,
    what,
  );
  assert.ok(Math.abs([...stated.values()].reduce((sum, chance) => sum + chance) - 1) < 1e-6, `${what}: the sum`);
  assertDistribution(negatives, stated, what);
}

const apartFrom = (...excluded) => [...WEIGHTS.keys()].filter((item) => !excluded.includes(item));

const LEFT = {
  row: [apartFrom(0, 1, 2), apartFrom(0, 1, 2), apartFrom(3, 0)],
  target: [apartFrom(1), apartFrom(2), apartFrom(0)],
  batch: Array(3).fill(apartFrom(0, 1, 2)),
  none: Array(3).fill(apartFrom()),
};

for (const [exclude, left] of Object.entries(LEFT)) {
  testEveryVariant(`a target's negatives follow itemProbabilities under "${exclude}"`, async (options) => {
    const count = drawsFor(20_000);
    const encoder = await createEncoder(sequenceSpec({ ...weighted, count, exclude }), options);
    const targets = targetsOf(await encoder.encode(rowsOf({ clicks: ['0;1;2', '3;0'] }), TRAIN), count);
    assert.equal(
      targets.map(({ item, share }) => [item, share]),
      [1, 2, 0].map((item) => [item, Math.fround(WEIGHTS[item] / 100)]),
    );
    for (const [at, { negatives, chances }] of targets.entries())
      assertDrawnAsStated(negatives, chances, left[at], `target ${at}`);
  });
}

for (const [exclude, left] of [
  [undefined, apartFrom()],
  ['none', apartFrom()],
  ['batch', apartFrom(0, 9)],
]) {
  testEveryVariant(`shared negatives follow itemProbabilities under ${exclude ?? 'the default'}`, async (options) => {
    const encoder = await createEncoder(negativeSpec({ ...weighted, count: drawsFor(20_000), exclude }), options);
    const batch = await encoder.encode(clicksOn([0, 9]), TRAIN);
    assertDrawnAsStated(valuesOf(batch.items, 'item').slice(2), batch.itemProbabilities.subarray(2), left, 'draws');
  });
}

testEveryVariant("a row's negatives are every item but its own, whatever its neighbours hold", async (options) => {
  const encoder = await createEncoder(sequenceSpec({ items: arrowOf({ item: [1, 2, 3, 4, 5] }), count: 200 }), options);
  const encode = async (clicks) => targetsOf(await encoder.encode(rowsOf({ clicks }), { ...TRAIN, step: 0 }), 200);
  const targets = await encode(['1;2;3', '3;4;1']);
  for (const [at, { negatives }] of targets.entries()) assertDistribution(negatives, evenly(at < 2 ? [4, 5] : [2, 5]));
  assert.equal((await encode(['1;2;3', '5;4', '4;5'])).slice(0, 2), targets.slice(0, 2));
});

testEveryVariant('a sequence sampler draws evalCount negatives in eval', async (options) => {
  const encoder = await createEncoder(sequenceSpec({ ...weighted, count: 2, evalCount: 5 }), options);
  const rows = rowsOf({ clicks: ['0;1'] });
  assert.is((await encoder.encode(rows, TRAIN)).items.rows, 3);
  assert.is((await encoder.encode(rows, EVAL)).items.rows, 6);
});

testEveryVariant('accidentalHits pairs each input row with the negatives that are its item', async (options) => {
  const encoder = await createEncoder(negativeSpec({ ...weighted, count: 300, exclude: undefined }), options);
  const inputs = [1, 77, 0, 1, 8];
  const batch = await encoder.encode(clicksOn(inputs), TRAIN);
  const items = valuesOf(batch.items, 'item');
  const pairs = inputs.flatMap((input, row) =>
    items.flatMap((item, at) => (at >= inputs.length && item === input ? [row, at] : [])),
  );
  assert.ok(pairs.length > 200);
  assert.equal([...batch.accidentalHits], pairs);
});

testEveryVariant('no probability is 0: the least is the smallest share', async (options) => {
  const table = { items: arrowOf({ item: [1, 2, 3], weight: [3, 1, 0] }), weight: 'weight' };
  const encoder = await createEncoder(negativeSpec({ ...table, count: 1 }), options);
  assertProbabilities(await encoder.encode(clicksOn([1, 3, 77]), TRAIN), [0.75, 0.25, 0.25, 1]);
});

testEveryVariant('calls that name no step draw anew, and repeat from the seed', async (options) => {
  const spec = negativeSpec({ items: arrowOf({ item: numbersFrom(0, 1000) }), count: 8 });
  const [encoder, twin] = [await createEncoder(spec, options), await createEncoder(spec, options)];
  const rows = clicksOn([1, 2]);
  const batches = [];
  for (const step of [0, 1, 2]) {
    await encoder.encode(rows, { ...TRAIN, seed: 8 });
    batches.push(await encoder.encode(rows, { ...TRAIN, seed: 7 }));
    assertSampled(batches[step], await twin.encode(rows, { ...TRAIN, seed: 7, step }));
  }
  assert.is(new Set(batches.map(({ items }) => String(items.sparse.values))).size, 3);
});

test('masks change from call to call too, also in encodeSync', async () => {
  const features = [{ name: 'x', kind: 'sparse', ids: { method: 'identity' }, maskable: true }];
  const encoder = await createEncoder({ features, mask: { probability: 0.5 } });
  const rows = rowsOf({ x: numbersFrom(1, 64) });
  assert.is(new Set([1, 2, 3].map(() => String(encoder.encodeSync(rows, TRAIN).sparse.values))).size, 3);
});

testWithData('on MovieLens, as many negatives are popular items at batch sizes 8 and 8,192', async () => {
  const lines = readFileSync(dataPath('movielens/ratings.csv'), 'utf8').trim().split('\n').slice(1);
  const [histories, counts] = [new Map(), new Map()];
  for (const [user, movie] of lines.map((line) => line.split(',').map(Number))) {
    histories.set(user, [...(histories.get(user) ?? []).slice(-49), movie]);
    counts.set(movie, (counts.get(movie) ?? 0) + 1);
  }
  const popular = new Set([...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, 1000));
  const rows = arrowOf({ clicks: [...histories.values()].map((movies) => movies.join(';')) });
  const encoder = await fit(sequenceSpec({ items: arrowOf({ item: [...counts.keys()] }), count: 20 }), rows);
  const shareAt = async (batchSize) => {
    const batches = await collect(encoder.batches(rows, { ...TRAIN, batchSize, shuffle: false }));
    const negatives = batches.flatMap((batch) => targetsOf(batch, 20).flatMap((target) => target.negatives));
    return negatives.filter((movie) => popular.has(movie)).length / negatives.length;
  };
  // Five standard errors of a share near a tenth, over half a million draws.
  const [small, large] = [await shareAt(8), await shareAt(8192)];
  assert.ok(Math.abs(small - large) < 0.003 && small > 0.09, `${small} against ${large}`);
});

test.run();
