// What the formats hold, given batches and tables.
import { readFileSync } from 'node:fs';
import { Struct, Table, tableFromArrays, tableFromIPC, Utf8, vectorFromArray } from 'apache-arrow';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseJsonLines } from '../support/processes.ts';
import { arrowColumns, columnsOf, csvRecords, parquetColumns, parquetTable } from '../support/read-back.ts';
import { assertRefused } from '../support/refusals.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { shapesColumns, shapesNotes, writeAll, writeShapes } from '../support/written-files.ts';

const filled = (options) => createEncoder(sparseSpec({ fill: 0, ids: { method: 'identity' }, ...options }));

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

test('a feature that turns out to hold lists is refused, with a cure that works', async () => {
  const batchesOf = (encoder) => [[1], [2, 3]].map((x) => encoder.encodeSync([{ x }]));
  const scalar = batchesOf(await filled());
  await assertRefused(() => writeAll('x.parquet', scalar), { code: 'BAD_DATA', column: 'x', words: ['separator'] });
  const { path } = await writeAll('x.parquet', batchesOf(await filled({ separator: '|' })));
  assert.equal(parquetColumns(path), { x: [[1], [2, 3]] });
});

test('a type that Parquet cannot hold is refused with the reason', async () => {
  const table = new Table({ x: vectorFromArray([{}], new Struct([])) });
  await assertRefused(() => writeAll('x.parquet', [table, table]), { code: 'BAD_DATA', words: ['empty structs'] });
});

test('a cloned batch is written with lists', async () => {
  const { path } = await writeAll('x.parquet', [structuredClone((await filled()).encodeSync([{ x: 4 }]))]);
  assert.equal(parquetColumns(path), { x: [[4]] });
});

test.run();
