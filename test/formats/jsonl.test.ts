import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { createEncoder, fit, inferSpec, loadEncoder, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf, labelsOf } from '../support/batch-columns.ts';
import { batchesFrom, keptOf } from '../support/columnar-files.ts';
import { textOf } from '../support/delimited-text.ts';
import { atBlockSizes } from '../support/environment.ts';
import { tfRecords, treeOf } from '../support/exports.ts';
import { jsonLinesOf } from '../support/json-lines.ts';
import { ascending, numberedSpec, passesOver, range } from '../support/numbered-sources.ts';
import { runSerrate } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';
import { zstdFrame } from '../support/zstd-frames.ts';

const HASHED = { kind: 'sparse', ids: { method: 'hash', buckets: 1 << 30 } };
const SPEC = {
  labels: ['click'],
  features: [
    { name: 'price', kind: 'dense' },
    { name: 'city', ...HASHED },
  ],
};
const ROWS = [
  { click: 1, price: 2.5, city: 'Köln' },
  { click: 0, price: null, city: '7' },
];
const CLEAN = jsonLinesOf(ROWS);
const [FIRST, SECOND] = CLEAN.split('\n');
const encoder = await createEncoder(SPEC);
const read = (content, options, name = 'clicks') => collect(encoder.batches(scratchFile(name, content), options));

const LIKE_THE_CLEAN_FILE = {
  'a byte-order mark on each line': `\uFEFF${FIRST}\n\uFEFF${SECOND}\n`,
  'blank lines first': `${'\r\n'.repeat(40)}${CLEAN}  \n\t\n`,
  'UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
  gzip: gzipSync(CLEAN),
  zstd: zstdFrame(Buffer.from(CLEAN)),
  'spaces and tabs': ` { "click" : 1 ,\t"price": 2.5 , "city" :"Köln" } \n${SECOND}`,
  "Python's NaN and escapes":
    '{"click": true, "price": 25e-1, "city": "K\\u00f6ln"}\n{"click": 0, "price": NaN, "city": 7.0}',
  'an absent key and an exponent': `${FIRST}\n{"city":0.7E1,"click":false}`,
  'numbers in strings': `{"click":"1","price":"2.5","city":"Köln"}\n${SECOND}`,
  'a repeated key': `{"price":9,"click":1,"city":"Köln","price":2.5}\n{"price":3,"click":0,"city":"7","price":null}`,
  'keys in another case': '{"CLICK":1,"Price":2.5,"City":"x","city":"Köln","CITY":"y"}\n{"\\u0063lick":0,"CITY":7}',
  'other keys': `${FIRST.replace('{', '{"extra":{"city":["}",-Infinity]},')}\n${SECOND}`,
  'lists of one': '{"click":1,"price":[2.5],"city":"Köln"}\n{"click":0,"price":[],"city":[7]}',
};

for (const [name, content] of Object.entries(LIKE_THE_CLEAN_FILE)) {
  test(`JSON Lines with ${name} reads as the clean file does`, () =>
    atBlockSizes([7], async () => assertBatches(await read(content), [encoder.encodeSync(ROWS)])));
}

test('the options of delimited text are passed over, but for `missing` and the encoding', async () => {
  const content = Buffer.from(CLEAN.replace('null', '"?"'), 'latin1');
  const input = { delimiter: '\t', columns: ['a'], decimal: ',', missing: ['?'], encoding: 'latin1' };
  assertBatches(await read(content, { input }), [encoder.encodeSync(ROWS)]);
});

test('delimited text with JSON in its first cell is still delimited text', async () => {
  const expected = [encoder.encodeSync([{ city: '{"a":1}', click: 1, price: 2 }])];
  for (const delimiter of ['\t', '|']) {
    const input = { columns: ['city', 'click', 'price'] };
    assertBatches(await read(['{"a":1}', 1, 2].join(delimiter), { input }), expected);
  }
});

testEveryVariant('64-bit ids and labels keep every digit', async (options) => {
  const ids = [2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)];
  const spec = { labels: [{ name: 'id', type: 'int64' }], features: [{ name: 'key', column: 'id', ...HASHED }] };
  const rows = ids.map((id) => ({ id }));
  const batches = await batchesFrom(spec, scratchFile('ids', jsonLinesOf(rows)), {}, options);
  assert.equal(labelsOf(batches, 'id'), ids);
  assertBatches(batches, await batchesFrom(spec, tableOf({ id: 'int64' }, rows)));
});

