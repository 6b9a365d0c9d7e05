// Forms of Parquet from older or unusual writers, and its limits.
import { gzipSync } from 'node:zlib';
import * as arrow from 'apache-arrow';
import { compressFrameSync } from 'lz4-napi';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { schemaMessage } from '../../dist/arrow/ipc-writer.js';
import { denseOf } from '../support/batch-columns.ts';
import { batchesFrom, keptOf } from '../support/columnar-files.ts';
import { withEnvironment } from '../support/environment.ts';
import {
  group,
  int32s,
  leaf,
  levels,
  OPTIONAL,
  page,
  REPEATED,
  REQUIRED,
  rawParquet,
  TYPE,
} from '../support/raw-parquet.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';

const x = leaf('x', REQUIRED, TYPE.int32);
const fileOf = (...contents) => scratchFile('rows.parquet', rawParquet(...contents));
const read = async (file) => denseOf(await batchesFrom(denseSpec(), file), 'x');

/** The values of the column `y`, beside which there is a column of numbers. */
async function kept(y, rows, chunks) {
  const file = fileOf([x, y], rows, [[page(rows, [int32s(...Array(rows).keys())])], ...chunks]);
  const values = keptOf(await batchesFrom(denseSpec(), file, { keep: ['y'] }), 'y');
  return JSON.parse(JSON.stringify(values));
}

test('a page that does not match its checksum is refused at its row', async () => {
  const pages = [page(2, [int32s(1, 2)], { hasChecksum: true }), page(1, [int32s(3)], { hasChecksum: true })];
  assert.equal(await read(fileOf([x], 3, [pages])), [1, 2, 3]);
  pages[1].bytes[pages[1].bytes.length - 1] ^= 1;
  const file = fileOf([x], 3, [pages]);
  await assertRefused(() => read(file), { code: 'BAD_DATA', file, row: 2, column: 'x', words: ['checksum'] });
});

test('a footer that counts 0 rows gives those of its row groups', async () => {
  assert.equal(await read(fileOf([x], 2, [[page(2, [int32s(4, 5)])]], { footer: { 3: 0n } })), [4, 5]);
});

test('unknown fields, long headers, empty pages and index pages are passed over', async () => {
  const details = { 5: { 1: 'a'.repeat(20_000) }, 99: [{ 1: true }] };
  const pages = [page(0, []), page(0, [int32s(9)], { header: { 1: 1 } }), page(2, [int32s(4, 5)], { details })];
  assert.equal(await read(fileOf([x, group('empty', OPTIONAL, [])], 2, [pages], { footer: { 99: 'new' } })), [4, 5]);
});

test('levels may be bit-packed, highest bit first', async () => {
  const y = group('y', OPTIONAL, [leaf('a', OPTIONAL, TYPE.int32)]);
  const pages = [page(5, [Buffer.from([0b10_01_00_10, 0b10_000000]), int32s(7, 8, 9)], { details: { 3: 4 } })];
  assert.equal(await kept(y, 5, [pages]), [{ a: 7 }, { a: null }, null, { a: 8 }, { a: 9 }]);
});

test('every older form of a list reads', async () => {
  const item = (name, repetition) => leaf(name, repetition, TYPE.int32);
  const pages = [page(4, [levels(0, 1, 0, 0), levels(1, 1, 0, 1), int32s(1, 2, 3)])];
  const plain = [[1, 2], [], [3]];
  const wrapped = plain.map((list) => list.map((a) => ({ a })));
  for (const [y, expected] of [
    [item('y', REPEATED), plain],
    [group('y', REQUIRED, [item('a', REPEATED)], 3), plain],
    [group('y', REQUIRED, [group('bag', REPEATED, [item('a', REQUIRED)])], 3), plain],
    [group('y', REQUIRED, [group('keys', REPEATED, [item('a', REQUIRED)], 2)], 1), plain],
    [group('y', REQUIRED, [group('array', REPEATED, [item('a', REQUIRED)])], 3), wrapped],
    [group('y', REQUIRED, [group('y_tuple', REPEATED, [item('a', REQUIRED)])], 3), wrapped],
    [group('y', REPEATED, [item('a', REQUIRED)]), wrapped],
  ])
    assert.equal(await kept(y, 3, [pages]), expected);
  const nested = group('y', REQUIRED, [group('array', REPEATED, [item('array', REPEATED)], 3)], 3);
  assert.equal(await kept(nested, 1, [[page(3, [levels(0, 2, 1), levels(2, 2, 2), int32s(1, 2, 3)])]]), [
    [[1, 2], [3]],
  ]);
});

test('a row may go on over several pages, wherever a chunk ends', async () => {
  const pageOf = (repetition, value) => page(1, [levels(repetition), levels(1), int32s(value)]);
  const pages = [0, 1, 1, 0, 0, 1].map(pageOf);
  for (const rows of ['1', '2', '3']) {
    const values = await withEnvironment({ SERRATE_TEST_BLOCK_ROWS: rows }, () =>
      kept(leaf('y', REPEATED, TYPE.int32), 3, [pages]),
    );
    assert.equal(values, [[0, 1, 2], [3], [4, 5]]);
  }
});

