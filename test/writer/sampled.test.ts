// What the formats do with the batches of samplers and edges.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { idsOf } from '../support/batch-columns.ts';
import { parseJsonLines } from '../support/processes.ts';
import { arrowColumns, parquetColumns } from '../support/read-back.ts';
import { assertRefused } from '../support/refusals.ts';
import { plainBatch, sampledBatch, sampledSpecs } from '../support/sampled-batches.ts';
import { writeAll } from '../support/written-files.ts';

const jsonlOf = async (...write) => parseJsonLines(readFileSync((await writeAll('x.jsonl', [write])).path, 'utf8'))[0];
const parquetOf = async (batch) => parquetColumns((await writeAll('x.parquet', [batch])).path);

/** Each array of numbers and each count of rows, under its dotted path. What a reader can work out is left out. */
function cellsOf(value, path = []) {
  if (/^(keys|offsets|offsetPerKey|kind)$/.test(path.at(-1)) || path.join().endsWith('dense,lengthPerKey')) return [];
  if (typeof value !== 'object' || Array.isArray(value)) return [[path.join('.'), value]];
  return Object.entries(value).flatMap(([key, field]) => cellsOf(field, [...path, key]));
}

for (const form of Object.keys(sampledSpecs)) {
  test(`${form}: jsonl and arrow hold every array`, async () => {
    const batch = await sampledBatch(form);
    assert.equal(await jsonlOf(batch), plainBatch(batch));
    const columns = Object.entries(arrowColumns((await writeAll('x.arrow', [batch])).path));
    const cells = columns.flatMap(([name, [cell]]) => (cell === null ? [] : [[name, cell]]));
    assert.equal(plainBatch(Object.fromEntries(cells)), Object.fromEntries(cellsOf(plainBatch(batch))));
  });
}

test('kept and extra columns have the input rows of a merged batch', async () => {
  const batch = await sampledBatch('merged', { keep: ['rel'] });
  const { rows, kept } = await jsonlOf(batch, { score: [1, 2, 3] });
  assert.equal([rows, kept], [8, { rel: ['a', 'a', 'b'], score: [1, 2, 3] }]);
  await assertRefused(() => jsonlOf(batch, { score: new Float32Array(8) }), { code: 'BAD_DATA', column: 'score' });
});

test('a batch whose features are all in items is written, unless it was released', async () => {
  const { features, sampler } = sampledSpecs.negative;
  const batch = await sampledBatch('negative', {}, { features: features.slice(1), sampler });
  assert.is((await jsonlOf(batch)).items.rows, 8);
  batch.release();
  await assertRefused(() => jsonlOf(batch), { code: 'BAD_OPTION', words: ['released'] });
});

test('a change in the features of items is refused', async () => {
  const batches = await Promise.all(
    [['price'], ['tags']].map((more) => sampledBatch('negative', { features: ['user', 'item', ...more] })),
  );
  await assertRefused(() => writeAll('x.arrow', batches), { code: 'BAD_DATA', words: ['has items'] });
});

test('TDM batches are plain rows', async () => {
  const batch = await sampledBatch('tdm');
  assert.equal(await parquetOf(batch), {
    user: [7, 8, 9, 7, 8, 9, 7, 7, 8, 8, 9, 9].map((id) => [id]),
    item: idsOf(batch, 'item').flat(),
    click: [1, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0],
  });
});

const users = [[7], [8], [9]];
const joined = { user: users, item: [1, 2, 1], price: [0.5, 1.5, 0.5], tags: [[[1, 2]], [], [[1, 2]]] };
const histories = [
  [1, 2, 3],
  [2, 1],
  [3, 1],
];
const predicted = { negative: joined, merged: joined, sequence: { user: users, seen: histories } };

for (const [form, columns] of Object.entries(predicted)) {
  test(`${form}: a table of rows is refused, with a cure that works`, async () => {
    const unlabelled = { ...sampledSpecs[form], labels: [] };
    for (const batch of [await sampledBatch(form), await sampledBatch(form, {}, unlabelled)]) {
      for (const file of ['x.parquet', 'x.csv'])
        await assertRefused(() => writeAll(file, [batch]), {
          code: 'BAD_OPTION',
          words: ['jsonl or arrow', 'predict'],
        });
    }
    assert.equal(await parquetOf(await sampledBatch(form, { mode: 'predict' })), columns);
  });
}

test('edges are refused as a table of rows in every mode', async () => {
  for (const mode of ['train', 'predict']) {
    const batch = await sampledBatch('edges', { mode });
    await assertRefused(() => parquetOf(batch), { code: 'BAD_OPTION', words: ['edges', 'jsonl or arrow'] });
  }
});

test.run();
