import fc from 'fast-check';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { textOf } from '../support/delimited-text.ts';
import { withBlocks } from '../support/environment.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { ascending, FORMS, numberedSource, numberedSpec, passOver, range, sum } from '../support/numbered-sources.ts';
import { runScript } from '../support/processes.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { arrowLayouts, batchSizes, blockSizes, threadCounts } from '../support/scenarios.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const encoder = await createEncoder(numberedSpec, { device: 'cpu', threads: 1 });
const orderOf = async (source, options) => denseOf(await collect(encoder.batches(source, options)), 'id');

for (const form of ['Arrow', 'text']) {
  testEveryVariant(`shuffled ${form} has the reference's bytes, in an order that only the seed decides`, (options) => {
    const cases = fc.record({
      scenario: featureScenarios({ printable: form === 'text' }),
      ordering: fc.record({ shuffle: fc.record({ rows: fc.integer({ min: 1, max: 50 }) }), seed: fc.nat() }),
      layout: arrowLayouts,
      blocks: blockSizes,
      batchSize: batchSizes,
      threads: threadCounts,
    });
    return checkProperty(20, cases, async ({ scenario, ordering, layout, blocks, batchSize, threads }) => {
      const { spec, training, holdout } = scenario;
      const types = { ...scenario.types, id: 'int32', guard: 'int32' };
      const sourceOf = (given) => {
        const rows = given.map((row, id) => ({ ...row, id, guard: 1 }));
        return form === 'text'
          ? scratchFile('rows.csv', textOf(Object.keys(types), rows))
          : tableOf(types, rows, layout);
      };
      const source = sourceOf(holdout);
      const shuffled = (await orderOf(source, ordering)).map((id) => holdout[id]);
      const expected = fitReference(spec, training).batches(shuffled, {
        batchSize,
        types: form === 'text' ? undefined : types,
      });
      await withBlocks(blocks, async () => {
        const fitted = await fit(spec, sourceOf(training), { ...options, threads });
        assertBatches(await collect(fitted.batches(source, { ...ordering, batchSize })), expected);
        fitted.close();
      });
    });
  });
}

for (const form of Object.keys(FORMS)) {
  test(`${form} has one order at any thread count, block size and prefetch`, async () => {
    const source = numberedSource(form, [90, 0, 45, 70]);
    const options = { shuffle: { rows: 32 }, batchSize: 10, shard: { index: 1, count: 2 } };
    const { batches } = await passOver(encoder, source, options);
    for (const [threads, size, prefetch] of [
      [2, 3, 0],
      [5, 50, 40],
    ]) {
      const other = await createEncoder(numberedSpec, { threads });
      const pass = await withBlocks({ bytes: size, rows: size }, () =>
        passOver(other, source, { ...options, prefetch }),
      );
      assert.equal(pass.batches, batches);
    }
  });
}

test('only train mode shuffles unasked, and each seed and epoch has its own order', async () => {
  const source = numberedSource('text', [40]);
  for (const options of [{}, { mode: 'predict', seed: 3 }, { mode: 'train', shuffle: false }])
    assert.equal(await orderOf(source, options), range(40));
  assert.equal(await orderOf(source, { mode: 'train' }), await orderOf(source, { shuffle: true, seed: 0, epoch: 0 }));

  const orders = new Set([range(40).join()]);
  const keys = [{}, { seed: 1 }, { epoch: 1 }, { seed: 1, epoch: 1 }, { seed: 2 ** 32 }, { epoch: 2 ** 32 }];
  for (const key of keys) orders.add((await orderOf(source, { mode: 'train', ...key })).join());
  assert.is(orders.size, keys.length + 1);
});

test('all orders of a window are equally likely, and windows are independent', async () => {
  const windows = 2400;
  const ids = await orderOf(numberedSource('text', [4 * windows]), { shuffle: { rows: 4 } });
  const counts = new Map();
  for (const window of range(windows)) {
    const order = ids
      .slice(4 * window, 4 * window + 4)
      .map((id) => id % 4)
      .join();
    counts.set(order, (counts.get(order) ?? 0) + 1);
  }
  const chiSquare = sum([...counts.values()].map((count) => (count - windows / 24) ** 2 / (windows / 24)));
  // With 23 degrees of freedom, chance exceeds 57 once in 10,000.
  assert.ok(counts.size === 24 && chiSquare < 57, `${counts.size} orders, chi-square ${chiSquare}`);
});

test('every batch of a sorted file draws evenly on all its blocks', async () => {
  const { batches } = await passOver(encoder, numberedSource('text', [4 * 8192]), { mode: 'train', batchSize: 2048 });
  for (const ids of batches) {
    const counts = range(4).map((block) => ids.filter((id) => id >> 13 === block).length);
    // Five standard deviations.
    assert.ok(
      counts.every((count) => Math.abs(count - 512) < 100),
      `rows from each block: ${counts}`,
    );
  }
});

test('a rank gets other blocks in each epoch', async () => {
  const source = numberedSource('custom', Array(16).fill(2));
  const shares = new Set();
  for (const epoch of range(4))
    shares.add(ascending(await orderOf(source, { mode: 'train', epoch, shard: { index: 0, count: 2 } })).join());
  assert.is(shares.size, 4);
});

const readOnce = () => numberedSource('tables', [20, 15]).values();

test('a source that is read once is mixed within windows', async () => {
  const ids = await orderOf(readOnce(), { shuffle: { rows: 10 } });
  assert.equal(
    range(4).flatMap((window) => ascending(ids.slice(10 * window, 10 * window + 10))),
    range(35),
  );
  assert.not.equal(ids, range(35));
  assert.equal(await orderOf(readOnce(), { shuffle: { rows: 10 } }), ids);
});

test('a source that is read once refuses shard, resume and state()', async () => {
  const resume = encoder.batches(numberedSource('text', [1])).state();
  for (const options of [{ shard: { index: 0, count: 2 } }, { resume }])
    await assertRefused(() => orderOf(readOnce(), options), { code: 'BAD_OPTION', words: Object.keys(options) });
  const loader = encoder.batches(readOnce());
  await collect(loader);
  await assertRefused(() => loader.state(), { code: 'BAD_OPTION', words: ['read again'] });
});

test('standard input is mixed as an iterable is, and refuses shard', async () => {
  const script = `
    import { createEncoder } from 'serrate';
    const encoder = await createEncoder(args.spec);
    try {
      for await (const { dense } of encoder.batches('-', args.options)) console.log(dense.values.join());
    } catch (error) {
      console.log(error.code);
    }
  `;
  const input = ['id', ...range(35)].join('\n');
  const piped = (options) =>
    runScript(script, { args: { spec: numberedSpec, options: { features: ['id'], ...options } }, input });
  assert.is(piped({ shuffle: { rows: 10 } }), (await orderOf(readOnce(), { shuffle: { rows: 10 } })).join());
  assert.is(piped({ shard: { index: 0, count: 2 } }), 'BAD_OPTION');
});

test.run();
