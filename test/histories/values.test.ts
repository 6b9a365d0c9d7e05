// Users, times and collected values are read as everywhere else.
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { dataOf } from '../support/arrow-data.ts';
import { build, csvOf, historiesOf } from '../support/histories.ts';
import { checkProperty } from '../support/properties.ts';
import { parquetTable } from '../support/read-back.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';

const tableOf = (columns) => new arrow.Table(new arrow.RecordBatch(columns));
const timestamps = (type, ...values) =>
  arrow.makeData({ type, length: values.length, data: BigInt64Array.from(values) });

/** The places of the times, oldest first. They are text, or Arrow data. */
async function orderOf(times) {
  const ids = Array.from({ length: times.length }, (_, id) => id);
  const source = Array.isArray(times)
    ? csvOf('user,time,id', ...times.map((time, id) => `u,${time},${id}`))
    : tableOf({ user: dataOf('utf8', Array(times.length).fill('u')), time: times, id: dataOf('int32', ids) });
  return (await historiesOf(source))[0].id_history.map(Number);
}

test('times are ordered as times, never as text', async () => {
  assert.equal(await orderOf(['10', '9', '-1', '9.5', '1e1', '-1.5', '0', '-0.0', '256']), [5, 2, 6, 7, 1, 3, 0, 4, 8]);
  const iso = ['2024-10-27T02:15+01:00', '2024-10-27T02:45+02:00', '2024-10-27', '2024-10-27 00:45:00.0Z'];
  assert.equal(await orderOf(iso), [2, 1, 3, 0]);
  assert.equal(await orderOf(['1969-12-31T23:59:59.75Z', '-0.25', '-0.3', '1969-12-31T23:59:59Z']), [3, 2, 0, 1]);
  assert.equal(await orderOf(dataOf('float64', [0.25, -2.5, 0.125, -2, 1e18])), [1, 3, 2, 0, 4]);
});

test('times that a double would merge stay apart', async () => {
  const late = 1_700_000_000_000_000_001n;
  assert.equal(await orderOf([`${late}`, `${late - 1n}`]), [1, 0]);
  assert.equal(await orderOf(timestamps(new arrow.TimestampNanosecond('UTC'), late, late - 1n)), [1, 0]);
  assert.equal(await orderOf(['2024-01-01T00:00:00.000000002Z', '2024-01-01T00:00:00.000000001Z']), [1, 0]);
});

test('decimals of any size and sign are ordered exactly', async () => {
  const decimals = fc.tuple(fc.bigInt(-(10n ** 19n), 10n ** 19n), fc.nat(19), fc.nat(19));
  await checkProperty(1, fc.array(decimals, { minLength: 2000, maxLength: 2000 }), async (given) => {
    const numbers = given.map(([digits, cut, places]) => [digits / 10n ** BigInt(cut), places]);
    const exact = numbers.map(([digits, places]) => digits * 10n ** BigInt(19 - places));
    const expected = [...exact.keys()].sort((a, b) => Number(exact[a] - exact[b]));
    assert.equal(await orderOf(numbers.map(([digits, places]) => `${digits}e-${places}`)), expected);
  });
});

test('a user is a key: 41.0 is 41, and 007 is not 7', async () => {
  assert.equal(await historiesOf(csvOf('user,time,item', '41.0,2,b', '41,1,a')), [
    { user: 41n, item_history: ['a', 'b'] },
  ]);
  const rows = await historiesOf(csvOf('user,time,item', '007,1,a', '7,1,b', '7.0,2,c'));
  assert.equal(rows, [
    { user: '007', item_history: ['a'] },
    { user: '7', item_history: ['b', 'c'] },
  ]);
  const typed = (user) => arrow.tableFromArrays({ user, time: Int32Array.of(1), item: Int32Array.of(5) });
  assert.equal(await historiesOf(typed(Float64Array.of(41))), [{ user: 41n, item_history: [5] }]);
  assert.equal(await historiesOf(typed(['41'])), [{ user: '41', item_history: [5] }]);
});

test('text becomes int64 only where no key changes, and a missing cell keeps its step', async () => {
  const source = csvOf('user,time,a,b,c,d', 'u,1,7.0,007,4.5,9223372036854775808', 'u,2,?,8,,1', 'u,3,-9,?,4.0,2');
  assert.equal(await historiesOf(source, { input: { missing: ['?'] } }), [
    {
      user: 'u',
      a_history: [7n, null, -9n],
      b_history: ['007', '8', null],
      c_history: ['4.5', null, '4.0'],
      d_history: ['9223372036854775808', '1', '2'],
    },
  ]);
});

test('decimal commas are named, and then give the numbers of the clean file', async () => {
  const source = csvOf('user;time;price;count;tags', 'u;1;4,5;1.000;1,2', 'u;2;1.200,5;2;1,2,3');
  await assertRefused(() => build(source), { code: 'BAD_DATA', column: 'price', words: ['input.decimal'] });
  assert.equal(await historiesOf(source, { input: { decimal: ',' } }), [
    { user: 'u', price_history: ['4.5', '1200.5'], count_history: ['1000', '2'], tags_history: ['1,2', '1,2,3'] },
  ]);
  const lists = csvOf('user;time;price;tags', 'u;1;1,234;1,2');
  assert.equal(await historiesOf(lists, { input: { decimal: '.' } }), [
    { user: 'u', price_history: ['1234'], tags_history: ['1,2'] },
  ]);
});

