import { readFileSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { createEncoder, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { dataOf, recordBatchOf, tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import { FORMS, noteOf, numberedSource, numberedSpec, passOver, range } from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const ROWS = 40;
const encoder = await createEncoder({ features: [{ name: 'id', kind: 'dense' }] }, { device: 'cpu' });

const spell = (value) =>
  JSON.stringify(value, (_, item) =>
    typeof item === 'bigint' ? `${item}n` : ArrayBuffer.isView(item) ? [...item] : item,
  );
const namesOf = ({ schema }) => schema.fields.map(({ name }) => name);
const cellsOf = (batches, name) => [batches].flat().flatMap(({ kept }) => [...kept.getChild(name)]);

const withNulls = (cellOf) => range(ROWS).map((id) => (id % 7 === 3 ? null : cellOf(id)));
const named = (type, cellOf) => [type, dataOf(type, withNulls(cellOf), 5)];
const built = (type, cellOf) => [String(type), arrow.vectorFromArray(withNulls(cellOf), type).data[0]];
const text = (id) => 'é-'.repeat(id % 9) + id;
const listOf = (cellOf) => (id) => range(id % 4).map((at) => (at === 1 ? null : cellOf(id + at)));
const field = (name, type) => new arrow.Field(name, type, true);

const COLUMNS = [
  named('null', () => null),
  named('bool', (id) => id % 3 === 0),
  ...['int8', 'uint16', 'int32', 'int64', 'uint64', 'float16', 'float32', 'float64'].map((type) => named(type, Number)),
  ...['utf8', 'largeUtf8', 'utf8View', 'binary', 'largeBinary', 'binaryView'].map((type) => named(type, text)),
  named('list<int64>', listOf(Number)),
  named(
    'list<bool>',
    listOf((id) => id % 2 === 0),
  ),
  named('largeList<utf8View>', listOf(text)),
  named('list<list<utf8>>', listOf(listOf(text))),
  named('fixedList2<float32>', (id) => [id, -id - 1]),
  named('map<utf8,float32>', (id) => new Map(range(id % 3).map((at) => [text(id + at), at]))),
  named('dictionary<int8,utf8>', (id) => text(id % 6)),
  named('dictionary<uint32,float64>', (id) => id % 6),
  named('list<dictionary<int32,utf8>>', listOf(text)),
  named('dictionary<uint16,list<utf8>>', listOf(text)),
  named('list<list<list<null>>>', listOf(listOf(listOf(() => null)))),
  named('fixedList2<list<bool>>', (id) => [null, [id % 2 === 0]]),
  named('map<int32,list<utf8View>>', (id) => new Map([[id, listOf(text)(id)]])),
  built(new arrow.TimestampMicrosecond('UTC'), (id) => 1.7e12 + id),
  built(new arrow.DateDay(), (id) => new Date(id * 86_400_000)),
  built(new arrow.DateMillisecond(), (id) => new Date(id * 86_400_000)),
  built(new arrow.TimeSecond(), Number),
  built(new arrow.DurationNanosecond(), BigInt),
  built(new arrow.IntervalDayTime(), (id) => Int32Array.of(id, 1)),
  built(new arrow.IntervalMonthDayNano(), (id) => Int32Array.of(id, 1, 2, 3)),
  built(new arrow.Decimal(0, 20, 128), (id) => Uint32Array.of(id, 1, 0, 0)),
  built(new arrow.FixedSizeBinary(3), (id) => Uint8Array.of(id, 1, 2)),
  built(new arrow.Struct([field('a', new arrow.Bool()), field('b', new arrow.Utf8())]), (id) => ({
    a: id % 2 === 0,
    b: text(id),
  })),
];
const whole = recordBatchOf([['id', dataOf('int32', range(ROWS))], ...COLUMNS]);
const slices = (cut) => new arrow.Table([whole.slice(0, cut), whole.slice(cut, ROWS)]);

function assertKeptBeside(batch) {
  assert.equal(namesOf(batch.kept), namesOf(whole));
  for (const name of namesOf(whole)) {
    const column = whole.getChild(name);
    assert.is(spell(cellsOf(batch, name)), spell(denseOf(batch, 'id').map((id) => column.get(id))), name);
  }
}

testEveryVariant('every Arrow type stays beside its row, in a table that can be written', async (variant) => {
  const own = await createEncoder(encoder.spec, variant);
  const cases = fc.record({
    cut: fc.nat(ROWS),
    batchSize: fc.integer({ min: 5, max: ROWS }),
    shuffle: fc.oneof(fc.boolean(), fc.record({ rows: fc.integer({ min: 1, max: ROWS }) })),
    shard: fc.constantFrom(undefined, { index: 1, count: 2 }, { index: 49, count: 50 }),
  });
  return checkProperty(15, cases, async ({ cut, ...options }) => {
    const batches = await collect(own.batches(slices(cut), { ...options, keep: 'all' }));
    assert.ok(batches.length > 0);
    for (const batch of batches) {
      assertKeptBeside(batch);
      assertKeptBeside({ ...batch, kept: arrow.tableFromIPC(arrow.tableToIPC(batch.kept)) });
    }
  });
});

test('the blocks of one long record batch keep their own rows, even where it is given twice', async () => {
  const rows = 2 * 8192 + 50;
  const table = tableOf(
    { id: 'int32', note: 'utf8' },
    range(rows).map((id) => ({ id, note: noteOf(id) })),
  );
  const options = { batchSize: 3000, shuffle: { rows: 9000 }, keep: ['note'] };
  const { states } = await passOver(encoder, [table, table], { ...options, shard: { index: 0, count: 3 } });
  const { ids } = await passOver(encoder, [table, table], { ...options, resume: states[1] });
  assert.is(ids.length, 2 * rows - 3 * 3000);
});

test('keeping the blocks of a long record batch, out of order, is not taken for a refill', async () => {
  const rows = 32 * 8192;
  const table = arrow.makeTable({ id: Int32Array.from(range(rows)) });
  let delivered = 0;
  for await (const { dense, kept } of encoder.batches(table, {
    shuffle: { rows: 1000 },
    batchSize: 1000,
    keep: ['id'],
  })) {
    assert.equal([...kept.getChild('id')], [...dense.values]);
    delivered += kept.numRows;
  }
  assert.is(delivered, rows);
});

test('kept views hold only their own text', async () => {
  const table = tableOf(
    { id: 'int32', url: 'utf8View' },
    range(100).map((id) => ({ id, url: 'x'.repeat(20) })),
  );
  const [{ kept }] = await collect(encoder.batches(table, { batchSize: 2, keep: ['url'] }));
  assert.is(Buffer.concat(kept.getChild('url').data[0].variadicBuffers).length, 40);
});

test('a writer decodes long dictionaries and views, and refuses a damaged one', async () => {
  const rows = range(2500).map((id) =>
    id % 7 === 3 ? { code: null, url: null } : { code: text(id % 6), url: text(id) },
  );
  const table = tableOf({ code: 'dictionary<int32,utf8>', url: 'utf8View' }, rows);
  const write = async () => {
    const writer = await openWriter(scratchPath('rows.arrow'), { format: 'arrow' });
    await writer.write(table);
    return arrow.tableFromIPC(readFileSync((await writer.close()).files[0]));
  };
  const written = await write();
  assert.is(written.schema.fields.join(), 'code: Utf8,url: Utf8');
  assert.is(spell(written.toArray()), spell(rows));
  table.data[0].children[0].values[2000] = -1;
  await assertRefused(write, { code: 'BAD_DATA', column: 'code', words: ['corrupt'] });
});

test('encode and encodeSync keep every Arrow type', async () => {
  for (const table of [slices(11), whole.slice(3, 20), whole.slice(0, 0)]) {
    assertKeptBeside(await encoder.encode(table, { keep: 'all' }));
    assertKeptBeside(encoder.encodeSync(table, { keep: 'all' }));
  }
});

test('a kept bigint never wraps, and an invalid Date is refused', async () => {
  const keep = (...cells) =>
    encoder.encodeSync(
      cells.map((x) => ({ x })),
      { keep: ['x'] },
    );
  for (const cells of [
    [-(2n ** 63n), 5n],
    [2n ** 63n + 5n, null, 1n],
  ])
    assert.equal([...keep(...cells).kept.getChild('x')], cells);
  const place = { code: 'BAD_DATA', column: 'x' };
  await assertRefused(() => keep(1n, 2n ** 64n + 7n), { ...place, words: ['18446744073709551623', 'as text'] });
  await assertRefused(() => keep([-1n], [2n ** 63n]), { ...place, words: ['9223372036854775808'] });
  await assertRefused(() => keep(new Date(Number.NaN)), { ...place, words: ['invalid Date'] });
});

test('plain objects are kept, with null for an absent key', () => {
  const rows = [
    { id: 1, user: 'ann', big: 5n, tags: ['a'] },
    { id: 2, score: 0.5 },
  ];
  const { kept } = encoder.encodeSync(rows, { keep: 'all' });
  assert.is(
    spell(kept.toArray()),
    '[{"id":1,"user":"ann","big":"5n","tags":["a"],"score":null},{"id":2,"user":null,"big":null,"tags":null,"score":0.5}]',
  );
  assert.is(String(kept.getChild('user').type), 'Utf8');
  const nested = {
    likes: new Map([['a', 0.5]]),
    point: Float32Array.of(1, 2),
    seen: new Date(5),
    place: { city: 'Oslo' },
  };
  assert.is(
    spell(encoder.encodeSync([nested, { place: {} }], { keep: 'all' }).kept.toArray()),
    '[{"likes":{"a":0.5},"point":[1,2],"seen":5,"place":{"city":"Oslo"}},{"likes":null,"point":null,"seen":null,"place":{"city":null}}]',
  );
  assert.equal(cellsOf(encoder.encodeSync(rows, { keep: ['absent'] }), 'absent'), [null, null]);
  assert.equal(namesOf(encoder.encodeSync([], { keep: ['user'], debug: true }).kept), ['user', '__features__']);
  return assertRefused(() => encoder.encodeSync([{ x: 1 }, { x: 'a' }], { keep: ['x'] }), {
    code: 'BAD_DATA',
    column: 'x',
  });
});

testEveryVariant('text is kept as it was written, and outlasts the release of its batch', async (options) => {
  const own = await createEncoder(encoder.spec, options);
  const file = scratchFile('rows.csv', 'id,code\n007,NA\n1e1,\n2,"a,""b"""\n');
  const [batch] = await collect(own.batches(file, { keep: ['code', 'ID'] }));
  assert.equal(denseOf(batch, 'id'), [7, 10, 2]);
  batch.release();
  await collect(own.batches(scratchFile('other.csv', 'id,code\n9,zzzzzzzzzzzz\n'), { keep: 'all' }));
  assert.equal(
    [cellsOf(batch, 'code'), cellsOf(batch, 'ID')],
    [
      ['NA', '', 'a,"b"'],
      ['007', '1e1', '2'],
    ],
  );
});

testEveryVariant('kept columns stay beside their rows through many windows and skipped rows', (options) =>
  withBlocks({ bytes: 300, rows: 5 }, async () => {
    const own = await createEncoder(numberedSpec, options);
    for (const form of ['text', 'custom']) {
      const source = numberedSource(form, [150, 0, 100], range(90, 40));
      const { ids } = await passOver(own, source, {
        batchSize: 9,
        shuffle: { rows: 30 },
        keep: 'all',
        onBadRow: 'skip',
      });
      assert.is(ids.length, 200);
    }
  }),
);

for (const form of Object.keys(FORMS)) {
  test(`${form}: a rank with no rows has the kept columns, and refuses an absent one`, async () => {
    const source = numberedSource(form, [0, 1]);
    const shard = { index: 1, count: 2 };
    const [{ kept }] = await collect(encoder.batches(source, { shard, keep: ['note'], debug: true }));
    assert.equal([kept.numRows, kept.schema.fields.join()], [0, 'note: Utf8,__features__: Utf8']);
    const expected = { code: 'BAD_DATA', column: 'nose', words: ['"note"'] };
    await assertRefused(() => passOver(encoder, source, { shard, keep: ['nose'] }), expected);
  });
}

test('a column named twice is kept once, and no columns give no table', async () => {
  const [table] = numberedSource('tables', [2]);
  for (const read of [
    (options) => encoder.encode(table, options),
    async (options) => (await collect(encoder.batches(table, options)))[0],
  ]) {
    assert.equal(namesOf((await read({ keep: ['note', 'id', 'note'] })).kept), ['note', 'id']);
    assert.is((await read({ keep: [] })).kept, undefined);
  }
});

test('files are matched by name, and "all" refuses a file with more columns', async () => {
  const read = (files) => collect(encoder.batches(scratchFolder(files), { keep: 'all' }));
  assert.equal(cellsOf(await read({ a: 'id,x\n1,p\n', b: '', c: 'x,id\nq,2\n' }), 'x'), ['p', 'q']);
  await assertRefused(() => read({ a: 'id,x\n1,p\n', b: 'id,x,y\n2,q,r\n' }), {
    code: 'BAD_DATA',
    words: ['more columns'],
  });
});

test('a kept column needs one type, and no union', async () => {
  const read = (source) => collect(encoder.batches(source, { keep: ['x'] }));
  const tableWith = (x) =>
    recordBatchOf([
      ['id', dataOf('int32', [1])],
      ['x', x],
    ]);
  const [number, word] = [dataOf('int32', [1]), dataOf('utf8', ['a'])];
  assert.equal(cellsOf(await read([word, dataOf('dictionary<int8,utf8>', ['b'])].map(tableWith)), 'x'), ['a', 'b']);
  await assertRefused(() => read([number, word].map(tableWith)), {
    code: 'BAD_DATA',
    column: 'x',
    words: ['one type'],
  });
  const type = new arrow.SparseUnion([0], [field('n', number.type)]);
  const union = arrow.makeData({ type, length: 1, typeIds: Int8Array.of(0), children: [number] });
  await assertRefused(() => read(tableWith(union)), { code: 'BAD_DATA', column: 'x', words: ['cannot be kept'] });
});

test('decimals of two widths are two types', async () => {
  const batchOf = (bits) =>
    recordBatchOf([
      ['id', dataOf('int32', [1])],
      ['x', arrow.makeData({ type: new arrow.Decimal(0, 20, bits), length: 1, data: new Uint32Array(bits / 32) })],
    ]);
  await assertRefused(() => collect(encoder.batches([128, 256].map(batchOf), { keep: ['x'] })), {
    code: 'BAD_DATA',
    column: 'x',
    words: ['one type'],
  });
});

test('a kept cell that input.missing spells is missing to its feature, and kept as written', async () => {
  const file = scratchFile('rows.csv', 'id,code\n?,?\n2,x\n');
  const batches = await collect(encoder.batches(file, { keep: 'all', input: { missing: ['?'] } }));
  assert.equal([...batches[0].dense.values], [0, 2]);
  assert.equal(
    [cellsOf(batches, 'id'), cellsOf(batches, 'code')],
    [
      ['?', '2'],
      ['?', 'x'],
    ],
  );
});

test('a kept column with damaged buffers is refused, although no feature reads it', async () => {
  const own = await createEncoder({ features: [{ name: 'x', kind: 'dense' }] });
  for (const [type, cell, buffer] of [
    ['utf8', 'a', 'valueOffsets'],
    ['list<int32>', [1], 'valueOffsets'],
    ['dictionary<int32,utf8>', 'a', 'values'],
    ['largeList<int32>', [1], 'valueOffsets'],
    ['utf8View', 'a text of over twelve bytes', 'values'],
  ]) {
    const table = tableOf({ x: 'int32', note: type }, [
      { x: 1, note: cell },
      { x: 2, note: cell },
    ]);
    table.data[0].children[1][buffer][1] = type.startsWith('large') ? -1n : 99;
    await assertRefused(() => collect(own.batches(table, { keep: ['note'] })), {
      code: 'BAD_DATA',
      column: 'note',
      row: type.startsWith('dictionary') ? 1 : 0,
      words: ['corrupt'],
    });
  }
});

test('every row of a kept dictionary may use its one large entry', async () => {
  const [rows, large] = [8192, 'x'.repeat(270_000)];
  const dictionary = arrow.vectorFromArray([large, ...range(1000).map(String)], new arrow.Utf8());
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32());
  const note = arrow.makeVector(arrow.makeData({ type, length: rows, data: new Int32Array(rows), dictionary }));
  const table = new arrow.Table({ id: arrow.makeVector(new Int32Array(rows)), note });
  for await (const batch of encoder.batches(table, { keep: ['note'], batchSize: 5 })) {
    assert.ok([...batch.kept.getChild('note')].every((text) => text === large));
    assert.is(batch.rows, 5);
    return;
  }
  assert.unreachable('no batch came');
});

test.run();
