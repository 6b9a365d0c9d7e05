import { gzipSync } from 'node:zlib';
import { Table, tableFromArrays, tableToIPC } from 'apache-arrow';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTable } from '../../dist/jobs/table/read-table.js';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { parquetOf } from '../support/columnar-files.ts';
import { atBlockSizes } from '../support/environment.ts';
import { columnsOf, placeOf, recordBatchesOf } from '../support/raw-tables.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';

const ITEMS = { kind: 'items', id: 'item' };
const EDGES = { columns: ['user', 'item'], form: { kind: 'edges', user: 'user', id: 'item' } };
const HEADER = 'id:int64\tweight:float\tattrs:string\n';
const readItems = (table, columns, more = {}) => readTable(table, { columns, form: ITEMS, ...more });
const torch = (lines, more = {}) => ({
  source: scratchFile('items.txt', HEADER + lines),
  attributes: ['item', 'a', 'b'],
  ...more,
});

const LONG = 'a text of over twelve bytes, and also of over forty-eight bytes';
for (const [type, values] of Object.entries({
  null: [null, null, null],
  bool: [true, null, false, true],
  int8: [1, null, -3],
  uint64: [2n ** 63n + 1n, null, 3n],
  float16: [1.5, null, -2],
  float64: [0.1, null, 3],
  utf8: ['a', null, LONG],
  largeUtf8: ['a', null, LONG],
  utf8View: ['a', null, LONG],
  'dictionary<int64,utf8View>': ['a', null, LONG, 'a'],
  'dictionary<uint8,float32>': [1.5, null, 2],
  'list<dictionary<int8,utf8>>': [['a', null], null, [], ['b', 'a']],
  'largeList<list<bool>>': [[[true], null], null, [[false, true]]],
  'fixedList2<int32>': [[1, 2], null, [3, null]],
  'map<utf8,float32>': [new Map([['a', 1]]), null, new Map([['b', 2]])],
})) {
  test(`slices and chunks of ${type} are copied cell for cell`, async () => {
    const source = columnOf(type, values, { cuts: [1], lead: 3 });
    assert.equal(await columnsOf(await readItems({ source }, ['x'])), { x: values });
  });
}

test("a Parquet file's text stays text, from a dictionary or not", async () => {
  const values = ['a', null, LONG, 'a'];
  for (const dictionary of [true, false]) {
    const source = scratchFile('items.parquet', parquetOf(columnOf('utf8', values), { dictionary }));
    assert.equal(await columnsOf(await readItems({ source }, ['x'])), { x: values });
  }
});

test('a long table is cut into record batches that hold only their own rows', async () => {
  const item = Int32Array.from({ length: 150_000 }, (_, row) => row);
  const batches = await recordBatchesOf(await readItems({ source: tableFromArrays({ item }) }, ['item']));
  assert.equal(
    batches.map((batch) => batch.getChild('item').get(0)),
    [0, 65536, 131072],
  );
  assert.ok(tableToIPC(new Table(batches), 'file').length < item.byteLength + 2048);
});

test('no record batch is over 64 MiB, even where a dictionary expands', async () => {
  const source = columnOf('dictionary<int8,utf8>', Array(70).fill('x'.repeat(1 << 20)));
  const batches = await recordBatchesOf(await readItems({ source }, ['x']));
  assert.equal(
    batches.map(({ numRows }) => numRows),
    [35, 35],
  );
});

test('offsets out of range are refused', async () => {
  const source = columnOf('utf8', ['a', 'b']);
  source.data[0].children[0].valueOffsets[2] = 99;
  await assertRefused(() => readItems({ source }, ['x']), {
    code: 'BAD_DATA',
    row: 1,
    column: 'x',
    words: ['malformed'],
  });
});

test('rows are placed in their own files', async () => {
  const source = scratchFolder({ 'a.csv': 'item\n1\n2\n', 'b.csv': 'item\n', 'c.csv': 'other,ITEM\nx,3\ny,4\n' });
  const table = await readItems({ source }, ['item']);
  assert.equal(await columnsOf(table), { item: ['1', '2', '3', '4'] });
  assert.equal(placeOf(table, 3), { file: `${source}/c.csv`, row: 1, line: 3 });
});

test('lines count titles, blank lines and quoted line ends, in gzip too', async () => {
  const text = 'Items\n\nitem,note\n1,a\n\n2,"b\nc"\n3,d\n4,e';
  for (const source of [scratchFile('items.csv', text), scratchFile('items.gz', gzipSync(text))]) {
    await atBlockSizes([7], async () => {
      const table = await readItems({ source }, ['item', 'note']);
      assert.equal(
        [0, 1, 2, 3].map((row) => placeOf(table, row).line),
        [4, 6, 8, 9],
      );
    });
  }
});

test('a large file gives the line of every row', async () => {
  const row = `1,${'x'.repeat(1 << 20)}\n`;
  const table = await readItems({ source: scratchFile('items.csv', `item,note\n${row.repeat(3)}\n${row.repeat(3)}`) }, [
    'item',
  ]);
  assert.equal(
    [0, 1, 2, 3, 4].map((at) => placeOf(table, at).line),
    [2, 3, 4, 6, 7],
  );
});

test('rename may swap names, or take one from another column', async () => {
  const source = scratchFile('items.csv', 'a,b,id,item\n1,2,3,4\n');
  const table = await readItems({ source, rename: { a: 'b', b: 'a', id: 'item' } }, ['item', 'a', 'b']);
  assert.equal(await columnsOf(table), { item: ['3'], a: ['2'], b: ['1'] });
  await assertRefused(() => readItems({ source }, ['price']), {
    code: 'BAD_DATA',
    file: source,
    column: 'price',
    words: ['rename'],
  });
});