const BAD_LINES = [
  ['no object', '[1,2]', { words: ['one object a line'] }],
  ['a line cut short', '{"click":1,"city":"Os', { column: 'city', words: ['ends inside'] }],
  ['single quotes', `{"click":1,"city":'Oslo'}`, { column: 'city', words: ['byte 19'] }],
  ['a leading zero', '{"click":1,"price":02,"city":"a"}', { column: 'price', words: ['byte 21'] }],
  ['a tab in a string', '{"click":1,"price":2,"city":"a\tb"}', { column: 'city', words: ['\\t'] }],
  ['a comma after the object', `${FIRST},`, { words: ['no comma'] }],
  ['latin1 bytes', Buffer.from(FIRST, 'latin1'), { words: ['input.encoding'] }],
  ['deep nesting', `{"a":${'['.repeat(100_000)}}`, { words: ['256 deep'] }],
  ['two keys in other cases', '{"click":1,"City":"a","CITY":"b"}', { column: 'city', words: ['Rename'] }],
  ['a list for a label', '{"click":[1]}', { column: 'click', words: ['one value'] }],
  ['a list of lists', '{"click":1,"city":[["a"]]}', { column: 'city', words: ['"sequence"'] }],
  ['a list of objects', '{"click":1,"city":[{"id":1}]}', { column: 'city', words: ['[].id'] }],
  ['an object for a number', '{"click":1,"price":{"euros":1}}', { column: 'price', words: ['"column"'] }],
  ['a map among strings', '{"click":1,"city":{"a":1}}', { column: 'city', words: ['one form'] }],
  ['a word for a number', '{"click":1,"price":"free"}', { column: 'price', words: ['free'] }],
  ['an infinite number', '{"click":1,"price":Infinity}', { column: 'price' }],
];

for (const [name, line, expected] of BAD_LINES) {
  testEveryVariant(`a line with ${name} is a bad row`, (options) =>
    atBlockSizes([9], async () => {
      const file = scratchFile('clicks', Buffer.concat([`${FIRST}\n\n`, line, `\n${SECOND}`].map(Buffer.from)));
      await assertRefused(() => batchesFrom(SPEC, file, {}, options), { code: 'BAD_DATA', file, line: 3, ...expected });
      assertBatches(await batchesFrom(SPEC, file, { onBadRow: 'skip' }, options), [encoder.encodeSync(ROWS)]);
    }),
  );
}

test('a path through the wrong form, and text among lists of steps, are bad rows', async () => {
  const cases = [
    [{ column: 'a[].id' }, '{"a":[{"id":1}]}\n{"a":{"id":2}}', 'no list'],
    [{ column: 'a.id' }, '{"a":{"id":1}}\n{"a":[{"id":2}]}', 'no object'],
    [{ column: 'a', sequence: {} }, '{"a":["x"]}\n{"a":"x;y"}', 'one form'],
    [{ column: 'a', sequence: {} }, '{"a":[["x"]]}\n{"a":[[["x"]]]}', 'three deep'],
  ];
  for (const [feature, content, word] of cases) {
    const spec = { features: [{ name: 'f', ...HASHED, ...feature }] };
    const expected = { code: 'BAD_DATA', line: 2, column: feature.column, words: [word] };
    await atBlockSizes([5], () => assertRefused(() => batchesFrom(spec, scratchFile('rows', content)), expected));
  }
});

test('where the first rows show no form, a clash is an error that skipping does not hide', async () => {
  const fileOf = (...cells) =>
    scratchFile('rows', '{"a":null}\n'.repeat(4000) + cells.map((cell) => `{"a":${cell}}\n`).join(''));
  const spec = { features: [{ name: 'a', ...HASHED, sequence: {} }] };
  const skipping = { onBadRow: 'skip' };
  for (const cells of [
    ['"x;y"', '["x"]', '["y"]'],
    ['{"x":1}', '7', '8'],
  ]) {
    const expected = { code: 'BAD_DATA', line: 4002, column: 'a', words: ['which is right'] };
    await assertRefused(() => batchesFrom(spec, fileOf(...cells), skipping), expected);
  }
  // A row that is bad anyway decides nothing.
  assertBatches(await batchesFrom(spec, fileOf('[[["x"]]]', '"x"'), skipping), await batchesFrom(spec, fileOf('"x"')));
});

