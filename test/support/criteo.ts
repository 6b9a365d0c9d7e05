// The Criteo recipe written out, and the results that Ray Data gave for it.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as assert from 'uvu/assert';
import { denseOf, idsOf, labelsOf } from './batch-columns.ts';
import { dataPath } from './real-data.ts';

const DENSE_TOLERANCE = 1e-6;

export const denseNames = Array.from({ length: 13 }, (_, index) => `int_${index}`);
export const sparseNames = Array.from({ length: 26 }, (_, index) => `cat_${index}`);
export const criteoColumns = ['label', ...denseNames, ...sparseNames];

export const criteoTypes = Object.fromEntries(
  criteoColumns.map((name) => [name, sparseNames.includes(name) ? 'utf8' : 'int64']),
);

export const criteoSpec = {
  labels: [{ name: 'label', type: 'int32' }],
  features: [
    ...denseNames.map((name) => ({ name, kind: 'dense', clip: { min: -2 }, normalize: { method: 'log', offset: 3 } })),
    ...sparseNames.map((name) => ({ name, kind: 'sparse', fill: '', ids: { method: 'vocabulary', minCount: 3 } })),
  ],
};

/** Plain rows from text with no quoting and no header. Cells that are empty or absent are null. */
export function parseRows(text, columns = criteoColumns, delimiter = '\t') {
  const lines = text.split(/\r?\n/).filter((line) => line !== '');
  return lines.map((line) => {
    const cells = line.split(delimiter);
    return Object.fromEntries(columns.map((name, index) => [name, cells[index] || null]));
  });
}

export function readRows(path, columns, delimiter) {
  return parseRows(readFileSync(path, 'utf8'), columns, delimiter);
}

/** `batches` hold criteo/train.tsv as Ray encoded it: ids and labels exactly, dense values within the tolerance. */
export function assertMatchesRay(batches) {
  const expected = parseRows(gunzipSync(readFileSync(dataPath('criteo/train.expected.tsv.gz'))).toString());
  const assertColumn = (name, values, agree) => {
    assert.is(values.length, expected.length, `rows of ${name}`);
    const row = values.findIndex((value, at) => !agree(value, Number(expected[at][name])));
    if (row >= 0) assert.unreachable(`${name} in row ${row} is ${values[row]}, not ${expected[row][name]}`);
  };
  assertColumn('label', labelsOf(batches, 'label'), Object.is);
  for (const name of sparseNames) {
    assertColumn(name, idsOf(batches, name), (ids, id) => ids.length === 1 && ids[0] === id);
  }
  for (const name of denseNames) {
    assertColumn(name, denseOf(batches, name), (a, b) => Math.abs(a - b) <= DENSE_TOLERANCE * Math.abs(b));
  }
}