test('a page may be an LZ4 frame or bare block, or several gzip members', async () => {
  const plain = int32s(4, 5);
  for (const [codec, stored] of [
    [5, [compressFrameSync(plain)]],
    [5, [Buffer.from([0x80]), plain]],
    [2, [gzipSync(int32s(4)), gzipSync(int32s(5))]],
  ])
    assert.equal(await read(fileOf([x], 2, [[page(2, stored, { header: { 2: 8 } })]], { codec })), [4, 5]);
});

test('an INT96 time reads, and one that nanoseconds cannot hold is refused at its row', async () => {
  const y = leaf('y', REQUIRED, TYPE.int96);
  assert.equal(await kept(y, 1, [[page(1, [int32s(5e6, 0, 2_440_589)])]]), [86_400_005]);
  const late = [page(2, [int32s(0, 0, 2_440_588, 0, 0, 5_373_484)])];
  await assertRefused(() => kept(y, 2, [late]), { code: 'LIMIT', row: 1, column: 'y', words: ['TIMESTAMP_MICROS'] });
});

test('what is valid but cannot be read is named, and not called corrupt', async () => {
  const pages = [page(1, [int32s(1)])];
  const deep = Array.from({ length: 101 }).reduce((inner) => group('y', REQUIRED, [inner]), x);
  for (const [file, code, word] of [
    [fileOf([x], 1, [pages], { codec: 3 }), 'BAD_DATA', 'LZO'],
    [fileOf([x], 1, [[page(1, [int32s(1)], { details: { 2: 10 } })]]), 'BAD_DATA', 'encoding 10'],
    [fileOf([x], 1, [], { footer: { 4: [{ 1: [{ 1: 'part-0.parquet' }], 3: 1n }] } }), 'BAD_DATA', 'Pass those files'],
    [fileOf([x], 1, [], { footer: { 4: [{ 1: [{ 8: {} }], 3: 1n }] } }), 'BAD_DATA', 'encrypted'],
    [fileOf([x], 1, [[page(1, [int32s(1)], { header: { 2: 2 ** 30 + 1 } })]], { codec: 1 }), 'LIMIT', '1 GiB'],
    [fileOf([x, deep], 1, [pages, pages]), 'LIMIT', '100 deep'],
  ])
    await assertRefused(() => read(file), { code, file, words: [word, /^(?!.*corrupt)/] });
});

test('a recorded Arrow schema that no longer fits the columns is passed over', async () => {
  const keptUnder = async (type, column, pages) => {
    const recorded = schemaMessage(new arrow.Schema([new arrow.Field('y', type)])).toString('base64');
    const footer = { 5: [{ 1: 'ARROW:schema', 2: recorded }] };
    const file = fileOf([x, column], 1, [[page(1, [int32s(1)])], pages], { footer });
    const [{ kept }] = await batchesFrom(denseSpec(), file, { keep: ['y'] });
    return kept.schema.fields[0].type;
  };
  const long = (name, more) => leaf(name, REQUIRED, TYPE.int64, more);
  const large = [page(1, [int32s(0, 1)])];
  assert.is(String(await keptUnder(new arrow.TimestampSecond(), long('y'), large)), 'Timestamp<SECOND>');
  for (const type of [new arrow.TimestampMillisecond(), new arrow.TimeMicrosecond()])
    assert.is(String(await keptUnder(type, long('y'), large)), 'Int64');
  assert.is((await keptUnder(new arrow.Decimal(0, 5, 32), long('y', { 6: 5, 7: 0, 8: 18 }), large)).bitWidth, 128);
  const other = new arrow.Struct([new arrow.Field('wait', new arrow.DurationMillisecond())]);
  assert.is(String(await keptUnder(other, group('y', REQUIRED, [long('id')]), large)), 'Struct<{id:Int64}>');

  const pairs = new arrow.FixedSizeList(2, new arrow.Field('item', new arrow.Int32()));
  const one = [page(1, [levels(0), levels(1), int32s(7)])];
  const refusal = { code: 'BAD_DATA', column: 'y', words: ['Arrow schema', /^(?!.*corrupt)/] };
  await assertRefused(() => keptUnder(pairs, leaf('y', REPEATED, TYPE.int32), one), refusal);
});

test('pages that hold other rows than the row group counts are refused', async () => {
  const y = leaf('y', REPEATED, TYPE.int32);
  for (const [repetitions, word] of [
    [[0, 1, 1], '2 rows'],
    [[0, 0, 0], '2 rows'],
    [[1, 0, 0], 'middle of a row'],
  ]) {
    const pages = [page(3, [levels(...repetitions), levels(1, 1, 1), int32s(1, 2, 3)])];
    await assertRefused(() => kept(y, 2, [pages]), { code: 'BAD_DATA', column: 'y', words: [word] });
  }
});

test.run();
