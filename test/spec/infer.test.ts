import { setImmediate as warningsDelivered } from 'node:timers/promises';
import { Binary, Field, Float32, Int32, List, Map_, Struct, Table, Utf8, vectorFromArray } from 'apache-arrow';
import { fit, inferSpec } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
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
  ['x', ['[1,2]', '[3]'], 'JSON'],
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
  });
  assert.equal([spec.input, spec.labels, rows], [undefined, ['label'], 2]);
  assert.match(warned, /^left out column "address": its type, Struct/);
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
