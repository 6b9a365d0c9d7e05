// What the formats hold, given batches and tables.
import { readFileSync } from 'node:fs';
import { Table, tableFromArrays, tableFromIPC, Utf8, vectorFromArray } from 'apache-arrow';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseJsonLines } from '../support/processes.ts';
import { arrowColumns, columnsOf, csvRecords, parquetColumns, parquetTable } from '../support/read-back.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { shapesColumns, shapesNotes, writeAll, writeShapes } from '../support/written-files.ts';

test('Parquet has a column a feature, and a kept input is named apart from its feature', async () => {
  const { path, files, rows } = await writeShapes('rows.parquet', { keep: ['note', 'user'] });
  assert.equal([files, rows], [[path], 3]);
  assert.equal(parquetColumns(path), { ...shapesColumns, note: shapesNotes, user_raw: ['7', '', '9'] });
});

test('CSV has the same columns, with lists as JSON', async () => {
  const [names, ...records] = csvRecords(readFileSync((await writeShapes('rows.csv')).path, 'utf8'));
  const columns = names.map((name, at) => [name, records.map((record) => JSON.parse(record[at]))]);
  assert.equal(columns, Object.entries(shapesColumns));
});

test('arrow has a record batch a batch, under a version', async () => {
  const table = tableFromIPC(readFileSync((await writeShapes('batches.arrow', { keep: ['note'] })).path));
  assert.is(JSON.parse(table.schema.metadata.get('serrate.batches')).version, 1);
  assert.is(table.batches.length, 2);
  const columns = columnsOf(table);
  assert.equal(columns.rows, [2, 1]);
  assert.equal(columns['dense.values'][1], [-2, 5, 6]);
  assert.equal(columns['sparse.values'][1], [9, 8, 3, 4]);
  assert.equal(columns['sparse.lengths'][1], [1, 0, 1, 1, 1]);
  assert.equal(columns['sequences.seen.stepLengths'], [null, null]);
  assert.equal(columnsOf(tableFromIPC(columns.kept[0])), { note: shapesNotes.slice(0, 2) });
});

test('jsonl prints kept columns as arrays', async () => {
  const { path } = await writeShapes('batches.jsonl', { keep: ['note'] });
  const kept = parseJsonLines(readFileSync(path, 'utf8')).map((batch) => batch.kept);
  assert.equal(kept, [{ note: shapesNotes.slice(0, 2) }, { note: ['plain'] }]);
});

test('jsonl prints a table a row a line, and rounds nothing', async () => {
  const table = tableFromArrays({ id: BigInt64Array.of(2n ** 53n + 1n, 2n), score: Float32Array.of(0.5, Number.NaN) });
  const { path } = await writeAll('rows.jsonl', [table]);
  assert.is(readFileSync(path, 'utf8'), '{"id":"9007199254740993","score":0.5}\n{"id":"2","score":"NaN"}\n');
});

for (const [name, read] of Object.entries({ 'rows.parquet': parquetColumns, 'rows.arrow': arrowColumns })) {
  test(`${name}: extra columns line up with chunks, slices and changing dictionaries`, async () => {
    const chunked = tableFromArrays({ user: ['a', 'b'] }).concat(
      new Table({ user: tableFromArrays({ user: ['c'] }).getChild('user') }),
    );
    const sliced = new Table({ user: vectorFromArray(['x', null, 'y', 'z'], new Utf8()) }).slice(1, 3);
    const { path, rows } = await writeAll(name, [
      [chunked, { score: Float32Array.of(1, 2, 3), why: ['p', null, 'q'] }],
      [sliced, { why: [null, null], score: Float32Array.of(0, 4, 5).subarray(1) }],
      [sliced.slice(0, 0), { why: [], score: [] }],
    ]);
    assert.is(rows, 5);
    assert.equal(read(path), {
      user: ['a', 'b', 'c', null, 'y'],
      score: [1, 2, 3, 4, 5],
      why: ['p', null, 'q', null, null],
    });
  });

  test(`${name}: with no rows it is still a valid file`, async () => {
    assert.equal(read((await writeAll(name, [tableFromArrays({ x: new Int32Array() })])).path), { x: [] });
    assert.equal(read((await writeAll(name, [])).path), {});
  });
}

test('a large table keeps its rows and nulls across slices and row groups', async () => {
  const values = Array.from({ length: 300_001 }, (_, row) => (row % 7 === 0 ? null : row));
  const { path } = await writeAll('large.parquet', [new Table({ x: vectorFromArray(values) })]);
  assert.is([...parquetTable(readFileSync(path)).getChild('x')].join(), values.join());
});

test('int64 ids keep every digit', async () => {
  const encoder = await createEncoder({ ...sparseSpec({ ids: { method: 'identity' } }), idType: 'int64' });
  const { path } = await writeAll('ids.csv', [encoder.encodeSync([{ x: '9007199254740993' }])]);
  assert.is(readFileSync(path, 'utf8'), 'x\n[9007199254740993]\n');
});

test('jsonl joins the chunks of a kept column', async () => {
  const table = tableFromArrays({ x: Int32Array.of(1, 2) }).concat(tableFromArrays({ x: Int32Array.of(3) }));
  const batch = (await createEncoder(denseSpec())).encodeSync(table, { keep: ['x'] });
  const { path } = await writeAll('batch.jsonl', [batch]);
  assert.equal(parseJsonLines(readFileSync(path, 'utf8'))[0].kept, { x: [1, 2, 3] });
});

test('arrow holds large arrays and kept columns', async () => {
  const x = Float32Array.from({ length: 40_000 }, (_, row) => row);
  const batch = (await createEncoder(denseSpec())).encodeSync(tableFromArrays({ x }), { keep: ['x'] });
  const columns = arrowColumns((await writeAll('large.arrow', [batch, batch])).path);
  assert.equal(columns['dense.values'][1], [...x]);
  assert.equal(columnsOf(tableFromIPC(columns.kept[1])), { x: [...x] });
});

test('dense features of any width keep their rows across groups', async () => {
  const rows = 20_000;
  const features = [
    { name: 'x', kind: 'dense' },
    { name: 'pair', kind: 'dense', width: 2 },
  ];
  const objects = Array.from({ length: rows }, (_, x) => ({ x, pair: [x + 0.5, -x - 1] }));
  const { path } = await writeAll('dense.csv', [(await createEncoder({ features })).encodeSync(objects)]);
  const lines = objects.map(({ x, pair }) => `${x},"[${pair}]"\n`);
  assert.ok(readFileSync(path, 'utf8') === `x,pair\n${lines.join('')}`);
});

test.run();
