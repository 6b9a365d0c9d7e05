import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { writeValueCounts } from '../../dist/jobs/store/value-counts.js';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { runSerrate } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchPath } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const table = tableOf({ price: 'float64', item: 'utf8', seen: 'list<utf8>' }, [
  { price: 1, item: 'a', seen: ['b', 'a', 'b'] },
  { price: 7, item: 'a', seen: [] },
  { price: null, item: null, seen: ['a', null, 'c'] },
  { price: Number.NaN, item: 'd', seen: ['e'] },
]);
const spec = {
  features: [
    { name: 'price', kind: 'dense', fill: 'mean', normalize: { method: 'minmax' } },
    { name: 'band', column: 'price', kind: 'sparse', ids: { method: 'buckets', quantiles: 2 } },
    { name: 'hashed', column: 'item', kind: 'sparse', ids: { method: 'hash', buckets: 9 } },
    { name: 'item', kind: 'sparse', ids: { method: 'vocabulary', minCount: 2 } },
    { name: 'seen', kind: 'sparse', ids: { method: 'vocabulary', shareWith: 'item' } },
  ],
};
const shared = {
  kind: 'sparse',
  method: 'vocabulary',
  tableSize: 4,
  keys: 2,
  distinctKeys: 5,
  coverage: 6 / 9,
  rareRate: 3 / 9,
  topKeys: [
    { key: 'a', id: 2, count: 4 },
    { key: 'b', id: 3, count: 2 },
  ],
};
const inspection = {
  rows: 4,
  features: [
    { name: 'price', kind: 'dense', nullRate: 0.5, fitted: { fill: 4, min: 1, max: 7 } },
    { name: 'band', kind: 'sparse', method: 'buckets', tableSize: 2, nullRate: 0.5, fitted: { boundaries: [7] } },
    { name: 'hashed', kind: 'sparse', method: 'hash', tableSize: 9, nullRate: 0.25 },
    { name: 'item', nullRate: 0.25, ...shared },
    { name: 'seen', nullRate: 2 / 8, ...shared },
  ],
};

testEveryVariant('inspect gives what the fit saw, after save and load too', async (options) => {
  const encoder = await fit(spec, table, options);
  assert.equal(encoder.inspect(), inspection);
  const folder = scratchPath('encoder');
  await encoder.save(folder);
  assert.equal((await loadEncoder(folder, options)).inspect(), inspection);
});

test('top limits the keys, which go by count even after extend', async () => {
  const extend = await fit(sparseSpec(), columnOf('utf8', [...'aab']));
  const encoder = await fit(sparseSpec(), columnOf('utf8', [...'zzzzzbb']), { extend });
  const topKeys = (top) => encoder.inspect({ top }).features[0].topKeys.map(({ key, id }) => [key, id]);
  assert.equal(
    [topKeys(0), topKeys(2)],
    [
      [],
      [
        ['z', 4],
        ['b', 3],
      ],
    ],
  );
});

test('an encoder that saw no data has no rates', async () => {
  const encoder = await createEncoder(sparseSpec({ ids: { method: 'vocabulary', values: ['p'] } }));
  const feature = { name: 'x', kind: 'sparse', method: 'vocabulary', tableSize: 3, keys: 1 };
  assert.equal(encoder.inspect(), { rows: 0, features: [{ ...feature, topKeys: [{ key: 'p', id: 2, count: null }] }] });
});

const imported = (folder, ids) =>
  createEncoder(sparseSpec({ ids: { ...ids, file: join(folder, 'x-value_counts.json') } }));
const oddKeys = columnOf('utf8', ['"\\', 'é\n😀', '\0', '007', '7', '7', '\uFEFF', '\u2028']);

for (const [name, ids] of Object.entries({
  fitted: {},
  listed: { values: ['7', '"\\'] },
  empty: { minCount: 9 },
  bucketed: { unknown: { buckets: 3 } },
})) {
  test(`the saved counts of a ${name} vocabulary give the same ids`, async () => {
    const encoder = await fit(sparseSpec({ ids: { method: 'vocabulary', ...ids } }), oddKeys);
    const folder = scratchPath('counts');
    await writeValueCounts(encoder, folder);
    const copy = await imported(folder, { method: 'vocabulary', unknown: ids.unknown });
    assertBatch(await copy.encode(oddKeys), await encoder.encode(oddKeys));
  });
}

test('serrate inspect --counts writes the kept keys in id order, and they give the same ids', async () => {
  const [saved, folder] = [scratchPath('encoder'), scratchPath('counts')];
  const encoder = await fit(sparseSpec(), columnOf('utf8', [...'baac']));
  await encoder.save(saved);
  runSerrate(['inspect', saved, '--counts', folder]);
  assert.equal(JSON.parse(readFileSync(join(folder, 'x-value_counts.json'), 'utf8')), [
    ['a', 2],
    ['b', 1],
    ['c', 1],
  ]);
  const letters = columnOf('utf8', [...'abcd']);
  assertBatch(await (await imported(folder, { method: 'vocabulary' })).encode(letters), await encoder.encode(letters));
});

test('a counts file of several chunks is spelt as JSON.stringify spells it', async () => {
  const keys = Array.from({ length: 70_000 }, (_, at) => `${String.fromCharCode(at % 200)} key ${at}`);
  const folder = scratchPath('counts');
  await writeValueCounts(await createEncoder(sparseSpec({ ids: { method: 'vocabulary', values: keys } })), folder);
  const pairs = keys.map((key) => JSON.stringify([key, null]));
  assert.ok(readFileSync(join(folder, 'x-value_counts.json'), 'utf8') === `[\n${pairs.join(',\n')}\n]\n`);
});

test('a key that is not UTF-8 cannot be saved as counts', async () => {
  const encoder = await fit(sparseSpec(), columnOf('binary', [Uint8Array.of(0xff)]));
  await assertRefused(() => writeValueCounts(encoder, scratchPath('counts')), {
    code: 'BAD_DATA',
    words: ['"x"', 'UTF-8'],
  });
});

test.run();
