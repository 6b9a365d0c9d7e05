import { setImmediate as warningsDelivered } from 'node:timers/promises';
import {
  Binary,
  Decimal,
  DurationMillisecond,
  Field,
  FixedSizeBinary,
  Float32,
  Int32,
  IntervalYearMonth,
  List,
  Map_,
  makeData,
  makeVector,
  Struct,
  Table,
  TimestampMillisecond,
  Utf8,
  vectorFromArray,
} from 'apache-arrow';
import { fit, inferSpec } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scaledData } from '../support/arrow-scaled.ts';
import { collect } from '../support/batch-columns.ts';
import { dataPath, testWithData } from '../support/real-data.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';

let warnings = [];
process.removeAllListeners('warning').on('warning', ({ message }) => warnings.push(message));

/** The draft and its warnings, with the count of rows that it encodes unedited. */
async function draft(source, options) {
  await warningsDelivered();
  warnings = [];
  const spec = await inferSpec(source, options);
  const batches = await collect((await fit(spec, source, { device: 'cpu' })).batches(source));
  await warningsDelivered();
  const rows = batches.reduce((total, batch) => total + batch.rows, 0);
  const features = Object.fromEntries(spec.features.map(({ name, ...keys }) => [name, keys]));
  return { spec, features, rows, warned: warnings.join('\n') };
}

const csv = (...lines) => scratchFile('log.csv', `${lines.join('\n')}\n`);
const series = (length, valueAt) => Array.from({ length }, (_, row) => valueAt(row));
const columnFile = (name, cells) => csv(`click\tsite\t${name}`, ...cells.map((cell, row) => `${row % 2}\ta\t${cell}`));
const IDS = { kind: 'sparse' };
const ZSCORE = { kind: 'dense', normalize: { method: 'zscore' } };
const counts = series(50, (row) => (row === 7 ? 90_000 : row % 9));

const FEATURES = [
  ['hex ids that read as floats', 'x', ['1e500000', '2e000001', '12345678'], IDS],
  ['zero-padded ids', 'x', ['00001234', '1234', '17'], IDS],
  ['integers named as ids', 'movieId', [3, 1, 2], IDS],
  ['a name that only ends in id', 'paid', [3, 1, 2], ZSCORE],
  ['ids written as floats', 'item_id', ['41.0', '', '42'], { ...IDS, keyType: 'integer' }],
  ['large integers that repeat', 'x', series(60, (row) => 100_003 + (row % 20) * 7919), IDS],
  ['integers that group the rows', 'x', series(60, (row) => Math.floor(row / 3)), IDS],
  ['integers past 2^53', 'x', ['9007199254740992', '9007199254740993'], IDS],
  ['an id with an underscore', 'x', ['430548_1007', '430539_1007'], IDS],
  ['floats with missing values', 'x', ['260.0', 'NA', '', '19.0'], ZSCORE],
  ['flags', 'x', ['true', 'false'], { kind: 'dense' }],
  ['counts', 'x', [-1, ...counts], { kind: 'dense', clip: { min: -1 }, normalize: { method: 'log', offset: 2 } }],
  ['a heavy tail of either sign', 'x', [-500, ...counts], ZSCORE],
  ['decimal commas', 'x', ['3,5', '1.204,25'], ZSCORE],
  ['thousands', 'x', ['1,234', '12'], ZSCORE],
  ['short names with punctuation', 'x', ['Paris, TX', 'Paris, TX', 'Rome'], IDS],
  ...['|', ',', '\x03', '\x1d'].map((separator) => [
    `values joined by ${JSON.stringify(separator)}`,
    'x',
    [`a${separator}b`, 'c'],
    { ...IDS, separator },
  ]),
  ['steps', 'x', ['1^2^3', '', '4'], { ...IDS, sequence: { delimiter: '^' } }],
  ['steps by name', 'history', ['1|2', '3'], { ...IDS, sequence: { delimiter: '|' } }],
  ['a set by name', 'tags', ['a;b', 'c'], { ...IDS, separator: ';' }],
  ['steps with gaps', 'x', ['a;;b', 'c'], { ...IDS, sequence: { delimiter: ';' }, fill: '' }],
  ['steps of several values', 'x', ['a|b;c', 'd'], { ...IDS, separator: '|', sequence: { delimiter: ';' } }],
  ['weights', 'x', ['a:0.5|b:2', 'c:1'], { ...IDS, separator: '|', weighted: true }],
  ['vectors', 'x', ['0.5,1,2', '3,4.5,5'], { ...ZSCORE, separator: ',', width: 3 }],
  ['a history joined by spaces', 'x', ['12 7 301', '', '5'], { ...IDS, sequence: { delimiter: ' ' } }],
  ['words joined by spaces, by name', 'history', ['hat cap', 'hat bag cap'], { ...IDS, sequence: { delimiter: ' ' } }],
  ['a set joined by spaces', 'tags', ['t1 t2', 't3 t1'], { ...IDS, separator: ' ' }],
  ['weights joined by spaces', 'x', ['3:1 9:0.5', '4:2'], { ...IDS, separator: ' ', weighted: true }],
  ['vectors joined by spaces', 'x', ['0.5 1', '3 4.5'], { ...ZSCORE, separator: ' ', width: 2 }],
  ['names with spaces', 'x', ['New York', 'Rome', 'Route 66'], IDS],
  ['postcodes', 'x', ['SW1A 1AA', 'EC1A 1BB'], IDS],
  ['a numbered category', 'C15', [320, 300, 320], IDS],
  ['a category by its name', 'device_type', [1, 0, 1], IDS],
  ['codes by their gaps', 'x', series(200, (row) => [13, 23, 48, 79, 157][row % 5]), IDS],
  ['prices with the same gaps', 'price', series(200, (row) => [13, 23, 48, 79, 157][row % 5]), ZSCORE],
  ['years, which have no gaps', 'x', series(400, (row) => 1990 + ((row * 3) % 10)), ZSCORE],
  ['an id that differs in every row but names a thing', 'movieId', series(20, (row) => row), IDS],
  ['lists in text', 'x', ['[7, 8]', '[]', '', '[9]'], { ...IDS, bracketed: true }],
  ['a history in text', 'history', ["['a', 'b']", "['c']"], { ...IDS, sequence: {}, bracketed: true }],
  ['vectors in text', 'x', ['[0.5 1. ]', '[2. 3.5]'], { ...ZSCORE, width: 2, bracketed: true }],
  [
    'lists of lists in text',
    'x',
    ['[[1, 2], [3]]', '[[4]]'],
    { ...IDS, separator: ',', sequence: {}, bracketed: true },
  ],
  ['numbers of any count', 'x', ['0.5|1|2', '3'], { ...ZSCORE, sequence: { delimiter: '|' } }],
];
for (const [what, name, cells, expected] of FEATURES) {
  test(`a draft reads ${what}`, async () => {
    const { spec, features, rows, warned } = await draft(columnFile(name, cells));
    assert.equal(features[name], expected);
    assert.equal([spec.labels, spec.input.delimiter, rows, warned], [['click'], '\t', cells.length, '']);
  });
}

