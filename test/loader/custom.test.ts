import { setTimeout } from 'node:timers/promises';
import { tableFromArrays } from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { fitParts } from '../support/fitted-parts.ts';
import { numberedSource, numberedSpec, passesOver, passOver, range } from '../support/numbered-sources.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';

const encoder = await createEncoder(numberedSpec, { device: 'cpu', threads: 2 });
const tables = numberedSource('tables', [4, 4, 4, 4]);
const splits = tables.map((table, at) => ({ id: `day-${at}`, rows: 4, table }));
const sourceWith = (changes) => ({ splits: () => splits, read: ({ table }) => [table], ...changes });

async function* later(items) {
  for (const item of items) yield await setTimeout(1, item);
}

test('splits and reads may be plain, promised or async, and finish in any order', async () => {
  for (const source of [
    sourceWith({ splits: async () => splits, read: ({ table }) => setTimeout(16 - table.get(0).id, table) }),
    sourceWith({ splits: () => later(splits), read: ({ table }) => later(table.batches) }),
    sourceWith({ splits: () => splits.values(), read: async ({ table }) => table.batches }),
  ]) {
    assert.equal((await passOver(encoder, source)).ids, range(16));
    assert.is((await fit(numberedSpec, source)).inspect().rows, 16);
  }
});

test('only the splits and columns that are needed are read', async () => {
  const reads = [];
  const source = sourceWith({ read: ({ id, table }, columns) => reads.push(`${id} ${columns}`) && [table] });
  const options = { shard: { index: 1, count: 2 }, batchSize: 5, features: ['id'], keep: ['note'] };
  const { states } = await passOver(encoder, source, options);
  assert.equal(reads.splice(0), ['day-2 id,note', 'day-3 id,note']);
  await passOver(encoder, source, { ...options, resume: states[1] });
  assert.equal(reads, ['day-3 id,note']);
});

const misstating = (rows) =>
  sourceWith({ splits: () => splits.with(1, { ...splits[1], rows }), read: ({ table }) => later(table.batches) });

test('a split with more or fewer rows than it states is an error, however it is read', async () => {
  for (const rows of [0, 2, 3, 5]) {
    const source = misstating(rows);
    const expected = { code: 'BAD_DATA', file: 'day-1', words: [rows < 4 ? 'more' : 'fewer'] };
    const [resume] = (await passOver(encoder, sourceWith())).states;
    for (const options of [
      {},
      { resume },
      { ranks: 3 },
      { ranks: 3, batchSize: 5, dropRemainder: true },
      { mode: 'train', onBadRow: 'skip' },
    ])
      await assertRefused(() => passesOver(encoder, source, options), expected);
    await assertRefused(() => fit(numberedSpec, source), expected);
    await assertRefused(() => fitParts(numberedSpec, source, 3), expected);
  }
});

test('a split is checked before its last rows are handed over, so that no state lies beyond the error', async () => {
  const rows = 8192;
  const [table] = numberedSource('tables', [rows]);
  async function* read() {
    yield table;
    yield await setTimeout(300, table);
  }
  const loader = encoder.batches({ splits: () => [{ id: 'day', rows }], read }, { batchSize: rows });
  await assertRefused(() => collect(loader), { code: 'BAD_DATA', file: 'day' });
  assert.is(loader.stats.rows, 0);
});

test('each empty split is read by one rank', async () => {
  const reads = [];
  const none = tableFromArrays({ id: new Int32Array(), guard: new Int32Array() });
  const empty = range(5).map((at) => ({ id: `holiday-${at}`, rows: 0 }));
  const source = sourceWith({
    splits: () => [...empty, ...splits],
    read: ({ id, table }) => [table ?? (reads.push(id) && none)],
  });
  const ids = (await passesOver(encoder, source, { ranks: 2 })).flatMap((pass) => pass.ids);
  assert.equal([ids, reads.sort()], [range(16), empty.map(({ id }) => id)]);
});

test("a source's own failure reaches the caller", async () => {
  const failure = new Error('the warehouse went away');
  const fail = () => {
    throw failure;
  };
  async function* failMidway({ table }) {
    yield table.batches[0];
    fail();
  }
  for (const changes of [{ splits: fail }, { read: fail }, { read: failMidway }])
    for (const shuffle of [false, true])
      assert.is(await errorOf(() => passOver(encoder, sourceWith(changes), { shuffle })), failure);
});

test('splits and items of the wrong shape are refused', async () => {
  const refused = (changes, word, options) =>
    assertRefused(() => passOver(encoder, sourceWith(changes), options), { code: 'BAD_OPTION', words: [word] });
  for (const given of [[{}], [{ rows: -1 }], [{ rows: 1.5 }], [null], undefined, 3])
    await refused({ splits: () => given }, 'splits()');
  for (const given of [[{ id: 1 }], undefined, {}]) await refused({ read: () => given }, 'RecordBatch');
  await refused({}, '`columns`', { keep: 'all' });
});

test('a bad row is placed within its split', () =>
  assertRefused(() => passOver(encoder, numberedSource('custom', [5, 20], [21]), { shuffle: true }), {
    code: 'BAD_DATA',
    file: 'part-1',
    row: 16,
    column: 'guard',
  }));

test('a renamed split is refused on resume', async () => {
  const { states } = await passOver(encoder, sourceWith());
  const renamed = sourceWith({ splits: () => splits.with(0, { ...splits[0], id: 'other' }) });
  await assertRefused(() => collect(encoder.batches(renamed, { resume: states[1] })), { code: 'INCOMPATIBLE' });
});

test.run();
