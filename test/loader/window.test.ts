// The default shuffle window, which is smaller for large rows.
import { Field, Int32, List, makeData, makeVector, Table, tableToIPC } from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { denseOf } from '../support/batch-columns.ts';
import { parquetOf } from '../support/columnar-files.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { ascending, passesOver, passOver, range } from '../support/numbered-sources.ts';
import { STORED } from '../support/plan-version-1.ts';
import { runScript } from '../support/processes.ts';
import { sampledClicks, sampledSpecs } from '../support/sampled-batches.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const ROWS = 1100;
/** 6,000 bytes a row, for which 128 MiB hold a window of 16,384. */
const [VALUES, WINDOW_ROWS, WHOLE_WINDOW_ROWS] = [1500, 16384, 131072];
const id = { name: 'id', kind: 'dense' };
const history = { name: 'history', kind: 'sparse', ids: { method: 'identity' } };
const encoder = await createEncoder({ features: [id, { ...history, separator: ';' }] }, { device: 'cpu' });

function tableOf(rows, values, first = 0) {
  const child = makeData({ type: new Int32(), data: new Int32Array(rows * values) });
  const type = new List(new Field('item', new Int32()));
  const valueOffsets = Int32Array.from(range(rows + 1), (row) => row * values);
  const lists = makeVector(makeData({ type, length: rows, valueOffsets, child }));
  return new Table({ id: makeVector(Int32Array.from(range(first + rows, first))), history: lists });
}
const textOf = (values) =>
  `id,history\n${range(ROWS)
    .map((row) => `${row},0${';0'.repeat(values - 1)}\n`)
    .join('')}`;
const [wideText, wideTable] = [textOf(VALUES), tableOf(ROWS, VALUES)];
const wideFile = scratchFile('wide.csv', wideText);

async function assertWindow(rows, source, options = {}, own = encoder) {
  const passes = await passesOver(own, source, { mode: 'train', ...options });
  assert.equal(ascending(passes.flatMap(({ ids }) => ids)), range(ROWS));
  for (const { states } of passes) assert.is(states.at(-1).windowRows, rows);
}

test('every rank finds the same smaller window for long rows, in any form', async () => {
  for (const source of [
    wideFile,
    scratchFile('wide.gz', gzipMembers(wideText)),
    scratchFile('wide.parquet', parquetOf(wideTable)),
    scratchFile('wide.arrow', tableToIPC(wideTable, 'file')),
    wideTable,
    { splits: () => [{ rows: ROWS }], read: () => [wideTable] },
  ])
    await assertWindow(WINDOW_ROWS, source, { ranks: 2 });
});

testEveryVariant('the window is the same on any device', async (options) => {
  const own = await createEncoder({ features: [id, history] }, options);
  await assertWindow(WINDOW_ROWS, wideTable, {}, own);
});

test('short rows keep the whole window, whatever else their source holds, and a given window stands', async () => {
  await assertWindow(WHOLE_WINDOW_ROWS, scratchFile('short.csv', textOf(50)));
  await assertWindow(WHOLE_WINDOW_ROWS, wideFile, { features: ['id'] });
  await assertWindow(WHOLE_WINDOW_ROWS, wideFile, { shuffle: { rows: WHOLE_WINDOW_ROWS } });
});

test('wide dense features, and long rows at the end of a sorted source, count', async () => {
  const dense = await createEncoder({ features: [id, { name: 'history', kind: 'dense', width: VALUES }] });
  const loader = dense.batches(wideTable, { mode: 'train' });
  for await (const { rows } of loader) assert.is(rows, ROWS);
  assert.is(loader.state().windowRows, WINDOW_ROWS);
  await assertWindow(WINDOW_ROWS, [tableOf(ROWS / 2, 1), tableOf(ROWS / 2, 2 * VALUES, ROWS / 2)]);
});

test('kept columns count', async () => {
  for (const [source, rows] of [
    [wideFile, 2 * WINDOW_ROWS],
    [wideTable, WINDOW_ROWS],
  ]) {
    const loader = encoder.batches(source, { mode: 'train', features: ['id'], keep: ['history'] });
    for await (const { kept } of loader) assert.is(kept.numRows, ROWS);
    assert.is(loader.state().windowRows, rows);
  }
});

test("a sampler's draws do not count, as no window holds them", async () => {
  const clicks = range(ROWS).map((row) => `1,7,${1 + (row % 2)},1;2;3,a\n`);
  const file = scratchFile('clicks.csv', `click,user,item,seen,rel\n${clicks.join('')}`);
  for (const [form, spec] of Object.entries(sampledSpecs)) {
    const sampler = spec.sampler?.count && { ...spec.sampler, count: 1000 };
    const own = await fit({ ...spec, ...(sampler && { sampler }) }, sampledClicks);
    const loader = own.batches(file, { mode: 'train', batchSize: 4, keep: ['rel'] });
    for await (const _ of loader) break;
    assert.equal([loader.stats.rows, loader.state().windowRows], [4, WHOLE_WINDOW_ROWS], form);
  }
});

test('a stream is weighed without losing a row, and is read only a few windows ahead', async () => {
  const chunk = tableOf(1024, VALUES).getChild('history');
  let given = 0;
  function* stream() {
    for (; given < WHOLE_WINDOW_ROWS; given += 1024)
      yield new Table({ id: makeVector(Int32Array.from(range(given + 1024, given))), history: chunk });
  }
  const own = await createEncoder({ features: [id, history] }, { device: 'cpu', threads: 1 });
  const ids = [];
  for await (const batch of own.batches(stream(), { mode: 'train', batchSize: 1024 })) {
    if (ids.push(...denseOf(batch, 'id')) === WINDOW_ROWS) break;
  }
  assert.ok(ascending(ids).join() === range(WINDOW_ROWS).join(), 'the first window holds the first rows');
  // At most three windows have been encoded, and eight blocks of 8,192 rows and one table wait beyond them.
  assert.ok(given <= 3 * WINDOW_ROWS + 8 * 8192 + 1024, `${given} rows were read`);
});

test('a pipe is weighed without losing a row', () => {
  const script = `
    import { createEncoder } from 'serrate';
    const encoder = await createEncoder(args.spec, { device: 'cpu' });
    const ids = [];
    for await (const batch of encoder.batches('-', { mode: 'train' })) ids.push(...batch.dense.values);
    console.log(JSON.stringify(ids));`;
  for (const input of [wideText, gzipMembers(wideText), tableToIPC(wideTable, 'stream')])
    assert.equal(ascending(JSON.parse(runScript(script, { args: { spec: encoder.spec }, input }))), range(ROWS));
});

test('a state keeps its window, and one from before the first batch leaves it open', async () => {
  const { states } = await passOver(encoder, wideFile, { mode: 'train', batchSize: 500 });
  const windowAfter = async (resume, options) =>
    (await passOver(encoder, wideFile, { mode: 'train', resume, ...options })).states.at(-1).windowRows;
  assert.is(await windowAfter(states[1], { features: ['id'] }), WINDOW_ROWS);
  assert.is(await windowAfter(states[0]), WINDOW_ROWS);
  assert.is(await windowAfter(STORED.unopenedState), WHOLE_WINDOW_ROWS);
});

test.run();