const LEFT_OUT = [
  ['x', ['Good, but far too long', 'Would not buy it again'], 'free text'],
  ['x', ['2017-05-06 00:00:00', '2017-05-07 12:30:00'], 'dates or times'],
  ['x', [1511544070, 1511561733], 'dates or times'],
  ['x', ['', ''], 'empty'],
  ['x', ['{"a":1}', '{"a":2}'], 'JSON'],
  ['x', ['[1 2 ... 9]', '[3]'], 'not whole'],
  ['hour', [14102100, 14102101], 'dates or times'],
  ['id', series(6, (row) => String(10n ** 19n + 977n * BigInt(row))), 'id of a row'],
  ['Unnamed: 0', series(6, (row) => row), 'id of a row'],
  ['x', series(12, (row) => row + 1), 'id of a row'],
  ['x', series(1000, (row) => `k${row}`), 'id of a row'],
  ['x', ['?', ...counts], 'input.missing'],
  ['label', [1, ''], 'named as a label'],
  ['', [1, 2], 'no name'],
];
for (const [name, cells, reason] of LEFT_OUT) {
  test(`a column that starts ${JSON.stringify(cells[0])} is left out with a warning: ${reason}`, async () => {
    const { features, warned } = await draft(columnFile(name, cells));
    assert.equal(Object.keys(features), ['site']);
    assert.match(warned, new RegExp(`^left out column ${name ? `"${name}"` : 2}: .*${reason}`));
  });
}

test('given input options are used and repeated', async () => {
  const input = { columns: ['y', 'price'], missing: ['?'] };
  const { spec, features, rows } = await draft(csv('1;?', '0;2', '0;5'), { input });
  assert.equal([spec.input, spec.labels, features, rows], [{ ...input, delimiter: ';' }, ['y'], { price: ZSCORE }, 3]);
});

test('a file with no header gets column names and loses no row', async () => {
  const { spec, rows, warned } = await draft(csv('1,red,2.5', '0,blue', '0,red,4'));
  assert.equal(spec.input, { columns: ['column_0', 'column_1', 'column_2'], shortRows: 'fill', delimiter: ',' });
  assert.equal([spec.labels, rows], [['column_0'], 3]);
  assert.match(warned, /looks like data.*\n.*too few cells/);
});

