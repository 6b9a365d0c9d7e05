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