test('JSON in another form is refused as what it is', async () => {
  const forms = [
    [JSON.stringify(ROWS), 'array'],
    [JSON.stringify(ROWS, null, '\t'), 'array'],
    [JSON.stringify(Array(9000).fill(ROWS[0])), 'array'],
    [ROWS.map((row) => JSON.stringify(row, null, 2)).join('\n'), 'pretty-printed'],
    [FIRST.replaceAll(',', ',\n '), 'pretty-printed'],
    ['{"click":{"0":1,"1":0},"price":{"0":2,"1":3},"city":{"0":"a","1":"b"}}', 'orient="records"'],
    [JSON.stringify({ ...Array(9000).fill(ROWS[0]) }), 'orient="records"'],
    ['{"columns":["click"],"index":[0],"data":[[1]]}', 'orient="records"'],
    ['{"schema":{"fields":[],"pandas_version":"1.4.0"},"data":[]}', 'orient="records"'],
    [JSON.stringify({ city: { ...range(9000) }, price: { ...range(9000) } }), 'orient="records"'],
  ];
  for (const [content, form] of forms) {
    await assertRefused(() => read(content), { code: 'BAD_DATA', words: [form, 'one object a line'] });
  }
});

test('a first line that is cut short is a bad row, by the name or by input.format', async () => {
  const content = `ice":2}\n${CLEAN}`;
  const expected = [encoder.encodeSync(ROWS)];
  assertBatches(await read(content, { onBadRow: 'skip' }, 'clicks.ndjson'), expected);
  assertBatches(await read(content, { onBadRow: 'skip', input: { format: 'jsonl' } }), expected);
  await assertRefused(() => read('a,b\n', {}, 'clicks.jsonl'), { code: 'BAD_DATA', line: 1, words: ['JSON object'] });
});

test('a line over 16 MiB is refused, and one under it is read', async () => {
  const lineOf = (size) => `{"note":"${'x'.repeat(size)}","click":1,"price":3,"city":"a"}\n`;
  assert.equal(denseOf(await read(lineOf(15 << 20)), 'price'), [3]);
  await assertRefused(() => read(lineOf(17 << 20)), { code: 'LIMIT', line: 1, words: ['16 MiB'] });
});

test('a key that no row has is an error, and one that few have is found', async () => {
  const many = '{"click":1,"price":2}\n'.repeat(60_000);
  const refusal = { code: 'BAD_DATA', column: 'city', words: ['"citty"', 'absentColumns'] };
  await assertRefused(() => read(`{"click":1,"citty":1}\n${many}`), refusal);
  await assertRefused(() => read('{"price":1,"city":1}'), { code: 'BAD_DATA', column: 'click', words: ['predict'] });
  const lateLabel = await read(`${'{"price":2}\n'.repeat(9000)}${FIRST}`, { onBadRow: 'skip', features: ['price'] });
  assert.equal(labelsOf(lateLabel, 'click'), [1]);
  const batches = await read(many + FIRST, { batchSize: 60_000 });
  assertBatch(batches[1], encoder.encodeSync([ROWS[0]]));
});

test('with absentColumns, a key that comes only after the head is still read', async () => {
  const many = `{"click":1,"price":2,"note":"${'x'.repeat(1 << 20)}"}\n`.repeat(17);
  await assertRefused(() => read(many + FIRST), { code: 'BAD_DATA', column: 'city', words: ['first 16 MiB'] });
  const warning = once(process, 'warning');
  const batches = await read(many + FIRST, { batchSize: 17, input: { absentColumns: 'missing' } });
  assertBatch(batches[1], encoder.encodeSync([ROWS[0]]));
  assert.match((await warning)[0].message, 'no file has the key "city"');
});

test('with absentColumns, a key may be absent from one short file, but not from all', async () => {
  const input = { absentColumns: 'missing' };
  const older = '{"click":0,"price":1}';
  const folder = scratchFolder({ a: older, b: FIRST });
  await assertRefused(() => batchesFrom(SPEC, folder), { code: 'BAD_DATA', file: `${folder}/a`, column: 'city' });
  assertBatches(await batchesFrom(SPEC, folder, { input }), [encoder.encodeSync([JSON.parse(older), ROWS[0]])]);
  await assertRefused(() => read(older, { input }), { code: 'BAD_DATA', column: 'city', words: ['any file'] });
});