test('a first row of words is a header unless one comes again', async () => {
  assert.is((await draft(csv('user,item', 'ann,hat', 'bob,hat'))).rows, 2);
  assert.is((await draft(csv('cat,hat', 'ann,hat', 'bob,cap'))).rows, 3);
});

test("RecBole's types decide the features, and are no part of their names", async () => {
  const { spec, features, rows, warned } = await draft(
    csv(
      'user_id:token\tage:token\trating:float\ttimestamp:float\tclass:token_seq\tgenre:token_seq\titem_no:float\tv:float_seq',
      "196\t24\t3\t881250949\tAnimation Children's Comedy\tWar Drama\t1\t1 2",
      '186\t53\t4\t891717742\tThriller\tWar\t7\t3 4 5',
    ),
  );
  assert.equal(features, {
    user_id: { column: 'user_id:token', ...IDS },
    age: { column: 'age:token', ...IDS },
    class: { column: 'class:token_seq', ...IDS, sequence: { delimiter: ' ' } },
    genre: { column: 'genre:token_seq', ...IDS, separator: ' ' },
    item_no: { column: 'item_no:float', ...ZSCORE },
    v: { column: 'v:float_seq', ...ZSCORE, sequence: { delimiter: ' ' } },
  });
  assert.equal([spec.labels, rows], [[{ name: 'rating', column: 'rating:float' }], 2]);
  assert.match(warned, /^left out column "timestamp:float": it holds dates/);
});

test("a spreadsheet's title and empty last rows change no draft", async () => {
  const lines = ['user,price,click', 'ann,2.5,1', 'bob,4,0'];
  const clean = await draft(csv(...lines));
  assert.equal([clean.spec.labels, clean.rows], [['click'], 2]);
  for (const above of [[], ['Report,,'], ['Report,,', ',,'], ['Report,,', 'May 2024,,', '']])
    for (const below of [[], [',,', ',,']]) assert.equal(await draft(csv(...above, ...lines, ...below)), clean);
});

test('folders that differ are ids, and a column of later files is drafted where it may be absent', async () => {
  const folder = scratchFolder({
    'run=7/day=2024-05-01/hour=3/a.csv': 'click,site\n1,a\n0,b\n',
    'run=7/day=2024-05-02/hour=14/a.csv': 'click,site,price\n1,a,2.5\n0,b,4\n',
  });
  const { features, warned } = await draft(folder, { rows: 2 });
  assert.equal(features, { site: IDS, hour: IDS });
  assert.match(warned, /"price": .*no such column.*absentColumns.*\n.*"run": .*one value.*\n.*"day": it holds dates/);
  const lenient = await draft(folder, { rows: 2, input: { absentColumns: 'missing' } });
  assert.equal([lenient.features, lenient.rows], [{ site: IDS, price: ZSCORE, hour: IDS }, 4]);
});

test('a rating is the label only where nothing else is', async () => {
  assert.equal((await draft(csv('item,rating', 'a,4.5'))).spec.labels, ['rating']);
  assert.equal((await draft(csv('item,rating,clicked', 'a,4.5,1'))).spec.labels, ['clicked']);
  assert.match((await draft(csv('item,clicked', 'a,12'))).warned, 'no column looks like a label');
});

test('the sample runs across files and stops at `rows`', async () => {
  const folder = scratchFolder({ 'a.csv': 'x,z,extra\n2,,p\n', 'b.csv': 'z,x\n5,3\n7,word\n' });
  const { features, warned } = await draft(folder);
  assert.equal(features, { x: IDS, z: ZSCORE });
  assert.match(warned, /left out column "extra": .*b\.csv has no such column/);
  assert.is((await inferSpec(folder, { rows: 2 })).features[0].kind, 'dense');
});

