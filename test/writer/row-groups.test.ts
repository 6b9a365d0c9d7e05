// What the formats that the addon encodes share: their threads, and the data that they refuse.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as arrow from 'apache-arrow';
import { openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openSource } from '../../dist/sources/source.js';
import { seededRandom } from '../support/click-log.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchPath } from '../support/scratch.ts';
import { writeAll } from '../support/written-files.ts';

const { Field, List, makeData, makeVector, Table, tableFromArrays, Utf8, vectorFromArray } = arrow;
const tableOf = (props) => new Table({ x: makeVector(makeData(props)) });
const listsOver = (child, offsets) => ({
  type: new List(new Field('item', child.type, true)),
  valueOffsets: Int32Array.from(offsets),
  child,
});

const ROWS = 300_000;
const random = seededRandom(1);
const large = tableFromArrays({
  id: Int32Array.from({ length: ROWS }, () => 1000 * random() ** 4),
  score: Float32Array.from({ length: ROWS }, random),
}).assign(
  tableOf({
    type: new Utf8(),
    valueOffsets: Int32Array.from({ length: ROWS + 1 }, (_, row) => 2 * row),
    data: Uint8Array.from({ length: 2 * ROWS }, () => 32 + 64 * random()),
  }),
);

for (const format of ['parquet', 'csv', 'jsonl']) {
  const write = (...tables) => writeAll(`rows.${format}`, tables);

  test(`${format}: the bytes depend neither on the threads nor on where the writes end`, async () => {
    const slices = [0, 1, 9000, 131_072, 200_001].map((begin, at, all) => large.slice(begin, all[at + 1]));
    const whole = await writeAll(`whole.${format}`, [large], { threads: 1 });
    const sliced = await writeAll(`sliced.${format}`, slices, { threads: 5 });
    assert.ok(readFileSync(whole.path).equals(readFileSync(sliced.path)));
    assert.is(sliced.escapedCells, whole.escapedCells);
  });

  test(`${format}: a buffer may be refilled once its write has settled`, async () => {
    const x = new Int32Array(5000);
    const [path, fresh] = [scratchPath(`refilled.${format}`), []];
    const writer = await openWriter(path);
    for (let value = 0; value < 8; value++) {
      await writer.write(tableFromArrays({ x: x.fill(value) }));
      fresh.push(tableFromArrays({ x: x.slice() }));
    }
    await writer.close();
    assert.ok(readFileSync(path).equals(readFileSync((await write(...fresh)).path)));
  });

  test(`${format}: text that is not UTF-8 is refused with its row in the file, and nothing is left`, async () => {
    const text = makeData({
      type: new Utf8(),
      valueOffsets: Int32Array.of(0, 1, 2, 3),
      data: Uint8Array.of(97, 98, 233),
    });
    const path = scratchPath(`rows.${format}`);
    const writer = await openWriter(path);
    const writeBoth = async () => {
      await writer.write(tableOf(listsOver(text, [0, 1, 2])));
      await writer.write(tableOf(listsOver(text, [0, 0, 3])));
      await writer.close();
    };
    await assertRefused(writeBoth, { code: 'BAD_DATA', file: path, row: 3, column: 'x', words: ['UTF-8'] });
    assert.equal(readdirSync(dirname(path)), []);
  });

  test(`${format}: offsets and buffers that do not agree are refused`, async () => {
    const numbers = makeData({ type: new arrow.Int32(), data: Int32Array.of(1, 2) });
    const malformed = [
      listsOver(numbers, [0, 3]),
      listsOver(numbers, [0, 9, 2]),
      listsOver(numbers, [-1, 1]),
      { type: new Utf8(), valueOffsets: Int32Array.of(0, 5), data: new Uint8Array(4) },
      { type: new arrow.Int32(), length: 3, data: Int32Array.of(1) },
    ];
    for (const props of malformed)
      await assertRefused(() => write(tableOf(props)), { code: 'BAD_DATA', column: 'x', words: ['malformed'] });
  });
}

test('Parquet row groups that end at their size in bytes do so wherever the writes end', async () => {
  const [rows, cellBytes] = [700, 100_000];
  const valueOffsets = Int32Array.from({ length: rows + 1 }, (_, row) => row * cellBytes);
  const table = tableOf({ type: new arrow.Binary(), valueOffsets, data: new Uint8Array(rows * cellBytes) });
  const whole = await writeAll('x.parquet', [table]);
  const [part] = await openSource(whole.path, { input: {}, featureColumns: [], labelColumns: [] });
  assert.equal(
    (await part.blocks()).map((block) => block.rows),
    [671, 29],
  );
  for (const cut of [670, 671, 672]) {
    const { path } = await writeAll('x.parquet', [table.slice(0, cut), table.slice(cut)]);
    assert.ok(readFileSync(path).equals(readFileSync(whole.path)));
  }
});

test('a decimal of another width is another type', async () => {
  const decimals = [128, 256].map((bits) =>
    tableOf({ type: new arrow.Decimal(0, 9, bits), length: 1, data: new Uint32Array(bits / 32) }),
  );
  await assertRefused(() => writeAll('x.csv', decimals), { code: 'BAD_DATA', column: 'x', words: ['256 bits'] });
});

test('what Parquet cannot hold is refused with the reason', async () => {
  const second = (type, value) => tableOf({ type, data: BigInt64Array.of(0n, value) });
  const decimal = (scale, ...words) =>
    tableOf({ type: new arrow.Decimal(scale, 9), length: 1, data: Uint32Array.from(words) });
  const refusals = [
    [new Table({ x: vectorFromArray([{}], new arrow.Struct([])) }), { words: ['empty structs'] }],
    [decimal(-2, 1, 0, 0, 0), { words: ['scale -2'] }],
    [decimal(0, 0, 1, 0, 0), { row: 0, words: ['precision'] }],
    [second(new arrow.DateMillisecond(), 1n), { row: 1, words: ['whole day', 'timestamp'] }],
    [second(new arrow.TimestampSecond(), 2n ** 60n), { row: 1, words: ['unit'] }],
  ];
  for (const [table, refusal] of refusals)
    await assertRefused(() => writeAll('x.parquet', [table]), { code: 'BAD_DATA', column: 'x', ...refusal });
});

test.run();