test('typed columns keep their types and values', async () => {
  const source = tableOf({
    user: dataOf('utf8', ['u', 'u']),
    time: timestamps(new arrow.TimestampNanosecond('Asia/Tokyo'), 2n, 1n),
    wait: timestamps(new arrow.DurationMillisecond(), 5n, 6n),
    flag: dataOf('bool', [true, null]),
    score: dataOf('float32', [0.5, -1]),
    big: dataOf('uint64', [2n ** 64n - 1n, 0n]),
    tags: arrow.vectorFromArray([[1, 2], null], new arrow.List(new arrow.Field('item', new arrow.Int16(), true)))
      .data[0],
    word: arrow.vectorFromArray(['b', 'a']).data[0],
  });
  const sequences = source.schema.names.slice(1);
  const { files } = await build(source, { sequences });
  const table = parquetTable(readFileSync(files[0].path));
  const items = (name) => table.getChild(`${name}_history`).get(0);
  for (const name of ['time', 'wait', 'flag', 'score', 'big', 'tags'])
    assert.is(String(items(name).type), String(source.getChild(name).type));
  assert.equal([...items('time').data[0].values], [1n, 2n]);
  assert.equal([...items('wait').data[0].values], [6n, 5n]);
  const [row] = await historiesOf(source, { sequences: sequences.slice(2) });
  assert.equal(Object.values(row), ['u', [null, true], [-1, 0.5], [0n, 2n ** 64n - 1n], [null, [1, 2]], ['a', 'b']]);
});

test('a UUID is written as its text, which is its key', async () => {
  const type = new arrow.FixedSizeBinary(16);
  const uuid = (byte) => arrow.makeData({ type, length: 1, data: new Uint8Array(16).fill(byte) });
  const source = tableOf({ user: uuid(0xab), time: dataOf('int32', [1]), item: uuid(0x11) });
  for (const at of [0, 2]) source.schema.fields[at].metadata.set('ARROW:extension:name', 'arrow.uuid');
  assert.equal(await historiesOf(source), [
    { user: 'abababab-abab-abab-abab-abababababab', item_history: ['11111111-1111-1111-1111-111111111111'] },
  ]);
});

test('names and values that would mean something in SQL are only names and values', async () => {
  const [by, item] = ["u'); SELECT 1; --", 'file_row_number'];
  const source = csvOf(`${by},$1,${item},c0,__proto__`, "',2,a,b,c", "',1,$2,?,--");
  const [row] = await historiesOf(source, { by, orderBy: '$1', input: { delimiter: ',' } });
  assert.equal(Object.entries(row), [
    [by, "'"],
    [`${item}_history`, ['$2', 'a']],
    ['c0_history', ['?', 'b']],
    ['__proto___history', ['--', 'c']],
  ]);
});

test("files are read in order, with their folders' columns, gzip and names in any case", async () => {
  const folder = scratchFolder({
    'day=2024-01-02/a.csv': 'USER,item\nu,c\n',
    'day=2024-01-01/b.csv.gz': gzipSync('item,user\r\nb,u\r\n'),
    'day=2024-01-01/a.csv': '\ufeffUser,item\nu,a\n',
  });
  assert.equal(await historiesOf(folder, { orderBy: 'day' }), [{ user: 'u', item_history: ['a', 'b', 'c'] }]);
});

test("an event's row has all its columns, and the user may be a path", async () => {
  const lines = [
    '{"who": {"id": 7}, "time": 2, "item": "b", "n": null}',
    '{"who": {"id": 7.0}, "time": 1, "item": "a", "n": 3}',
  ];
  const options = { by: 'who.id', per: 'event', maxLength: 5, sequences: ['item'] };
  assert.equal(await historiesOf(scratchFile('events.jsonl', lines.join('\n')), options), [
    { 'who.id': 7n, who: '{"id": 7.0}', time: 1n, item: 'a', n: 3n, item_history: [] },
    { 'who.id': 7n, who: '{"id": 7}', time: 2n, item: 'b', n: null, item_history: ['a'] },
  ]);
});

test('a missing user, and a time that is missing or is none, make a bad row', async () => {
  const cases = [
    [',1,b', 'user', 'no user'],
    ['u,,b', 'time', 'no time'],
    ['u,NA,b', 'time', 'no time'],
    ['u,31/01/2024,b', 'time', 'ISO 8601'],
    ['u,inf,b', 'time', 'too large'],
  ];
  for (const [line, column, word] of cases) {
    const file = csvOf('user,time,item', 'u,1,a', line);
    await assertRefused(() => build(file), { code: 'BAD_DATA', file, line: 3, column, words: [word] });
  }
  const file = csvOf('user,time,item', 'u,1,a', ...cases.map(([line]) => line), 'u,2');
  const { events, users, badRows } = await build(file, { onBadRow: 'skip' });
  assert.equal({ events, users, badRows }, { events: 1, users: 1, badRows: 6 });

  const typed = (user) => arrow.tableFromArrays({ user, time: Int32Array.of(1), item: Int32Array.of(1) });
  await assertRefused(() => build(typed(Float64Array.of(1.5))), { code: 'BAD_DATA', row: 0, column: 'user' });
  await assertRefused(() => build(typed([[1, 2]])), { code: 'BAD_DATA', column: 'user', words: ['one value a row'] });
});

test.run();
