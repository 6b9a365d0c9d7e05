import { readFileSync } from 'node:fs';
import { Table, tableFromArrays, Utf8, vectorFromArray } from 'apache-arrow';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { csvRecords } from '../support/read-back.ts';
import { writeAll } from '../support/written-files.ts';

const textTable = (cells, name = 'x') => new Table({ [name]: vectorFromArray(cells, new Utf8()) });

async function written(table, options) {
  const { path, escapedCells } = await writeAll('rows.csv', [table], options);
  const text = readFileSync(path, 'utf8');
  return { text, cells: csvRecords(text).flat().slice(1), escapedCells };
}

test('any text comes back as it was', async () => {
  const unit = fc.constantFrom(...'a",;\t\r\n =é😀\ufeff');
  const cells = fc.sample(fc.string({ unit }), { numRuns: 2000, seed: 1 });
  assert.equal((await written(textTable(cells), { escapeFormulas: false })).cells, cells);
});

test('null differs from empty text, and never makes a blank line', async () => {
  assert.is((await written(textTable([null, '']).assign(textTable(['', null], 'y')))).text, 'x,y\n,""\n"",\n');
  assert.is((await written(textTable([null]))).text, 'x\n""\n');
});

test('floats come back to the bit, in few digits', async () => {
  const special = [0.1, -0, Number.NaN, -Infinity, 1e-45, 3.4028235e38];
  const floats = [...special, ...fc.sample(fc.float(), { numRuns: 5000, seed: 1 })].map(Math.fround);
  const { cells, escapedCells } = await written(tableFromArrays({ x: Float32Array.from(floats) }));
  assert.equal(cells.slice(0, 4), ['0.1', '-0', 'NaN', '-Infinity']);
  assert.is(
    floats.findIndex((value, row) => !Object.is(Math.fround(Number(cells[row])), value)),
    -1,
  );
  assert.is(escapedCells, 0);
  assert.equal((await written(tableFromArrays({ x: Float64Array.of(0.1 + 0.2) }))).cells, ['0.30000000000000004']);
});

test('numbers are spelt as JavaScript spells them', async () => {
  const doubles = [1e21, 1e20, 1e-6, 1e-7, 2 ** 53, ...fc.sample(fc.double(), { numRuns: 2000, seed: 1 })];
  const spelt = doubles.map((value) => (Object.is(value, -0) ? '-0' : String(value)));
  assert.equal((await written(tableFromArrays({ x: Float64Array.from(doubles) }))).cells, spelt);
  const floats = [1e-7, 0.000123, -0.00012345679, 65535.5, -1234567.5, 2 ** 40, 1e20, 3.4028235e38];
  assert.equal((await written(tableFromArrays({ x: Float32Array.from(floats) }))).cells, floats.map(String));
  const ends = Array.from({ length: 19 }, (_, power) => 10n ** BigInt(power)).flatMap((end) => [end - 1n, end, -end]);
  const longs = BigInt64Array.of(...ends, -(2n ** 63n));
  for (const x of [longs, Int32Array.from(longs, (value) => Number(BigInt.asIntN(32, value)))])
    assert.equal((await written(tableFromArrays({ x }))).cells, Array.from(x, String));
});

test('a row with a cell of several lines has its first cell quoted, and so has text with spaces at an end', async () => {
  const table = tableFromArrays({ n: Int32Array.of(1, 2, 3) }).assign(textTable(['a\nb', 'c\u3000', 'd e']));
  assert.is((await written(table)).text, 'n,x\n"1","a\nb"\n2,"c\u3000"\n3,d e\n');
});

test('formulas are escaped and counted, in the header too, unless that is turned off', async () => {
  const formulas = ['=1+1', '+A1', '-2+3', '@SUM(A1,A2)', '\t=1', '\r=1', ' =1', '＝1'];
  const harmless = ['-5', '+1.5e3', 'a=b', "'x"];
  const table = textTable([...formulas, ...harmless], '=name');
  const escaped = await written(table);
  assert.equal(escaped.cells, [...formulas.map((cell) => `'${cell}`), ...harmless]);
  assert.match(escaped.text, /^'=name\n/);
  assert.is(escaped.escapedCells, formulas.length + 1);
  const { cells, escapedCells } = await written(table, { escapeFormulas: false });
  assert.equal([cells, escapedCells], [[...formulas, ...harmless], 0]);
});

test.run();
