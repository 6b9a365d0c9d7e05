// Arrow is narrowed and joined on its way to the GPU.
import fc from 'fast-check';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import { CPU } from '../support/fitted-parts.ts';
import { range } from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused } from '../support/refusals.ts';
import { simulating, testEveryOrder, trafficOf } from '../support/simulation.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const spec = sparseSpec({ ids: { method: 'hash', buckets: 1_000_003 } });
const onBoth = (options) => Promise.all([createEncoder(spec, options), createEncoder(spec, CPU)]);

async function assertAgree([onGpu, onCpu], source, what) {
  assertBatches(await collect(onGpu.batches(source)), await collect(onCpu.batches(source)), what);
}

testEveryOrder('integers on both sides of every width keep their values', async (options) => {
  const encoders = await onBoth(options);
  for (const [type, widths] of Object.entries({ int32: [7n, 15n, 31n], int64: [7n, 15n, 31n, 63n] })) {
    const edges = widths.flatMap((bits) => [2n ** bits - 1n, -(2n ** bits), 2n ** bits, -(2n ** bits) - 1n]);
    for (const edge of edges.slice(0, -2)) {
      const values = [0n, edge, -1n].map(type === 'int32' ? Number : BigInt);
      await assertAgree(encoders, columnOf(type, values, { cuts: [1] }), `${type} ${edge}`);
    }
  }
});

testEveryOrder('dictionaries on both sides of every width of index keep their entries', async (options) => {
  const encoders = await onBoth(options);
  for (const entries of [128, 129, 32_768, 32_769]) {
    const table = columnOf('dictionary<int32,utf8>', [...range(entries).map(String), null]);
    await assertAgree(encoders, table, `${entries} entries`);
  }
});

const lengths = fc.constantFrom([8], [0, 8], [1, 2, 255], [3, 256]).chain((own) => fc.constantFrom(...own));
const joins = fc.record({
  type: fc.constantFrom('utf8', 'largeUtf8', 'list<int16>'),
  sizes: fc.oneof(
    fc.array(fc.option(lengths), { minLength: 1, maxLength: 70, size: 'max' }),
    ...[[8], [0, 8, null], [1, 2, 255]].map((own) =>
      fc.array(fc.constantFrom(...own), { minLength: 1, maxLength: 70, size: 'max' }),
    ),
  ),
  layout: fc.record({ cuts: fc.array(fc.nat(70), { maxLength: 6 }), lead: fc.nat(19) }),
  rows: fc.constantFrom(undefined, 5, 16),
});

testEveryOrder('lengths and nulls are joined at any row', async (options) => {
  const encoders = await onBoth(options);
  await checkProperty(80, joins, ({ type, sizes, layout, rows }) => {
    const cellOf = (size, row) =>
      type.startsWith('list') ? range(row + size, row) : `${row}`.repeat(size).slice(0, size);
    const table = columnOf(
      type,
      sizes.map((size, row) => (size === null ? null : cellOf(size, row))),
      layout,
    );
    return withBlocks({ rows }, () => assertAgree(encoders, table));
  });
});

testEveryOrder('of joined tables, the one at fault is named after the rows before it', async (options) => {
  const encoder = await createEncoder(denseSpec(), { ...options, threads: 1 });
  const good = columnOf('int32', [1, 2, 3]);
  for (const [bad, place] of [
    [columnOf('utf8', ['4', 'five']), { row: 1, words: ['five'] }],
    [columnOf('list<list<int32>>', [[[4]]]), { words: ['lists of lists'] }],
  ]) {
    const loader = encoder.batches([good, good, bad, good], { batchSize: 3 });
    await assertRefused(() => collect(loader), { code: 'BAD_DATA', column: 'x', ...place });
    assert.is(loader.stats.rows, 6);
  }
});

/** After a first pass, which checks the GPU. */
async function bytesSentFor(table, pass) {
  const encoder = await simulating((options) => createEncoder(spec, options));
  return (await trafficOf(() => collect(encoder.batches(table, pass)))).sentBytes;
}

test('keys of one width are sent without offsets, and small integers as bytes', async () => {
  const rows = range(100_000);
  const keys = columnOf(
    'utf8',
    rows.map((row) => String(row).padStart(8)),
  );
  assert.is(Math.round((await bytesSentFor(keys)) / rows.length), 8);
  assert.is(
    Math.round(
      (await bytesSentFor(
        columnOf(
          'int64',
          rows.map((row) => BigInt(row % 70)),
        ),
      )) / rows.length,
    ),
    1,
  );
});

test('a dictionary is sent once, however many blocks and splits use it', async () => {
  const [entries, entryBytes] = [100, 10_000];
  const keys = range(entries).map((entry) => String(entry).padStart(entryBytes));
  const values = range(40_000).map((row) => keys[row % entries]);
  const [one, two] = [values, values.toReversed()].map((own) => columnOf('dictionary<int8,utf8>', own));
  for (const [tables, pass] of [
    [[one], {}],
    [[one, two], { mode: 'train' }],
  ]) {
    const sentBytes = await withBlocks({ rows: 2000 }, () => bytesSentFor(tables, pass));
    assert.is(Math.floor(sentBytes / (entries * entryBytes)), tables.length);
  }
});

test.run();
