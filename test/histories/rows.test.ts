// Which rows there are, and which events each holds.
import { basename, dirname } from 'node:path';
import { tableFromArrays } from 'apache-arrow';
import fc from 'fast-check';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openSource } from '../../dist/sources/source.js';
import { parquetOf } from '../support/columnar-files.ts';
import { build, csvOf, historiesOf, rowsOf } from '../support/histories.ts';
import { checkProperty } from '../support/properties.ts';
import { plainHistories } from '../support/reference/histories.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';

const small = (min, max) => fc.integer({ min, max });
const users = fc.oneof(small(1, 4), small(5, 20), small(21, 80));
/** Many users in each, as a run starts a process: from one event each to dozens. Few times, so that most tie. */
const logs = fc
  .array(fc.record({ user: users, time: small(-3, 5) }), { minLength: 200, maxLength: 400, size: 'max' })
  .map((events) => events.map((event, id) => ({ ...event, id })));
const common = { holdOut: small(0, 2), minLength: fc.constantFrom(undefined, 0, 1, 2) };
const perUser = fc.oneof(
  fc.record({ ...common, maxLength: fc.option(small(2, 6), { nil: undefined }) }),
  fc.record({ ...common, maxLength: small(2, 5), stride: small(1, 7) }),
  fc.record({ holdOut: common.holdOut, maxLength: fc.constant(1), stride: small(1, 2) }),
);
const perEvent = fc.record({ ...common, per: fc.constant('event'), maxLength: small(2, 6) });

function tableOf(events) {
  const column = (name) => [name, Int32Array.from(events, (event) => event[name])];
  return tableFromArrays(Object.fromEntries(['user', 'time', 'id'].map(column)));
}

const SOURCES = {
  table: tableOf,
  parquet: (events) => scratchFile('events.parquet', parquetOf(tableOf(events))),
  text: (events) => csvOf('user,time,id', ...events.map(({ user, time, id }) => `${user},${time},${id}`)),
  jsonl: (events) => scratchFile('events.jsonl', events.map((event) => JSON.stringify(event)).join('\n')),
};
const forms = fc.constantFrom(...Object.keys(SOURCES));

/** `[split, user, the row's own id, the history's ids]` for each row. */
async function builtRows(source, options) {
  const { files } = await build(source, options);
  return files.flatMap(({ path, rows: count }) => {
    const split = options.holdOut ? basename(dirname(path)) : 'train';
    const rows = rowsOf(path);
    assert.is(count, rows.length);
    return rows.map(({ user, id, id_history }) => [split, Number(user), Number(id ?? -1), id_history.map(Number)]);
  });
}

const asSortedText = (rows) => rows.map((row) => JSON.stringify(row)).sort();

/** No history holds an event at or after its row's time, and no row one that is held out from its split. */
function assertNoLeak(rows, events, holdOut) {
  const isLater = (a, b) => a.user === b.user && (a.time - b.time || a.id - b.id) > 0;
  const laterCounts = events.map((event) => events.filter((other) => isLater(other, event)).length);
  for (const [split, , own, history] of rows) {
    const hidden = { test: 0, validate: 1, train: holdOut }[split];
    for (const id of own < 0 ? history : [own, ...history]) assert.ok(laterCounts[id] >= hidden, `${id} in ${split}`);
    if (own >= 0) for (const id of history) assert.ok(events[id].time < events[own].time, `${id} before ${own}`);
  }
}

for (const [name, runs, choices] of [
  ['user', 12, perUser],
  ['event', 8, perEvent],
]) {
  test(`rows per ${name} leak nothing and are those of the plain reference, from any source`, async () => {
    await checkProperty(runs, fc.tuple(logs, choices, forms), async ([events, options, form]) => {
      const rows = await builtRows(SOURCES[form](events), options);
      assertNoLeak(rows, events, options.holdOut);
      const expected = plainHistories(events, options).map(([split, { own, history }]) => [
        split,
        own.user,
        options.per ? own.id : -1,
        history.map(({ id }) => id),
      ]);
      assert.equal(asSortedText(rows), asSortedText(expected));
    });
  });
}

test('windows go back from the newest event, and the oldest may be short', async () => {
  const source = csvOf('user,time,item', ...[...'abcdefg'].map((item, time) => `u,${time},${item}`));
  const windows = async (options) => (await historiesOf(source, options)).map((row) => row.item_history.join(''));
  assert.equal(await windows({ maxLength: 3, stride: 3 }), ['efg', 'bcd', 'a']);
  assert.equal(await windows({ maxLength: 3, stride: 2 }), ['efg', 'cde', 'abc']);
  assert.equal(await windows({ maxLength: 3, stride: 3, minLength: 2, holdOut: 2 }), ['cde', 'ab']);
});

const idsEncoder = () =>
  createEncoder({
    features: [{ name: 'id_history', kind: 'sparse', sequence: {}, ids: { method: 'identity', size: 2 ** 30 } }],
  });

/** One user, whose events have the ids from 0 up. */
function oneUser(count, timeOf) {
  const id = new Int32Array(count).map((_, at) => at);
  return tableFromArrays({ user: new Int32Array(count), time: id.map(timeOf), id });
}

test('a user with a million events, in two long ties, gets every row, in small row groups', async () => {
  const [count, half] = [1_000_000, 500_000];
  const source = oneUser(count, (id) => Number(id >= half));
  const [{ path, rows }] = (await build(source, { per: 'event', maxLength: 2 })).files;
  assert.is(rows, count);
  let values = 0;
  for await (const { sparse, release } of (await idsEncoder()).batches(path)) {
    assert.ok(sparse.values.every((id, at) => id === half - 2 + (at % 2)));
    values += sparse.values.length;
    release();
  }
  assert.is(values, 2 * half);
  const [part] = await openSource(path, { input: {}, featureColumns: [], labelColumns: [] });
  assert.is(Math.max(...(await part.blocks()).map((block) => block.rows)), 16_384);
});

test('a long history is whole and in order, across batches', async () => {
  const count = 200_000;
  const { files } = await build(oneUser(count, (id) => -id));
  const values = [];
  for await (const batch of (await idsEncoder()).batches(files[0].path)) values.push(batch.sparse.values);
  assert.is(values[0].length, count);
  assert.ok(values[0].every((id, at) => id === count - 1 - at));
});

test('a history too large for the memory limit is refused, and maxLength cures that', async () => {
  const note = 'x'.repeat(1000);
  const source = csvOf('user,time,note', ...Array.from({ length: 35_000 }, (_, time) => `ann,${time},${note}`));
  const memoryLimit = 512 << 20;
  await assertRefused(() => build(source, { memoryLimit }), { code: 'LIMIT', words: ['"ann"', 'maxLength'] });
  assert.equal(await historiesOf(source, { memoryLimit, maxLength: 1 }), [{ user: 'ann', note_history: [note] }]);
});

test.run();