test('the weights of edges are in every file or in none', async () => {
  const [plain, weighted] = ['user,item\n1,2\n', 'user,item,weight\n1,2,3\n'];
  const read = (files) => readTable({ source: scratchFolder(files) }, EDGES);
  assert.is((await read({ a: plain })).weightColumn, undefined);
  assert.is((await read({ a: weighted })).weightColumn, 'weight');
  await assertRefused(() => read({ a: plain, b: weighted }), { code: 'BAD_DATA', column: 'weight' });
});

test('a custom source need not state its columns', async () => {
  const rows = tableOf({ user: 'int32', item: 'int32', weight: 'int32' }, [{ user: 1, item: 2, weight: 3 }]);
  const source = { splits: () => [{ rows: 1 }], read: () => [rows] };
  assert.equal(await columnsOf(await readTable({ source }, EDGES)), { user: [1], item: [2], weight: [3] });
});

test('an iterable may refill its buffers for each record batch', async () => {
  const x = new Int32Array(20_000);
  function* source() {
    for (const value of [1, 2, 3]) yield tableFromArrays({ x: x.fill(value) });
  }
  const expected = [1, 2, 3].flatMap((value) => Array(x.length).fill(value));
  assert.equal(await columnsOf(await readItems({ source: source() }, ['x'])), { x: expected });
});

test('an aborted signal stops the reading', async () => {
  const wanted = { columns: ['x'], form: ITEMS };
  const controller = new AbortController();
  const reading = readTable({ source: columnOf('int32', [1]) }, wanted, { signal: controller.signal });
  controller.abort('stop');
  assert.is(await reading.catch((reason) => reason), 'stop');
});

test("TorchEasyRec's form has no quoting, and its first cell is the id", async () => {
  const lines = '9007199254740993\t2.5\tother:"open: x \r\n\n31\t1\t31:?:';
  const expected = { item: ['9007199254740993', '31'], a: ['"open', ''], b: [' x ', ''], weight: ['2.5', '1'] };
  for (const [bytes, input] of [
    [HEADER + lines],
    [gzipSync(`\uFEFF${HEADER}${lines}`)],
    [Buffer.from(HEADER + lines, 'utf16le'), { encoding: 'utf-16le' }],
  ]) {
    const table = torch('', { source: scratchFile('items.txt', bytes), input: { ...input, missing: ['?'] } });
    assert.equal(await columnsOf(await readItems(table, ['item', 'a', 'b'])), expected);
  }
});

test('an attribute with the byte 0x1D anywhere is a list throughout', async () => {
  const source = scratchFolder({ a: `${HEADER}1\t1\t1::x::p\n2\t1\t2::::q\n`, b: `${HEADER}3\t1\t3::y\x1dz::r\n` });
  const { a, b } = await columnsOf(await readItems(torch('', { source, attributeDelimiter: '::' }), ['a', 'b']));
  assert.equal({ a, b }, { a: [['x'], [], ['y', 'z']], b: ['p', 'q', 'r'] });
});

test('an attribute can weigh the items, and one called weight does so only if asked', async () => {
  const weightsOf = async (weightColumn) => {
    const table = await readItems(torch('1\t2\t1:3:4\n', { rename: { a: 'weight' } }), ['item', 'weight'], {
      weightColumn,
    });
    return (await columnsOf(table))[table.weightColumn];
  };
  assert.equal([await weightsOf(), await weightsOf('weight'), await weightsOf('b')], [['2'], ['3'], ['4']]);
  await assertRefused(() => weightsOf('typo'), { code: 'BAD_DATA', column: 'typo' });
});

test('lines are counted across the pieces of a long file', async () => {
  const table = torch(`${`1\t1\t1:a:${'b'.repeat(91)}\r\n`.repeat(12_000)}2\t1\t2:a\n`);
  await assertRefused(() => readItems(table, ['item']), {
    code: 'BAD_DATA',
    file: table.source,
    line: 12_002,
    words: ['2 attributes', '3 are expected'],
  });
});

for (const [problem, table, expected] of [
  ['too many attributes', torch('1\t1\t1:a:b:c\n'), { line: 2, words: ['4 attributes'] }],
  ['too few cells', torch('1\t1\t1:a:b\n2\t1\n'), { line: 3, words: ['2 cells'] }],
  [
    'bytes that are not UTF-8',
    torch('', { source: scratchFile('t', Buffer.from(`${HEADER}1\t1\t1:\xe9:b\n`, 'latin1')) }),
    { line: 2, words: ['input.encoding'] },
  ],
  [
    'attributes with no names',
    torch('1\t1\t1:a:b\n', { attributes: undefined }),
    { column: 'a', words: ['"attributes"'] },
  ],
  [
    'attributes of an ordinary table',
    torch('', { source: scratchFile('t.csv', 'item,a\n1,2\n') }),
    { words: ['"attributes"'] },
  ],
  ['files of both forms', { source: scratchFolder({ a: HEADER, b: 'item,a\n1,2\n' }) }, { words: ['one form'] }],
]) {
  test(`it refuses ${problem}`, () =>
    assertRefused(() => readItems(table, ['item', 'a']), { code: 'BAD_DATA', ...expected }));
}

test.run();