test('with absentColumns, a label that one file lacks can be kept in predictions', async () => {
  const folder = scratchFolder({ a: '{"price":1,"city":"a"}', b: FIRST });
  const options = { keep: ['click'], input: { absentColumns: 'missing' } };
  assert.equal(keptOf(await batchesFrom(SPEC, folder, { ...options, mode: 'predict' }), 'click'), ['', '1']);
  await assertRefused(() => batchesFrom(SPEC, folder, options), {
    code: 'BAD_DATA',
    column: 'click',
    words: ['predict'],
  });
});

testEveryVariant("a folder's column stands beside the keys, and errors name the right one", async (options) => {
  const source = scratchFolder({ 'price=2.5/a': '{"click":1,"city":["Köln"]}\n{"click":1,"city":[["x"]]}' });
  await assertRefused(() => batchesFrom(SPEC, source, {}, options), { code: 'BAD_DATA', line: 2, column: 'city' });
  assertBatches(await batchesFrom(SPEC, source, { onBadRow: 'skip' }, options), [encoder.encodeSync([ROWS[0]])]);
});

testEveryVariant(
  'kept values are text: a string without its escapes, and the rest as it is written',
  async (options) => {
    const content = `{"click":1,"price":2.50,"city":"a\\"b","user":{"id":true,"tags":[1, "\\n"]}}\n${SECOND}`;
    const file = scratchFile('clicks', content);
    const batches = await batchesFrom(SPEC, file, { keep: ['price', 'city', 'user.id', 'user.tags'] }, options);
    assert.equal(
      ['price', 'city', 'user.id', 'user.tags'].map((name) => keptOf(batches, name)),
      [
        ['2.50', ''],
        ['a"b', '7'],
        ['true', ''],
        ['[1, "\\n"]', ''],
      ],
    );
    const [{ kept }] = await batchesFrom(SPEC, file, { keep: 'all' }, options);
    assert.equal(kept.schema.names, ['click', 'price', 'city', 'user']);
  },
);

test('keeping "all" refuses a key that the head lacks', async () => {
  const content = `${`${FIRST}\n`.repeat(40_000)}{"click":1,"late":2}`;
  await assertRefused(() => read(content, { keep: 'all' }), { code: 'BAD_DATA', line: 40_001, words: ['"late"'] });
});

test('what the writer writes of a table encodes as the table does', async () => {
  const types = { id: 'int64', flag: 'bool', score: 'float32', seen: 'list<list<utf8>>', tags: 'map<int64,float64>' };
  const table = tableOf(types, [
    { id: 2n ** 62n + 1n, flag: true, score: 0.1, seen: [['a"\n'], []], tags: new Map([[7n, 0.5]]) },
    { id: null, flag: false, score: Number.NaN, seen: null, tags: new Map() },
  ]);
  const path = scratchPath('rows.jsonl');
  const writer = await openWriter(path);
  await writer.write(table);
  await writer.close();
  const features = [{ name: 'id' }, { name: 'flag' }, { name: 'seen', sequence: {} }, { name: 'tags', weighted: true }];
  const spec = { features: [...features.map((own) => ({ ...own, ...HASHED })), { name: 'score', kind: 'dense' }] };
  assertBatches(await batchesFrom(spec, path), await batchesFrom(spec, table));
});

test('lists in the first rows make lists in the rows that are written', async () => {
  const features = [
    { name: 'tags', ...HASHED, fill: 'none' },
    { name: 'visits', ...HASHED, sequence: {} },
  ];
  const rows = [
    { tags: ['a'], visits: null },
    { tags: ['a', 'b'], visits: [['a', 'b'], ['c']] },
  ];
  const written = async (source) => {
    const path = scratchPath('rows.csv');
    const writer = await openWriter(path);
    for (const batch of await batchesFrom({ features }, source, { batchSize: 1 })) await writer.write(batch);
    await writer.close();
    return readFileSync(path, 'utf8');
  };
  const table = tableOf({ tags: 'list<utf8>', visits: 'list<list<utf8>>' }, rows);
  assert.is(await written(scratchFile('rows', jsonLinesOf(rows))), await written(table));
});

test('a large file is shuffled and sharded in blocks, plain or gzip, with every row once', async () => {
  const content = jsonLinesOf(
    range(20_000).map((id) => ({ id, guard: 1 })),
    { blanks: [false, false, true], lineEnd: '\r\n' },
  );
  const numbered = await createEncoder(numberedSpec);
  for (const bytes of [content, gzipSync(content)]) {
    const passes = await passesOver(numbered, scratchFile('rows', bytes), { mode: 'train', ranks: 2, batchSize: 100 });
    const ids = passes.flatMap((pass) => pass.ids.flat());
    assert.is.not(ids.join(), range(20_000).join());
    assert.is(ascending(ids).join(), range(20_000).join());
  }
});

