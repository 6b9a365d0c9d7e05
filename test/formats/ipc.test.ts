import {
  CompressionType,
  compressionRegistry,
  Dictionary,
  Int32,
  makeData,
  RecordBatchStreamWriter,
  Table,
  Utf8,
  vectorFromArray,
} from 'apache-arrow';
import { compressFrameSync } from 'lz4-napi';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SCALAR_TYPES } from '../support/arrow-data.ts';
import { columnOf, recordBatchOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { denseOf } from '../support/batch-columns.ts';
import { batchesFrom, ipcOf, keptOf } from '../support/columnar-files.ts';
import { parseJsonLines, runSerrate } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const hashed = sparseSpec({ ids: { method: 'hash', buckets: 1000 } });
const encodePiped = (input, status = 0) =>
  runSerrate(['encode', '-', '--spec', scratchFile('spec.json', JSON.stringify(denseSpec()))], { input, status });

test('a column is found behind columns of every layout', async () => {
  const cells = {
    ...Object.fromEntries(SCALAR_TYPES.map((type) => [type, null])),
    utf8View: 'longer than twelve bytes',
    'list<list<utf8>>': [['a']],
    'largeList<int8>': [1],
    'fixedList2<int32>': [1, 2],
    'map<utf8,float32>': new Map([['a', 1]]),
    'list<dictionary<int8,utf8>>': ['a'],
  };
  const types = { ...Object.fromEntries(Object.keys(cells).map((type) => [type, type])), x: 'utf8View' };
  const table = tableOf(types, [{ ...cells, x: 'also longer than twelve bytes' }]);
  for (const form of ['file', 'stream'])
    assertBatches(await batchesFrom(hashed, scratchFile('x', ipcOf(table, form))), await batchesFrom(hashed, table));
});

test('dictionaries may grow or be replaced, and each block still finds its own', async () => {
  const type = new Dictionary(new Utf8(), new Int32());
  const batchOf = (dictionary, indices) =>
    recordBatchOf([['x', makeData({ type, dictionary, data: Int32Array.from(indices) })]]);
  const first = vectorFromArray(['a', 'b'], new Utf8());
  const grown = [batchOf(first, [1, 0]), batchOf(first.concat(vectorFromArray(['c'], new Utf8())), [2, 0])];
  const replaced = [...grown, batchOf(vectorFromArray(['d', 'e'], new Utf8()), [0, 1])];
  for (const [form, batches, keys] of [
    ['file', grown, [...'baca']],
    ['stream', replaced, [...'bacade']],
  ]) {
    const file = scratchFile('x', ipcOf(new Table(batches), form));
    assertBatches(await batchesFrom(hashed, file), await batchesFrom(hashed, columnOf('utf8', keys)));
    const count = batches.length;
    const ranks = batches.map((_, index) => batchesFrom(hashed, file, { keep: 'all', shard: { index, count } }));
    assert.equal(keptOf((await Promise.all(ranks)).flat(), 'x').sort(), keys.toSorted());
  }
});

function compressed(table, compressionType, encode) {
  compressionRegistry.set(compressionType, { encode });
  return new RecordBatchStreamWriter({ compressionType }).writeAll(table).toUint8Array(true);
}

test('LZ4 is read, and checked', async () => {
  const values = Array.from({ length: 5000 }, (_, at) => at % 7);
  const lz4 = (bytes) => compressFrameSync(Buffer.from(bytes));
  const bytes = Buffer.from(compressed(columnOf('int32', values), CompressionType.LZ4_FRAME, lz4));
  assert.ok(bytes.length < values.length);
  assert.equal(denseOf(await batchesFrom(denseSpec(), scratchFile('x', bytes)), 'x'), values);
  const frame = bytes.lastIndexOf(Buffer.from('04224d18', 'hex'));
  // The plain size, then the frame's header, its first block's size, and that block.
  for (const at of [frame - 4, frame + 4, frame + 7, frame + 11]) {
    const file = scratchFile('x', Buffer.from(bytes).fill(0x7f, at, at + 4));
    await assertRefused(() => batchesFrom(denseSpec(), file), { code: 'BAD_DATA', file, words: ['corrupt'] });
  }
});

test('standard input takes the stream form, whole, and not the file form', () => {
  const table = columnOf('int32', [1, 2, 3], { cuts: [2] });
  const stream = ipcOf(table, 'stream');
  assert.equal(denseOf(parseJsonLines(encodePiped(stream).stdout), 'x'), [1, 2, 3]);
  assert.match(encodePiped(stream.subarray(0, -8), 1).stderr, /standard input.*end marker/);
  assert.match(encodePiped(stream.subarray(0, -12), 1).stderr, /standard input.*inside a message/);
  assert.match(encodePiped(ipcOf(table, 'file'), 2).stderr, 'stream form');
});

test('a type that apache-arrow lacks is named, and not called damage', () => {
  const [bytes, other] = ['utf8View', 'binaryView'].map((type) => ipcOf(columnOf(type, ['a']), 'stream'));
  const LIST_VIEW = 25;
  bytes[bytes.findIndex((byte, at) => byte !== other[at])] = LIST_VIEW;
  const file = scratchFile('views.arrows', bytes);
  return assertRefused(() => batchesFrom(denseSpec(), file), {
    code: 'BAD_DATA',
    file,
    words: ['ListView', 'Cast it'],
  });
});

test.run();
