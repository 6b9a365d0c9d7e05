import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { buildTree, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { checkProperty } from '../support/properties.ts';
import { dataPath, testWithData } from '../support/real-data.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { cellsOf, FIVE_ITEMS, FIVE_NODES, FIVE_OPTIONS } from '../support/trees.ts';

const fromText = (text, options = {}) =>
  buildTree(scratchFile('items.csv', text), { id: 'id', category: 'c', ...options });
const column = (tree, name) => [...tree.getChild(name)];
const compare = (a, b) => (a < b ? -1 : Number(a > b));
const present = (items, name) => items.map((item) => item[name]).filter((value) => value !== null);

function modeOf(values, isNumeric) {
  const countOf = (value) => values.filter((other) => other === value).length;
  const candidates = isNumeric ? values.toSorted((a, b) => a - b) : values;
  return candidates.find((value) => values.every((other) => countOf(other) <= countOf(value))) ?? null;
}

function roundToEven(real) {
  return BigInt(Math.abs(real % 1) === 0.5 ? 2 * Math.round(real / 2) : Math.round(real));
}

function referenceTree(items, fanOut) {
  const sorted = items.toSorted((a, b) => compare(a.c ?? '', b.c ?? '') || compare(a.id, b.id));
  let depth = 0;
  while (fanOut ** depth < items.length) depth++;
  const largest = items
    .map(({ id }) => id)
    .sort(compare)
    .at(-1);
  const nodes = [];
  const visit = (own, code, level, parent) => {
    const innerId = typeof largest === 'bigint' ? largest + BigInt(code + 1) : `nonleaf#${code}`;
    const id = level === depth ? own[0].id : innerId;
    const meanOf = (values) => (values.length > 0 ? values.reduce((a, b) => a + b) / values.length : null);
    const [count, price] = ['count', 'price'].map((name) => meanOf(present(own, name)));
    const modes = ['c', 'brand', 'shop'].map((name) => modeOf(present(own, name), name === 'shop'));
    nodes.push([id, ...modes, count === null ? null : roundToEven(count), price, level, parent, BigInt(code)]);
    if (level === depth) return;
    if (own.length === 1) return visit(own, fanOut * code + 1, level + 1, id);
    for (let part = 0; part < fanOut; part++) {
      const [begin, end] = [part, part + 1].map((cut) => Math.floor((cut * own.length) / fanOut));
      if (begin < end) visit(own.slice(begin, end), fanOut * code + fanOut - part, level + 1, id);
    }
  };
  visit(sorted, 0, 0, null);
  return nodes.sort((a, b) => compare(a.at(-1), b.at(-1)));
}

test('five items give the known tree', async () => {
  const tree = await buildTree(scratchFile('items.csv', FIVE_ITEMS), FIVE_OPTIONS);
  assert.equal(tree.schema.names, ['item', 'category', 'price', 'tree_level', 'tree_parent', 'tree_code']);
  assert.equal(cellsOf(tree), FIVE_NODES);
});

test('nine items at a fan-out of 3 are all on level 2', async () => {
  const tree = await fromText(`id,c\n${[1, 2, 3, 4, 5, 6, 7, 8, 9].map((id) => `${id},a\n`).join('')}`, { fanOut: 3 });
  assert.equal(column(tree, 'id').map(Number), [10, 11, 12, 13, 9, 8, 7, 6, 5, 4, 3, 2, 1]);
  assert.equal(column(tree, 'tree_level'), [0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2]);
  assert.equal(column(tree, 'tree_code').map(Number), [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
});

test('any items and fan-out give the tree of a plain recursion', () => {
  const maybe = (arbitrary) => fc.option(arbitrary, { freq: 4 });
  const item = fc.record({
    id: fc.oneof(fc.bigInt(-20n, 200n), fc.bigInt(2n ** 60n, 2n ** 60n + 50n)),
    c: maybe(fc.constantFrom('a', 'ab', 'b', 'B')),
    brand: maybe(fc.constantFrom('z', 'y', 'x')),
    shop: maybe(fc.constantFrom(10, 9, -1)),
    count: maybe(fc.integer({ min: -5, max: 5 })),
    price: maybe(fc.integer({ min: -40, max: 40 }).map((quarters) => quarters / 4)),
  });
  const cases = fc.record({
    items: fc.uniqueArray(item, { selector: ({ id }) => id, minLength: 2, maxLength: 70, size: 'max' }),
    fanOut: fc.oneof(fc.integer({ min: 2, max: 5 }), fc.integer({ min: 2, max: 100 })),
    hasTextIds: fc.boolean(),
    cuts: fc.array(fc.nat(70), { maxLength: 2 }),
  });
  return checkProperty(60, cases, async ({ items: given, fanOut, hasTextIds, cuts }) => {
    const items = given.map((one) => ({ ...one, id: hasTextIds ? `i${one.id}` : one.id }));
    const types = {
      id: hasTextIds ? 'utf8' : 'int64',
      c: 'dictionary<int8,utf8>',
      brand: 'utf8',
      shop: 'int32',
      count: 'int16',
      price: 'float32',
    };
    const table = tableOf(types, [...items, ...items.slice(0, 3)], { cuts, lead: 3 });
    const tree = await buildTree(table, {
      id: 'id',
      category: 'c',
      attributes: ['brand', 'shop'],
      numeric: ['count', 'price'],
      fanOut,
    });
    assert.equal(cellsOf(tree, { exact: true }), referenceTree(items, fanOut));
  });
});

test('ids in text are exact integers only where all are in their shortest form', async () => {
  const large = await fromText('id,c\n9007199254740993,a\n9,a\n');
  assert.equal(column(large, 'id'), [9007199254740994n, 9007199254740993n, 9n]);
  assert.equal(column(await fromText('id,c\n010,a\n9,a\n'), 'id'), ['nonleaf#0', '9', '010']);
});

test('101 and 101.0 are one item, as they are one key to the sampler', async () => {
  const tree = await fromText('id,c\n101,a\n101.0,a\n102.00,b\n');
  assert.equal(column(tree, 'id'), [103n, 102n, 101n]);
  assert.equal(column(await fromText('id,c\n101.0,a\n101,a\n1.5,a\n'), 'id'), ['nonleaf#0', '101', '1.5']);
  await assertRefused(() => fromText('id,c\n101,a\n101.0,b\n'), { code: 'BAD_DATA', line: 3, words: ['item "101"'] });

  const sampler = { type: 'tdm', tree, id: 'id', features: ['id'], negativesPerLevel: 1 };
  const encoder = await fit(
    { features: [{ name: 'id', kind: 'sparse' }], sampler },
    tableOf({ id: 'int32' }, [{ id: 102 }]),
  );
  const { sparse } = await encoder.encode([{ id: '101.0' }], { mode: 'train' });
  assert.equal(encoder.decode('id', sparse.values), ['101', '102']);
});

test('with keyType "text", ids keep their spelling', async () => {
  const tree = await fromText('id,c\n1.0,a\n1,a\n', { keyType: 'text' });
  assert.equal(column(tree, 'id'), ['nonleaf#0', '1.0', '1']);
});

test('a number may be padded with no-break spaces', async () => {
  const tree = await fromText('id,c,p\n1,a,\u00a0 1.5\n2,a,2.5\u00a0\n', { numeric: ['p'] });
  assert.equal(column(tree, 'p'), [2, 2.5, 1.5]);
});

test('a mean of long decimals starts from their nearest doubles', async () => {
  const prices = ['0.30000000000000004', '123456789.12345678901234567890', '8.41e21', '2.2250738585072014e-308'];
  const tree = await fromText(`id,c,p\n${prices.map((price, id) => `${id},a,${price}\n`).join('')}`, {
    numeric: ['p'],
  });
  assert.equal(column(tree, 'p').slice(-prices.length).reverse(), prices.map(Number));
});

test('a float is the same value as its shortest text', () =>
  checkProperty(50, fc.double({ noNaN: true }), async (c) => {
    const tables = [
      tableOf({ id: 'int32', c: 'float64' }, [{ id: 1, c }]),
      tableOf({ id: 'int32', c: 'utf8' }, [{ id: 2, c: String(c) }]),
    ];
    assert.equal(column(await buildTree(tables, { id: 'id', category: 'c' }), 'c'), Array(3).fill(String(c)));
  }));

test('numbers in text follow the dialect, and rows agree by value', async () => {
  const tree = await fromText('id;c;n;p\n1;a;2;1,5\n1;a;2;1,50\n2;;3;NA\n', { numeric: ['n', 'p'] });
  assert.equal(cellsOf(tree.select(['id', 'c', 'n', 'p'])), [
    [3, 'a', 2, 1.5],
    [1, 'a', 2, 1.5],
    [2, null, 3, null],
  ]);
});

test('files that disagree on a type are joined by their keys', async () => {
  const tables = [
    tableOf({ id: 'int32', c: 'int32' }, [{ id: 1, c: 7 }]),
    tableOf({ id: 'utf8', c: 'utf8' }, [
      { id: '1', c: '7' },
      { id: '2', c: 'x' },
    ]),
  ];
  const tree = await buildTree(tables, { id: 'id', category: 'c' });
  assert.equal(cellsOf(tree.select(['id', 'c'])), [
    [3, '7'],
    [2, 'x'],
    [1, '7'],
  ]);
});

for (const [problem, text, options, expected] of [
  [
    'conflicting rows',
    'id,c\n1,a\n2,a\n1,b\n',
    {},
    { line: 4, column: 'c', words: ['item "1"', '"b" here', '"a" in line 2'] },
  ],
  ['conflicting numbers', 'id,c,p\n1,a,1\n1,a,\n', { numeric: ['p'] }, { line: 3, column: 'p' }],
  ['a missing id', 'id,c\n1,a\n,a\n', {}, { line: 3, column: 'id', words: ['missing'] }],
  ['one item', 'id,c\n1,a\n1,a\n', {}, { words: ['at least 2', 'is 1'] }],
  ['no item', 'id,c\n', {}, { words: ['at least 2', 'are 0'] }],
  ['no room for inner ids', 'id,c\n1,a\n9223372036854775807,a\n', {}, { line: 3, words: ['int64'] }],
  ['an id below int64', 'id,c\n-9223372036854775809,a\n1,a\n', {}, { line: 2, words: ['int64'] }],
  ["an inner node's id", 'id,c\nx,a\nnonleaf#0,a\n', {}, { line: 3, words: ['nonleaf#0'] }],
  ['a word for a number', 'id,c,p\n1,a,1\n2,a,cheap\n', { numeric: ['p'] }, { line: 3, column: 'p', words: ['cheap'] }],
  ['a comma with two readings', 'id;c;p\n1;a;1,234\n', { numeric: ['p'] }, { line: 2, words: ['input.decimal'] }],
  ['an absent column', 'id,cat\n1,a\n', {}, { column: 'c', words: ['options'] }],
  ['a fan-out of 1', '', { fanOut: 1 }, { code: 'BAD_OPTION', words: ['fanOut'] }],
  ['a column with two uses', '', { numeric: ['c'] }, { code: 'BAD_OPTION', words: ['twice'] }],
  ["a column of the tree's own", '', { attributes: ['tree_level'] }, { code: 'BAD_OPTION', words: ['tree_level'] }],
]) {
  test(`it refuses ${problem}`, () => assertRefused(() => fromText(text, options), { code: 'BAD_DATA', ...expected }));
}

test('it refuses lists, and floats that may be rounded ids', async () => {
  const build = (types, id, c) => () =>
    buildTree(
      tableOf(types, [
        { id: 1, c },
        { id, c },
      ]),
      { id: 'id', category: 'c' },
    );
  await assertRefused(build({ id: 'int32', c: 'list<utf8>' }, 2, ['a']), {
    code: 'BAD_DATA',
    column: 'c',
    words: ['lists'],
  });
  await assertRefused(build({ id: 'float32', c: 'utf8' }, 2 ** 24, 'a'), {
    code: 'BAD_DATA',
    row: 1,
    words: ['float'],
  });
});

testWithData('a behaviour log gives a leaf for each item, with its category', async () => {
  const path = dataPath('taobao/behaviour.csv');
  const rows = readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(','));
  const categories = new Map(rows.map(([, item, category]) => [Number(item), category]));
  const input = { columns: ['user', 'item', 'category', 'action', 'time'] };
  const nodes = cellsOf(await buildTree(path, { id: 'item', category: 'category', fanOut: 4, input }));
  const leaves = nodes.filter(([, , level]) => level === 7);
  assert.equal(new Map(leaves.map(([id, category]) => [id, category])), categories);
  assert.is(nodes.length, categories.size + (4 ** 7 - 1) / 3);
});

test.run();
