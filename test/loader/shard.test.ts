import fc from 'fast-check';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import {
  ascending,
  badRowNumbers,
  dealings,
  FORMS,
  numberedSource,
  numberedSpec,
  orderings,
  partSizes,
  passesOver,
  passOver,
  range,
  sum,
} from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused } from '../support/refusals.ts';
import { blockSizes, threadCounts } from '../support/scenarios.ts';
import { scratchFile } from '../support/scratch.ts';

const encoder = await createEncoder(numberedSpec, { device: 'cpu' });
const sizesOf = ({ batches }) => batches.map(({ length }) => length);

function assertSchedule(passes, rows, { batchSize, dropRemainder }) {
  const steps = (dropRemainder ? Math.floor : Math.ceil)(rows / passes.length / batchSize);
  for (const sizes of passes.map(sizesOf)) {
    assert.is(sizes.length, steps, 'steps');
    const full = dropRemainder ? sizes : sizes.slice(0, -2);
    assert.ok(full.every((size) => size === batchSize) && sizes.every((size) => size <= batchSize), `sizes ${sizes}`);
    assert.ok(!sizes.slice(0, -1).includes(0), `sizes ${sizes}`);
    if (sizes.at(-1) === 0) assert.ok(rows < steps * passes.length, `sizes ${sizes}, though there are rows enough`);
  }
}

for (const form of Object.keys(FORMS)) {
  test(`ranks take equal steps over ${form}, and read every row once`, () => {
    const cases = fc.tuple(partSizes, badRowNumbers, dealings, orderings, blockSizes, threadCounts);
    return checkProperty(form === 'text' ? 60 : 15, cases, ([sizes, bad, dealing, ordering, blocks, threads]) =>
      withBlocks(blocks, async () => {
        const own = await createEncoder(numberedSpec, { device: 'cpu', threads });
        const options = { ...dealing, ...ordering, onBadRow: 'skip', keep: ['note'] };
        const passes = await passesOver(own, numberedSource(form, sizes, bad), options);
        const good = range(sum(sizes)).filter((id) => !bad.includes(id));
        const ids = passes.flatMap((pass) => pass.ids);
        const total = (field) => sum(passes.map(({ stats }) => stats[field]));

        assert.equal(
          ordering.shuffle ? ascending(ids) : ids,
          dealing.dropRemainder ? good.filter((id) => ids.includes(id)) : good,
        );
        assert.equal(
          [total('rows'), total('badRows'), total('droppedRows')],
          [ids.length, sum(sizes) - good.length, good.length - ids.length],
        );
        for (const { stats } of passes) assert.is(stats.batches, passes[0].batches.length);
        if (dealing.ranks === undefined) assertSchedule(passes, good.length, dealing);
        else if (good.length === sum(sizes)) assertSchedule(passes, good.length, dealing);
      }),
    );
  });
}

test('uneven shares are evened out in the last two batches', async () => {
  for (const [sizes, options, expected] of [
    [[3, 9], { ranks: 2, batchSize: 2 }, '2,2,2 2,2,2'],
    [[26], { ranks: 3, batchSize: 4 }, '4,4,1 4,4,1 4,3,1'],
    [[23], { ranks: 3, batchSize: 4, dropRemainder: true }, '4 4 4'],
    [[3], { ranks: 2, batchSize: 1 }, '1,1 1,0'],
    [[2], { ranks: 4, batchSize: 8 }, '1 1 0 0'],
  ]) {
    const passes = await passesOver(encoder, numberedSource('text', sizes), options);
    assert.is(passes.map(sizesOf).join(' '), expected);
  }
});

test('training is refused on every rank where any would get a batch of no rows', async () => {
  const train = (rows, index, options) =>
    passOver(encoder, numberedSource('text', [rows]), { mode: 'train', shard: { index, count: 2 }, ...options });
  for (const index of [0, 1]) {
    await assertRefused(() => train(3, index, { batchSize: 1 }), { code: 'BAD_OPTION', words: ['dropRemainder'] });
    await assertRefused(() => train(1, index), { code: 'BAD_OPTION', words: ['fewer ranks'] });
    assert.equal(sizesOf(await train(3, index, { batchSize: 1, dropRemainder: true })), [1]);
    assert.equal(sizesOf(await train(5, index, { batchSize: 2 })), [2 - index, 1]);
  }
});

test('a skipped row shortens its own batch under shard, and is made up for without', async () => {
  const source = numberedSource('text', [8], [1, 2, 3]);
  const read = async (ranks) =>
    (await passesOver(encoder, source, { ranks, batchSize: 2, onBadRow: 'skip' })).flatMap(({ batches }) => batches);
  assert.equal(await read(2), [[0], [], [4, 5], [6, 7]]);
  assert.equal(await read(undefined), [[0, 4], [5, 6], [7]]);
});

test('a ragged row counts as a row, and fails only the rank that has it', async () => {
  const file = scratchFile('rows.csv', 'id,guard\n0,1\n\n1\n2,1\n3,1\n4,1,extra\n5,1\n6,1\n7,1\n8,1\n');
  const read = (index, options) => passOver(encoder, file, { shard: { index, count: 3 }, ...options });
  await assertRefused(() => read(0), { code: 'BAD_DATA', file, line: 4 });
  await assertRefused(() => read(1), { code: 'BAD_DATA', file, line: 7 });
  assert.equal((await read(2)).ids, [6, 7, 8]);
  const { ids, stats } = await read(1, { onBadRow: 'skip' });
  assert.equal([ids, stats.badRows], [[3, 5], 1]);
});

for (const form of ['text', 'gzip', 'tables']) {
  test(`${form} of several blocks: ranks share the rows, and errors name the right place`, async () => {
    const [rows, bad] = [2 * 8192 + 900, 2 * 8192 + 301];
    const source = numberedSource(form, [rows], [bad]);
    for (const shuffle of [false, { rows: 5000 }]) {
      const options = { ranks: 3, batchSize: 1000, shuffle };
      const passes = await passesOver(encoder, source, { ...options, onBadRow: 'skip', keep: ['note'] });
      assert.is(ascending(passes.flatMap(({ ids }) => ids)).join(), range(rows).toSpliced(bad, 1).join());
      // Lines count from 1, after a header, and every third row has two.
      const place = form === 'tables' ? { row: bad } : { line: 2 + bad + Math.ceil(bad / 3) };
      await assertRefused(() => passesOver(encoder, source, options), { code: 'BAD_DATA', column: 'guard', ...place });
    }
  });
}

test('a file of exactly two blocks has no third', async () => {
  const passes = await passesOver(encoder, numberedSource('text', [2 * 8192]), { ranks: 2, shuffle: true });
  assert.equal(passes.map(sizesOf), [[8192], [8192]]);
});

test('every rank refuses a file that lacks a column, even one that it would not read', async () => {
  const files = [scratchFile('a.csv', 'id,guard\n0,1\n'), scratchFile('b.csv', 'id,other\n1,1\n')];
  for (const index of [0, 1]) {
    const expected = { code: 'BAD_DATA', file: files[1], column: 'guard' };
    await assertRefused(() => collect(encoder.batches(files, { shard: { index, count: 2 } })), expected);
  }
});

test.run();
