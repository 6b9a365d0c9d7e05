import { Table, TimestampMillisecond, vectorFromArray } from 'apache-arrow';
import parquet from 'parquet-wasm/node';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { batchesFrom, keptOf, openPart, parquetOf, recordBatchesOf, remoteFileOf } from '../support/columnar-files.ts';
import { runSerrate } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const hashed = sparseSpec({ ids: { method: 'hash', buckets: 1000 } });

test('parquet-wasm reads by ranges from any object with size, slice and arrayBuffer', async () => {
  const rows = Array.from({ length: 1000 }, (_, x) => ({ x, y: Math.sin(x) }));
  const bytes = parquetOf(tableOf({ x: 'int32', y: 'float64' }, rows), { groupRows: 100 });
  let longest = 0;
  const slice = (begin, end) => {
    longest = Math.max(longest, end - begin);
    return { arrayBuffer: async () => new Uint8Array(bytes.subarray(begin, end)).buffer };
  };
  const file = await parquet.ParquetFile.fromFile({ size: bytes.length, slice });
  longest = 0;
  assert.is((await file.read({ rowGroups: [3] })).recordBatch(0).numRows, 100);
  assert.ok(longest > 0 && longest < bytes.length / 5, `${longest} of ${bytes.length} bytes at once`);
});

test('every codec reads, with dictionaries and without', async () => {
  const table = clickTable(clickRows(300));
  const encoder = await fit(clickSpec, table);
  const expected = await collect(encoder.batches(table));
  for (const codec of ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'BROTLI', 'LZ4', 'LZ4_RAW', 'ZSTD']) {
    for (const dictionary of [true, false]) {
      const file = scratchFile('clicks.parquet', parquetOf(table, { codec, dictionary }));
      assertBatches(await collect(encoder.batches(file)), expected, codec);
    }
  }
});

test('a large row group is shared among threads, and comes in pieces', async () => {
  const table = clickTable(clickRows(70_000));
  const bytes = parquetOf(table);
  const file = scratchFile('clicks.parquet', bytes);
  for (const threads of [1, 3]) {
    const encoder = await fit(clickSpec, table, { threads });
    assertBatches(await collect(encoder.batches(file)), await collect(encoder.batches(table)));
  }
  const pieces = await recordBatchesOf((await openPart(remoteFileOf(bytes).file)).read({ inputs: ['url', 'click'] }));
  assert.equal(
    pieces.map(({ numRows, schema }) => [numRows, schema.names]),
    [...Array(4).fill(16_384), 4464].map((rows) => [rows, ['click', 'url']]),
  );
});

test('text with few keys reaches the pipeline as a dictionary, unless it is kept', async () => {
  const table = columnOf(
    'utf8',
    Array.from({ length: 1000 }, (_, at) => ['a', null, 'b', ''][at % 4]),
  );
  const part = await openPart(remoteFileOf(parquetOf(table)).file);
  const typeOf = async (wanted) => String((await recordBatchesOf(part.read(wanted)))[0].schema.fields[0].type);
  assert.is(await typeOf({ inputs: ['x'] }), 'Dictionary<Int32, Utf8>');
  assert.is(await typeOf({ inputs: ['x'], kept: ['x'] }), 'Utf8');
  assertBatches(await batchesFrom(hashed, scratchFile('x', parquetOf(table))), await batchesFrom(hashed, table));
});

test('lists, maps and dictionaries give what they do in memory', async () => {
  const lists = [['a', 'b'], null, [], ['c', null]];
  for (const [type, values, spec = hashed] of [
    ['list<utf8>', lists],
    ['largeList<largeUtf8>', lists],
    ['fixedList2<int64>', [[1, 2], null, [3, 4]]],
    ['dictionary<int8,utf8>', ['a', null, 'b', 'a']],
    ['map<utf8,float32>', [new Map([['a', 0.5]]), null], sparseSpec({ ...hashed.features[0], weighted: true })],
  ]) {
    const table = columnOf(type, values);
    assertBatches(await batchesFrom(spec, scratchFile('x', parquetOf(table))), await batchesFrom(spec, table), type);
  }
});

test('a name may hold dots or any letter', async () => {
  const types = { 'a.b': 'int32', a: 'int32', größe: 'list<int32>' };
  const file = scratchFile('x', parquetOf(tableOf(types, [{ 'a.b': 1, a: 2, größe: [3] }])));
  for (const [at, column] of Object.keys(types).entries())
    assert.equal(denseOf(await batchesFrom(denseSpec({ column }), file), 'x'), [at + 1]);
});

test('a type that no feature can read is refused only where a feature reads it', async () => {
  const time = vectorFromArray([1000, 2000], new TimestampMillisecond('UTC'));
  const file = scratchFile('x', parquetOf(new Table({ time, x: vectorFromArray([1, 2]) })));
  const batches = await batchesFrom(denseSpec(), file, { keep: 'all' });
  assert.equal(keptOf(batches, 'time'), [1000, 2000]);
  assert.is(batches[0].kept.getChild('time').type.timezone, 'UTC');
  await assertRefused(() => batchesFrom(denseSpec({ column: 'time' }), file), {
    code: 'BAD_DATA',
    file,
    column: 'time',
  });
});

test('Parquet on a pipe is refused with the cure', () => {
  const spec = scratchFile('spec.json', JSON.stringify(denseSpec()));
  const input = parquetOf(columnOf('int32', [1]));
  assert.match(runSerrate(['encode', '-', '--spec', spec], { input, status: 2 }).stderr, 'Save it to a file');
});

test('columns that were written as views are kept with their own text', async () => {
  const texts = ['a', null, 'a text of over twelve bytes'];
  const rows = texts.map((note) => ({ x: 1, note, notes: [note] }));
  const file = scratchFile(
    'views.parquet',
    parquetOf(tableOf({ x: 'int32', note: 'utf8View', notes: 'list<utf8View>' }, rows)),
  );
  const batches = await batchesFrom(denseSpec(), file, { keep: 'all' });
  assert.equal(keptOf(batches, 'note'), texts);
  assert.equal(
    keptOf(batches, 'notes').flatMap((list) => [...list]),
    texts,
  );
});

test.run();
