// Counts and positions past 2^32, reached without reading that many rows.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromArrays, tableFromIPC } from 'apache-arrow';
import { createEncoder, fit, fitShard, loadEncoder, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { writeValueCounts } from '../../dist/jobs/store/value-counts.js';
import { collect, idsOf } from '../support/batch-columns.ts';
import { CPU, MIB, rewriteManifest, savedFolder, sha256Of, vocabulary } from '../support/fitted-parts.ts';
import { range, sum } from '../support/numbered-sources.ts';
import { assertRefused } from '../support/refusals.ts';
import { arrowOf, identity } from '../support/sampling-specs.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';

const WRAP = 2 ** 32;
const LONG = 'a key too long for a word';
const countedSpec = { features: [vocabulary('x', { minCount: 2 })] };

/** Parts whose shards saw these counts, and as many missing values. The one with the most keys comes first. */
async function partsCounting(shards) {
  const folder = scratchFolder();
  const source = scratchFolder(
    Object.fromEntries(shards.map((counts, at) => [at, ['x', ...Object.keys(counts)].join('\n')])),
  );
  for (const [index, counts] of shards.entries()) {
    const out = join(folder, `${index}`);
    await fitShard(countedSpec, source, { shard: { index, count: shards.length }, out });
    const bytes = new Uint8Array(readFileSync(join(out, 'counts-0.arrow')));
    // The table is a view of the bytes.
    for (const batch of tableFromIPC(bytes).batches) {
      const given = [...batch.getChild('key')].map((key) => BigInt(counts[Buffer.from(key)]));
      batch.getChild('count').data[0].values.set(given);
    }
    const values = sum(Object.values(counts));
    writeFileSync(join(out, 'counts-0.arrow'), bytes);
    rewriteManifest(out, (manifest) => {
      manifest.rows = 2 * values;
      Object.assign(manifest.counts[0], { values, sha256: sha256Of(bytes) });
      Object.assign(manifest.tallies[0], { values, missing: [values] });
    });
  }
  return folder;
}

test('counts past 2^32 are added, ranked, saved, loaded and extended exactly', async () => {
  const rare = Object.fromEntries(range(30_000).map((key) => [key, 1]));
  const shards = [
    { a: 1, [LONG]: 1, d: WRAP + 1, ...rare },
    { a: WRAP - 1, b: 5, [LONG]: 2 ** 50, c: WRAP / 2 },
  ];
  const folder = await partsCounting(shards);
  const values = sum(shards.flatMap(Object.values));
  const expected = [
    [LONG, 2 ** 50 + 1],
    ['d', WRAP + 1],
    ['a', WRAP],
    ['c', WRAP / 2],
    ['b', 5],
  ];
  const countsOf = (encoder) => encoder.inspect().features[0].topKeys.map(({ key, count }) => [key, count]);
  for (const memoryLimit of [undefined, MIB]) {
    const merged = await merge(folder, { ...CPU, memoryLimit });
    const loaded = await loadEncoder(await savedFolder(merged), CPU);
    for (const encoder of [merged, loaded]) {
      const { rows, features } = encoder.inspect();
      assert.equal([rows, features[0].nullRate, features[0].coverage], [2 * values, 0.5, (values - 30_000) / values]);
      assert.equal(countsOf(encoder), expected);
    }
    const counts = scratchPath('counts');
    await writeValueCounts(loaded, counts);
    assert.equal(JSON.parse(readFileSync(join(counts, 'x-value_counts.json'), 'utf8')), expected);
    const extended = await fit(countedSpec, arrowOf({ x: ['d'] }), { ...CPU, extend: loaded });
    assert.equal([extended.inspect().rows, countsOf(extended)[1]], [2 * values + 1, ['d', WRAP + 2]]);
  }
});

const spec = { idType: 'int64', features: [identity('row')] };
const encoder = await createEncoder(spec, { ...CPU, threads: 2 });
const CHUNK_ROWS = 4096;

/** Splits of those sizes, whose rows are numbered from 0 and made on demand. Row `bad` is no id. */
function lazySource(sizes, bad) {
  let end = 0;
  const splits = sizes.map((rows, at) => {
    end += rows;
    return { id: `day-${at}`, rows, first: end - rows };
  });
  const opened = [];
  function* read({ id, rows, first }) {
    opened.push(id);
    for (let row = first; row < first + rows; row += CHUNK_ROWS) {
      const length = Math.min(CHUNK_ROWS, first + rows - row);
      yield tableFromArrays({ row: Float64Array.from({ length }, (_, at) => (row + at === bad ? 0.5 : row + at)) });
    }
  }
  return { opened, source: { splits: () => splits, read } };
}

const rowsIn = (batches) => idsOf(batches, 'row').flat().map(Number);

/** The state of a pass that has gone that far, made from the state after its first batch. */
async function stateAfter(source, options, progress) {
  const loader = encoder.batches(source, options);
  for await (const _ of loader) break;
  const { format, version, checksum: _, ...fields } = loader.state();
  Object.assign(fields.stages[0], progress);
  const checksum = createHash('sha256').update(JSON.stringify(fields)).digest('base64url').slice(0, 12);
  return { format, version, ...fields, checksum };
}

test('a rank finds its share, and its total, past 2^32 rows', async () => {
  const { source, opened } = lazySource([2 * WRAP, 2 * WRAP + 10]);
  const totals = new Set();
  const onProgress = ({ totalRows }) => totals.add(totalRows);
  const options = { shard: { index: 1, count: 2 }, batchSize: 3, onProgress };
  for await (const batch of encoder.batches(source, options)) {
    assert.equal(rowsIn(batch), range(2 * WRAP + 8, 2 * WRAP + 5));
    break;
  }
  assert.equal([[...totals], opened], [[2 * WRAP + 5], ['day-1']]);
});

test('one rank resumes near the end, and its state goes on counting', async () => {
  const { source, opened } = lazySource([WRAP, WRAP, 10]);
  const resume = await stateAfter(source, { batchSize: 2 }, { steps: WRAP + 1, rows: 2 * WRAP + 2 });
  opened.length = 0;
  const loader = encoder.batches(source, { batchSize: 2, resume });
  for await (const batch of loader) {
    assert.equal(rowsIn(batch), [2 * WRAP + 2, 2 * WRAP + 3]);
    break;
  }
  const rest = await collect(encoder.batches(source, { batchSize: 5, resume: loader.state() }));
  assert.equal([rowsIn(rest), opened], [range(2 * WRAP + 10, 2 * WRAP + 4), ['day-2', 'day-2']]);
});

test('ranks resume after over 2^32 steps, also as another count of ranks', async () => {
  const { source } = lazySource([2 * WRAP, 5, 2 * WRAP, 4]);
  const options = { batchSize: 2, shard: { index: 0, count: 2 } };
  const resume = await stateAfter(source, options, { steps: WRAP, rows: 2 * WRAP });
  const restOf = (index, count) => collect(encoder.batches(source, { ...options, shard: { index, count }, resume }));
  const unread = [range(2 * WRAP + 5, 2 * WRAP), range(4 * WRAP + 9, 4 * WRAP + 5)];
  const same = [await restOf(0, 2), await restOf(1, 2)];
  assert.equal([same.map(rowsIn), same[0].length, same[1].length], [unread, 3, 3]);
  assert.equal(rowsIn([...(await restOf(0, 3)), ...(await restOf(1, 3)), ...(await restOf(2, 3))]), unread.flat());
});

test('a shuffled pass resumes after over 2^32 windows', async () => {
  const sizes = [8 * WRAP, 11];
  const { source } = lazySource(sizes);
  const orders = [];
  for (const seed of range(8)) {
    const options = { batchSize: 4, shuffle: { rows: 4 }, seed };
    const loader = encoder.batches(source, options);
    for await (const batch of loader) {
      orders.push({ options, isSmallSplitLast: rowsIn(batch)[0] < sizes[0] });
      break;
    }
  }
  const { options } = orders.find(({ isSmallSplitLast }) => isSmallSplitLast);
  const resume = await stateAfter(source, options, { steps: 2 * WRAP, rows: sizes[0] });
  const rest = rowsIn(await collect(encoder.batches(source, { ...options, resume })));
  assert.equal(rest.toSorted(), range(sum(sizes), sizes[0]));
});

test('a bad row past 2^32 is named by its split, and its row there', async () => {
  const { source } = lazySource([2 * WRAP, 2 * WRAP], 2 * WRAP + 7);
  const [shard, expected] = [
    { index: 1, count: 2 },
    { code: 'BAD_DATA', file: 'day-1', row: 7, column: 'row' },
  ];
  await assertRefused(() => collect(encoder.batches(source, { shard })), expected);
  await assertRefused(() => fitShard(spec, source, { shard, out: scratchPath('part') }), expected);
});

test('the last shard of a fit counts its own rows past 2^32', async () => {
  const [count, share] = [2 ** 20, 5000];
  const { source, opened } = lazySource([(count - 1) * share, share]);
  const options = { shard: { index: count - 1, count }, out: scratchPath('part') };
  assert.equal([await fitShard(spec, source, options), opened], [{ rows: share, badRows: 0 }, ['day-1']]);
});

test.run();