test('Arrow types decide the shape', async () => {
  const listOf = (type) => new List(new Field('item', type, true));
  const entries = new Struct([new Field('key', new Utf8(), false), new Field('value', new Float32(), true)]);
  const table = new Table({
    label: vectorFromArray([true, false]),
    city: vectorFromArray(['Rome', null]),
    token: vectorFromArray([Uint8Array.of(0x11), Uint8Array.of(0x99)], new Binary()),
    basket: vectorFromArray([[1, 2], null], listOf(new Int32())),
    history: vectorFromArray([[1, 2], [3]], listOf(new Int32())),
    visits: vectorFromArray([[['a', 'b'], ['c']], []], listOf(listOf(new Utf8()))),
    embedding: vectorFromArray([[0.5, 2], null], listOf(new Float32())),
    interests: vectorFromArray([new Map([['a', 0.5]]), new Map()], new Map_(new Field('entries', entries))),
    address: vectorFromArray([{ floor: 1 }, { floor: 2 }]),
    basket2: vectorFromArray([[{ sku: 'a' }, { sku: 'b' }], []], listOf(new Struct([new Field('sku', new Utf8())]))),
    seen: makeVector(scaledData(new TimestampMillisecond(), [1500n, 2500n])),
    watched: makeVector(scaledData(new DurationMillisecond(), [1000n, 2000n])),
    paid: makeVector(scaledData(new Decimal(2, 9, 128), [1999n, 500n])),
    account: makeVector(scaledData(new Decimal(0, 38, 128), [10n ** 37n, 10n ** 37n + 1n])),
    digest: vectorFromArray([Buffer.from('a|'), Buffer.from('|b')], new FixedSizeBinary(2)),
    span: makeVector(makeData({ type: new IntervalYearMonth(), length: 2, data: Int32Array.of(1, 2) })),
  });
  const { spec, features, rows, warned } = await draft(table);
  assert.equal(features, {
    city: IDS,
    token: IDS,
    basket: IDS,
    history: { ...IDS, sequence: {} },
    visits: { ...IDS, sequence: {} },
    embedding: { ...ZSCORE, width: 2 },
    interests: { ...IDS, weighted: true },
    'address.floor': ZSCORE,
    'basket2[].sku': { ...IDS, sequence: {} },
    watched: ZSCORE,
    paid: ZSCORE,
    account: IDS,
    digest: IDS,
  });
  assert.equal([spec.input, spec.labels, rows], [undefined, ['label'], 2]);
  assert.match(warned, /^left out column "seen": it holds dates.*\nleft out column "span": its type, Interval/);
  assert.equal(await inferSpec(table.batches.values()), spec);
});

test('text is a number where the encoder reads one, and a decimal mark leaves floats alone', async () => {
  const table = new Table({
    padded: vectorFromArray([' 1.5', '20 ', ' NA '], new Utf8()),
    price: vectorFromArray([0.5, 2.25, 4], new Float32()),
  });
  assert.equal((await draft(table)).features, { padded: ZSCORE, price: ZSCORE });
  assert.equal((await draft(table, { input: { decimal: ',' } })).features.price, ZSCORE);
});

test('no rows, no usable column and bad options are refused', async () => {
  await assertRefused(() => inferSpec(csv('a,b')), { code: 'BAD_DATA', words: ['no rows'] });
  await assertRefused(() => inferSpec(csv('day,click', '2020-01-01,1')), { code: 'BAD_DATA', words: ['no column'] });
  await assertRefused(() => inferSpec(csv('a', '1'), { rows: 0 }), { code: 'BAD_OPTION', words: ['options.rows'] });
});

/** The label, and the first letter of each feature's kind. */
const REAL_FILES = {
  'movielens/movies.csv': [undefined, 'ss'],
  'movielens/ratings.csv': ['rating', 'ss'],
  'taobao/ads.csv': ['clk', 'sssssssdsssdddss'],
  'taobao/behaviour.csv': [undefined, 'ssss'],
  'criteo/pandas-floats.csv': ['label', 'd'.repeat(13) + 's'.repeat(26)],
  'criteo/train.tsv': ['column_0', 'd'.repeat(13) + 's'.repeat(26)],
  'graph/fb15k-237-valid.tsv': [undefined, 'sss'],
};
for (const [file, expected] of Object.entries(REAL_FILES)) {
  testWithData(`the draft of ${file} encodes it unedited`, async () => {
    const { spec } = await draft(dataPath(file));
    assert.equal([spec.labels?.[0], spec.features.map(({ kind }) => kind[0]).join('')], expected);
  });
}

testWithData('real rows that lack their last cells are filled', async () => {
  const { spec, rows } = await draft(dataPath('criteo/ragged.tsv'), { input: { delimiter: '\t' } });
  assert.equal([spec.input.shortRows, spec.features.length, rows], ['fill', 39, 1000]);
});

testWithData('real genres are a set, and real clicks a sequence', async () => {
  assert.equal((await draft(dataPath('movielens/movies.csv'))).features.genres, { ...IDS, separator: '|' });
  const { features } = await draft(dataPath('taobao/ads.csv'));
  assert.equal([features.click_sequence, features.pid], [{ ...IDS, sequence: { delimiter: '^' } }, IDS]);
});

test('a custom source need not state its columns', async () => {
  const table = new Table({ site: vectorFromArray(['a', 'b', 'a'], new Utf8()) });
  const { features, rows } = await draft({ splits: () => [{ rows: 3 }], read: () => table });
  assert.equal([features, rows], [{ site: IDS }, 3]);
});

test.run();
