// A sparse feature's type in a file follows from the spec and the source's schema, and never from the rows.
import { readFileSync } from 'node:fs';
import { Field, Int32, List, Table, tableToIPC, vectorFromArray } from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertRefused } from '../support/refusals.ts';
import { sampledClicks, sampledSpecs } from '../support/sampled-batches.ts';
import { scratchFile } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { writeAll } from '../support/written-files.ts';

const identity = { fill: 0, ids: { method: 'identity' } };
const filled = (options) => createEncoder(sparseSpec({ ...identity, ...options }));
const listOf = (type) => new List(new Field('item', type, true));
const tableOf = (cells, type = listOf(new Int32())) => new Table({ x: vectorFromArray(cells, type) });
const fileOf = (table) => scratchFile('lists.arrow', tableToIPC(table, 'file'));

async function collect(loader) {
  const batches = [];
  for await (const batch of loader) batches.push(batch);
  return batches;
}

const linesOf = async (batches) =>
  readFileSync((await writeAll('x.csv', batches)).path, 'utf8')
    .split('\n')
    .slice(1, -1);

/** The Arrow schema in a Parquet file's footer. */
async function schemaOf(batches) {
  const footer = readFileSync((await writeAll('x.parquet', batches)).path, 'latin1');
  return /ARROW:schema.{2,3}(\/{5}[\w+/=]+)/s.exec(footer)[1];
}

const lists = tableOf([[1], [2, 3]]);
const SOURCES = {
  'a table': () => lists,
  'a file': () => fileOf(lists),
  'a custom source': () => ({ splits: () => [{ rows: 2 }], read: () => lists }),
};

for (const [name, open] of Object.entries(SOURCES)) {
  test(`lists in ${name} are lists in every part, whether its rows have one id, several, or it has no rows`, async () => {
    const encoder = await filled();
    const shardOf = (index) => collect(encoder.batches(open(), { mode: 'predict', shard: { index, count: 3 } }));
    const parts = await Promise.all([0, 1, 2].map(shardOf));
    assert.equal((await Promise.all(parts.map(linesOf))).sort(), [[], ['"[2,3]"'], ['[1]']]);
    assert.is(new Set(await Promise.all(parts.map(schemaOf))).size, 1);
  });
}

test('lists are lists from an iterable, from encode, from plain objects and in brackets', async () => {
  const expected = ['[1]', '"[2,3]"'];
  const [encoder, halves] = [await filled(), [lists.slice(0, 1), lists.slice(1)]];
  assert.equal(await linesOf(await collect(encoder.batches(halves.values(), { batchSize: 1 }))), expected);
  assert.equal(await linesOf(await Promise.all(halves.map((half) => encoder.encode(half)))), expected);
  assert.equal(await linesOf([[1], [2, 3]].map((x) => encoder.encodeSync([{ x }]))), expected);
  const text = scratchFile('brackets.csv', 'x\n[1]\n"[2, 3]"\n');
  assert.equal(
    await linesOf(await collect((await filled({ bracketed: true })).batches(text, { batchSize: 1 }))),
    expected,
  );
});

test('one file of lists makes lists of the plain values in the others', async () => {
  const files = [fileOf(tableOf([7], new Int32())), fileOf(lists)];
  const batches = await collect((await filled()).batches(files, { batchSize: 1 }));
  assert.equal((await linesOf(batches)).sort(), ['"[2,3]"', '[1]', '[7]']);
});

test('a sequence of lists keeps both levels where a batch shows only one', async () => {
  const encoder = await filled({ sequence: {} });
  const steps = tableOf([[[1], [2]]], listOf(listOf(new Int32())));
  const batches = await collect(encoder.batches([tableOf([[3, 4]]), steps], { batchSize: 1 }));
  assert.equal(await linesOf(batches), ['"[[3],[4]]"', '"[[1],[2]]"']);
  assert.is(await schemaOf([encoder.encodeSync(steps.slice(0, 0))]), await schemaOf(batches));
});

test("lists in a sampler's table are lists", async () => {
  const items = new Table({ item: vectorFromArray([1, 2], new Int32()) }).assign(lists);
  const features = ['item', 'x'].map((name) => ({ name, kind: 'sparse', ...identity }));
  const sampler = { type: 'negative', items: fileOf(items), id: 'item', features: ['item', 'x'], count: 1 };
  const encoder = await fit({ features, sampler }, scratchFile('clicks.csv', 'item\n1\n2\n'));
  assert.equal(await linesOf([1, 2].map((item) => encoder.encodeSync([{ item }]))), ['1,[1]', '2,"[2,3]"']);
});

test("a sequence sampler's part with no rows has the columns of the others", async () => {
  const encoder = await fit(sampledSpecs.sequence, sampledClicks);
  const shardOf = (index) => collect(encoder.batches(sampledClicks, { mode: 'predict', shard: { index, count: 4 } }));
  const parts = await Promise.all([0, 1, 2, 3].map(shardOf));
  assert.equal(parts.map(([{ rows }]) => rows).sort(), [0, 1, 1, 1]);
  assert.is(new Set(await Promise.all(parts.map(schemaOf))).size, 1);
});

test('lists that nothing announced are refused, with a cure that works', async () => {
  const batchesOf = (encoder) => [1, [2, 3]].map((x) => encoder.encodeSync([{ x }]));
  const unannounced = batchesOf(await filled());
  await assertRefused(() => linesOf(unannounced), { code: 'BAD_DATA', column: 'x', words: ['separator'] });
  assert.equal(await linesOf(batchesOf(await filled({ separator: '|' }))), ['[1]', '"[2,3]"']);
});

test('in JSON Lines the spec and the first rows decide', async () => {
  const linesFrom = async (cells, options) => {
    const file = scratchFile('rows.jsonl', cells.map((x) => `${JSON.stringify({ x })}\n`).join(''));
    return linesOf(await collect((await filled(options)).batches(file)));
  };
  assert.equal(await linesFrom([1, null]), ['1', '0']);
  assert.equal(await linesFrom([[1], [2, 3]], { sequence: {} }), ['[1]', '"[2,3]"']);
  assert.equal(await linesFrom([[{ id: 1 }]], { column: 'x[].id' }), ['[1]']);
  for (const [cell, options] of [
    [[2, 3], {}],
    [[[2, 3]], { sequence: {} }],
  ]) {
    const [line, late] = [`"${JSON.stringify(cell)}"`, [...Array(5000).fill(null), cell]];
    assert.equal(await linesFrom([cell], options), [line]);
    await assertRefused(() => linesFrom(late, options), { code: 'BAD_DATA', column: 'x', words: ['separator'] });
    assert.is((await linesFrom(late, { ...options, separator: '|' })).at(-1), line);
  }
});

test('a cloned batch is written with lists', async () => {
  assert.equal(await linesOf([structuredClone((await filled()).encodeSync([{ x: 4 }]))]), ['[4]']);
});

test.run();
