import {
  Dictionary,
  Int8,
  makeVector,
  Table,
  TimestampMillisecond,
  tableFromArrays,
  Utf8,
  vectorFromArray,
} from 'apache-arrow';
import fc from 'fast-check';
import { createEncoder, fit, inferSpec } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { batchesFrom, keptOf, parquetOf, remoteFileOf, sourceOf } from '../support/columnar-files.ts';
import { withEnvironment } from '../support/environment.ts';
import { range } from '../support/numbered-sources.ts';
import { runScript, runSerrate } from '../support/processes.ts';
import { checkProperty } from '../support/properties.ts';
import { scratchFile } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const hashed = sparseSpec({ ids: { method: 'hash', buckets: 1000 } });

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

testEveryVariant('a row group whose dictionaries fill up midway reads alike on any threads', async (options) => {
  const table = clickTable(clickRows(40_000));
  const file = scratchFile('clicks.parquet', parquetOf(table, { pageBytes: 3000, dictionaryBytes: 5000 }));
  for (const threads of [1, 3]) {
    const encoder = await fit(clickSpec, file, { ...options, threads });
    assertBatches(await collect(encoder.batches(file)), await collect(encoder.batches(table)));
    await encoder.close();
  }
});

const texts = fc.oneof(fc.constantFrom('a', 'abcdefgh', 'abcdefgi'), fc.string({ maxLength: 40 }));
const INTEGER_ENCODINGS = ['PLAIN', 'DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT'];
const LEAVES = {
  bool: [fc.boolean(), ['PLAIN', 'RLE']],
  int8: [fc.integer({ min: -128, max: 127 }), INTEGER_ENCODINGS],
  uint16: [fc.nat(65_535), INTEGER_ENCODINGS],
  int32: [fc.integer(), INTEGER_ENCODINGS],
  int64: [fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }), INTEGER_ENCODINGS],
  float64: [fc.integer(), ['PLAIN', 'BYTE_STREAM_SPLIT']],
  utf8: [texts, ['PLAIN', 'DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY']],
};
const plain = (cell) => (cell?.toArray ? Array.from(cell, plain) : cell);

testEveryVariant('every encoding gives the values that were written, wherever pages and chunks end', (options) => {
  const files = fc.tuple(fc.constantFrom(...Object.keys(LEAVES)), fc.nat(2)).chain(([leaf, depth]) => {
    const cells = range(depth).reduce((items) => fc.option(fc.array(items)), fc.option(LEAVES[leaf][0]));
    return fc.record({
      type: fc.constant(`${'list<'.repeat(depth)}${leaf}${'>'.repeat(depth)}`),
      values: fc.array(cells, { minLength: 1, maxLength: 300 >> (2 * depth), size: 'max' }),
      encoding: fc.constantFrom(...LEAVES[leaf][1]),
      codec: fc.constantFrom('UNCOMPRESSED', 'SNAPPY', 'LZ4_RAW'),
      version: fc.constantFrom('V1', 'V2'),
      dictionary: fc.boolean(),
      dictionaryBytes: fc.integer({ min: 1, max: 500 }),
      pageBytes: fc.integer({ min: 1, max: 300 }),
      groupRows: fc.integer({ min: 10, max: 400 }),
      blockRows: fc.integer({ min: 1, max: 100 }),
    });
  });
  return checkProperty(60, files, async ({ type, values, blockRows, ...writing }) => {
    const table = columnOf(type, values);
    const bytes = parquetOf(table, writing);
    const sequence = type.startsWith('list<list') ? {} : undefined;
    const spec = sparseSpec({ ...hashed.features[0], fill: 'none', sequence });
    const read = (source, keep) => batchesFrom(spec, source, { keep }, { ...options, threads: 3 });
    await withEnvironment({ SERRATE_TEST_BLOCK_ROWS: String(blockRows) }, async () => {
      assertBatches(await read(scratchFile('x', bytes)), await read(table));
      assert.equal(keptOf(await read(sourceOf(remoteFileOf(bytes).file), ['x']), 'x').map(plain), values);
    });
  });
});

test('a remote row group is fetched only a little ahead of its rows, and no byte twice', async () => {
  const rows = 6_000_000;
  const x = Float64Array.from({ length: rows }, (_, row) => row);
  const bytes = parquetOf(tableFromArrays({ x, y: x.slice() }), {
    groupRows: rows,
    codec: 'UNCOMPRESSED',
    dictionary: false,
  });
  const { file, requests } = remoteFileOf(bytes);
  const features = ['x', 'y'].map((name) => ({ name, kind: 'dense' }));
  const fetched = () => requests.reduce((total, [begin, end]) => total + end - begin, 0);
  let seen = 0;
  for await (const batch of (await createEncoder({ features }, { threads: 2 })).batches(sourceOf(file))) {
    assert.is(batch.dense.values[1], seen);
    assert.ok(fetched() < 16 * seen + (48 << 20), `${fetched()} bytes for ${seen} rows`);
    seen += batch.rows;
    batch.release();
  }
  assert.is(seen, rows);
  assert.ok(fetched() <= bytes.length + 2 * 65_536, 'only its head and tail are read again');
});

test('a kept column of a few long entries is decoded a few rows at a time', () => {
  const entries = vectorFromArray(['a'.repeat(1 << 20)], new Utf8());
  const note = makeVector({
    data: new Int8Array(1100),
    dictionary: entries,
    type: new Dictionary(new Utf8(), new Int8()),
  });
  const file = scratchFile(
    'x',
    parquetOf(new Table({ x: vectorFromArray(range(1100)), note }), { dictionaryBytes: 1 << 22 }),
  );
  const script = `
    import { createEncoder } from 'serrate';
    const encoder = await createEncoder(args.spec, { threads: 1 });
    for await (const { kept } of encoder.batches(args.file, { keep: ['note'], batchSize: 1 })) {
      console.log(kept.get(0).note.length, process.resourceUsage().maxRSS < 900_000);
      break;
    }`;
  assert.is(runScript(script, { args: { file, spec: denseSpec() } }), `${1 << 20} true`);
});

test('a draft is the same from a table, a file and a remote store', async () => {
  const table = clickTable(clickRows(3000));
  const bytes = parquetOf(table, { groupRows: 1100 });
  for (const source of [scratchFile('x', bytes), sourceOf(remoteFileOf(bytes).file)])
    assert.equal(await inferSpec(source), await inferSpec(table));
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

test('a time keeps its zone, and a fixed-size list its size', async () => {
  const time = vectorFromArray([1000, 2000, 3000], new TimestampMillisecond('Asia/Tokyo'));
  const pairs = [[1, 2], null, [3, 4]];
  const pair = columnOf('fixedList2<int32>', pairs).getChild('x');
  const file = scratchFile('x', parquetOf(new Table({ time, pair, x: vectorFromArray([1, 2, 3]) })));
  const batches = await batchesFrom(denseSpec(), file, { keep: 'all' });
  assert.equal(keptOf(batches, 'time'), [1000, 2000, 3000]);
  assert.equal(keptOf(batches, 'pair').map(plain), pairs);
  assert.is(batches[0].kept.getChild('time').type.timezone, 'Asia/Tokyo');
  assert.is(batches[0].kept.getChild('pair').type.listSize, 2);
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
