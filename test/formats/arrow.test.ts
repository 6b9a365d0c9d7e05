import { createRequire } from 'node:module';
import { Field, Int32, IntervalYearMonth, List, makeData, tableFromIPC, tableToIPC, Utf8 } from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, dataOf, recordBatchOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { collect, denseOf, idsOf } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const rows = clickRows(100);
const reference = fitReference(clickSpec, rows);

testEveryVariant('a sliced list gives only the values of its rows', async (options) => {
  const table = columnOf('list<int32>', [[1], [2, 3], [4, 5, 6]]);
  const encoder = await fit(sparseSpec(), table, options);
  assert.equal(idsOf(await encoder.encode(table.slice(1, 2)), 'x'), [[3, 4]]);
  assert.is((await fit(sparseSpec(), table.slice(1, 2), options)).tableSizes.x, 4);
});

testEveryVariant('a slice may start at any bit of a validity byte', async (options) => {
  const table = clickTable(rows);
  const encoder = await fit(clickSpec, table, options);
  for (let start = 0; start <= 17; start++) {
    const expected = reference.encode(rows.slice(start, start + 70));
    assertBatch(await encoder.encode(table.slice(start, start + 70)), expected, `slice from ${start}`);
  }
  assertBatch(await encoder.encode(table.slice(3).slice(6, 50)), reference.encode(rows.slice(9, 53)));
});

testEveryVariant('chunks, empty ones too, become one batch', async (options) => {
  const table = clickTable(rows, { cuts: [0, 1, 40, 40, 100] });
  assertBatch(await (await fit(clickSpec, table, options)).encode(table), reference.encode(rows));
});

testEveryVariant('a table with no rows gives an empty batch', async (options) => {
  const encoder = await fit(clickSpec, clickTable(rows), options);
  assertBatch(await encoder.encode(clickTable([])), reference.encode([]));
  assertBatch(encoder.encodeSync(clickTable([])), reference.encode([]));
});

test('a record batch, and a table read from IPC bytes, are taken', async () => {
  const table = clickTable(rows);
  const encoder = await fit(clickSpec, table.batches[0]);
  assertBatch(await encoder.encode(table.batches[0]), reference.encode(rows));
  assertBatch(await encoder.encode(tableFromIPC(tableToIPC(table))), reference.encode(rows));
});

test('a table from another copy of apache-arrow is taken', async () => {
  const otherCopy = createRequire(import.meta.url)('apache-arrow');
  assert.is.not(otherCopy.tableFromIPC, tableFromIPC);
  const table = otherCopy.tableFromIPC(tableToIPC(clickTable(rows)));
  assertBatch(await (await fit(clickSpec, table)).encode(table), reference.encode(rows));
});

test('a column is matched exactly, or else ignoring case', async () => {
  const encoder = await createEncoder(denseSpec());
  const [upper, lower] = [
    ['X', dataOf('int32', [1])],
    ['x', dataOf('int32', [2])],
  ];
  assert.equal(denseOf(await encoder.encode(recordBatchOf([upper, lower])), 'x'), [2]);
  assert.equal(denseOf(await encoder.encode(recordBatchOf([upper])), 'x'), [1]);
});

test('a missing column is named, with the nearest name', async () => {
  const encoder = await createEncoder(denseSpec({ column: 'price' }));
  const batch = recordBatchOf(['user', 'prize'].map((name) => [name, dataOf('int32', [1])]));
  await assertRefused(() => encoder.encode(batch), { code: 'BAD_DATA', column: 'price', words: ['prize'] });
});

test('an unsupported type is refused by name, but only in a used column', async () => {
  const batch = recordBatchOf([
    ['day', makeData({ type: new IntervalYearMonth(), data: Int32Array.of(1) })],
    ['x', dataOf('int32', [5])],
  ]);
  assert.equal(denseOf(await (await createEncoder(denseSpec())).encode(batch), 'x'), [5]);
  const encoder = await createEncoder(denseSpec({ column: 'day' }));
  await assertRefused(() => encoder.encode(batch), { code: 'BAD_DATA', column: 'day', words: [/interval/i] });
});

const text = (offsets, length = offsets.length - 1) =>
  makeData({ type: new Utf8(), length, valueOffsets: Int32Array.from(offsets), data: new Uint8Array(6).fill(97) });
const list = (offsets, child) =>
  makeData({ type: new List(new Field('item', child.type, true)), valueOffsets: Int32Array.from(offsets), child });
const integers = (props) => makeData({ type: new Int32(), length: 1000, data: new Int32Array(1000), ...props });

const MALFORMED = {
  'text offsets that run backwards': text([0, 4, 2, 6]),
  'text offsets that end past the buffer': text([0, 2, 7]),
  'a middle offset far past the buffer': text([0, 2 ** 31 - 1, 6]),
  'a negative offset': text([-4, 2, 6]),
  'fewer offsets than rows': text([0, 2], 1000),
  'list offsets that run backwards': list([0, 3, 1, 3], dataOf('int32', [1, 2, 3])),
  'list offsets that end past the child': list([0, 2, 4], dataOf('int32', [1, 2, 3])),
  'bad text offsets inside a list': list([0, 2], text([0, 900, 6])),
  'fewer values than rows': integers({ data: new Int32Array(3) }),
  'a validity bitmap that is too short': integers({ nullBitmap: Uint8Array.of(0b101), nullCount: 6 }),
};

for (const [name, data] of Object.entries(MALFORMED)) {
  testEveryVariant(`a column with ${name} is refused`, async (options) => {
    const batch = recordBatchOf([['x', data]]);
    const expected = { code: 'BAD_DATA', column: 'x' };
    const encoder = await fit(sparseSpec(), columnOf('utf8', ['aa']), options);
    await assertRefused(() => fit(sparseSpec(), batch, options), expected);
    await assertRefused(() => encoder.encode(batch), expected);
    await assertRefused(() => encoder.encodeSync(batch), expected);
    await assertRefused(() => collect(encoder.batches(batch)), expected);
  });
}

test.run();