test("a sampler's table, with lists, maps and paths, gives what the same Arrow table gives", async () => {
  const items = range(30).map((id) => ({
    id,
    tags: id % 4 === 0 ? [] : [`t${id % 3}`, 'all'],
    scores: new Map(id < 9 ? [] : [[`s${id % 2}`, 0.5]]),
    price: id / 2,
  }));
  const specOver = (table) => ({
    features: [
      ...['id', 'tags'].map((name) => ({ name, kind: 'sparse' })),
      { name: 'scores', kind: 'sparse', weighted: true },
      { name: 'price', kind: 'dense' },
    ],
    sampler: { type: 'negative', items: table, id: 'id', features: ['tags', 'scores', 'price'], count: 20 },
  });
  const clicks = tableOf({ id: 'int32' }, items.slice(5, 12));
  const batchesOver = async (table) => {
    const folder = scratchPath('encoder');
    await (await fit(specOver(table), clicks)).save(folder);
    return collect((await loadEncoder(folder)).batches(clicks, { mode: 'train' }));
  };
  const types = { id: 'int32', tags: 'list<utf8>', scores: 'map<utf8,float64>', price: 'float64' };
  const [expected] = await batchesOver({ source: tableOf(types, items) });
  const source = scratchFile('items', jsonLinesOf(items.map(({ price, ...item }) => ({ ...item, offer: { price } }))));
  await atBlockSizes([40], async () => {
    const [batch] = await batchesOver({ source, rename: { 'offer.price': 'price' } });
    assert.equal({ ...batch.items.sparse }, { ...expected.items.sparse });
    assert.equal(batch.items.dense.values, expected.items.dense.values);
  });
});

test('an export with a spec writes what CSV gives, and one without asks for a spec', async () => {
  const files = [CLEAN, textOf(Object.keys(ROWS[0]), ROWS)].map((content) => scratchFile('clicks', content));
  const records = [];
  for (const train of files) {
    const { out } = await tfRecords({ train, spec: SPEC, prebatch: 1 });
    records.push(Object.entries(treeOf(out)).filter(([name]) => name.startsWith('train')));
  }
  assert.ok(records[0].length > 0);
  assert.equal(records[0], records[1]);
  await assertRefused(() => tfRecords({ train: files[0] }), { code: 'BAD_OPTION', words: ['serrate infer'] });
});

test('a draft spec has paths, lists and maps, and fits', async () => {
  const rows = range(300).map((at) => ({
    label: at % 2,
    user: { id: 2n ** 60n + BigInt(at % 7), age: 20.5 + (at % 40) },
    tags: [`t${at % 5}`, `t${at % 3}`],
    recent: [{ item: `i${at % 9}` }, { item: `i${at % 4}` }],
    scores: { [`s${at % 50}`]: 0.5 },
  }));
  const file = scratchFile('clicks', jsonLinesOf(rows));
  const spec = await inferSpec(file);
  assert.equal(spec.labels, ['label']);
  assert.equal(
    spec.features.map(({ name, column = name, kind, weighted = false }) => [column, kind, weighted]),
    [
      ['user.id', 'sparse', false],
      ['user.age', 'dense', false],
      ['tags', 'sparse', false],
      ['recent[].item', 'sparse', false],
      ['scores', 'sparse', true],
    ],
  );
  const fitted = await fit(spec, file);
  assertBatches(await collect(fitted.batches(file)), [fitted.encodeSync(rows)]);
});

test('the command reads JSON Lines from standard input', async () => {
  const folder = scratchFolder({ 'spec.json': JSON.stringify(SPEC), 'clicks.csv': textOf(Object.keys(ROWS[0]), ROWS) });
  const encode = async (source, out, input) => {
    await runSerrate(['encode', source, '--spec', `${folder}/spec.json`, '--out', `${folder}/${out}`], { input });
    return readFileSync(`${folder}/${out}`, 'utf8');
  };
  assert.is(await encode('-', 'a.csv', gzipSync(CLEAN)), await encode(`${folder}/clicks.csv`, 'b.csv'));
});

test.run();
