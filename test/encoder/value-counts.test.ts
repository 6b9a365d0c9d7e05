import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertTableSizes } from '../support/batch-assertions.ts';
import { idsOf } from '../support/batch-columns.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { textKeys } from '../support/scenarios.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const idsFrom = (content, minCount = 1) => ({
  method: 'vocabulary',
  minCount,
  file: scratchFile('counts.json', content),
});

testEveryVariant('the worked example of the Criteo recipe', async (options) => {
  const dense = (name) => ({ name, kind: 'dense', fill: 0, normalize: { method: 'log', offset: 3 } });
  const sparse = (name, counts) => ({ name, kind: 'sparse', fill: '', ids: idsFrom(counts, 3) });
  const spec = {
    labels: [{ name: 'label', type: 'int32' }],
    features: [
      dense('int_0'),
      dense('int_1'),
      sparse('cat_0', '[["",5],["a1",2],["b2",3],["c3",9]]'),
      sparse('cat_1', '[["x",4]]'),
    ],
  };
  const rows = [
    { label: 1, int_0: 5, int_1: null, cat_0: 'c3', cat_1: 'x' },
    { label: 0, int_0: -1, int_1: 97, cat_0: null, cat_1: 'y' },
    { label: 0, int_0: -2, int_1: 0, cat_0: 'a1', cat_1: null },
  ];
  const expected = {
    rows: 3,
    dense: {
      keys: ['int_0', 'int_1'],
      lengthPerKey: [1, 1],
      values: Float32Array.of(2.0794415, 1.0986123, Math.LN2, 4.6051702, 0, 1.0986123),
    },
    withinOneUlp: ['int_0', 'int_1'],
    sparse: {
      keys: ['cat_0', 'cat_1'],
      stride: 3,
      values: Int32Array.of(4, 2, 1, 2, 1, 1),
      lengths: Int32Array.of(1, 1, 1, 1, 1, 1),
      offsets: Int32Array.of(0, 1, 2, 3, 4, 5, 6),
      lengthPerKey: [3, 3],
      offsetPerKey: [0, 3, 6],
    },
    sequences: {},
    labels: { label: Int32Array.of(1, 0, 0) },
    sampleWeights: {},
  };
  assertBatch(fitReference(spec).encode(rows), expected, 'reference');

  const encoder = await createEncoder(spec, options);
  const types = { label: 'int64', int_0: 'int64', int_1: 'int64', cat_0: 'utf8', cat_1: 'utf8' };
  assertBatch(await encoder.encode(tableOf(types, rows)), expected);
  assertTableSizes(encoder, { tableSizes: { cat_0: 5, cat_1: 3 } });
});

testEveryVariant('random value counts give the ids of the reference', (options) => {
  const keys = textKeys({ withNuls: true });
  const counts = fc.uniqueArray(fc.tuple(keys, fc.integer({ min: 1, max: 5 })), { selector: ([key]) => key });
  const cases = fc.tuple(counts, fc.array(keys, { minLength: 1 }), fc.integer({ min: 1, max: 4 }));
  return checkProperty(40, cases, async ([pairs, others, minCount]) => {
    const spec = sparseSpec({ fill: '', ids: idsFrom(JSON.stringify(pairs), minCount) });
    const values = [...others, ...pairs.map(([key]) => key)];
    const encoder = await createEncoder(spec, options);
    const reference = fitReference(spec);
    assertTableSizes(encoder, reference);
    assertBatch(await encoder.encode(columnOf('utf8', values)), reference.encode(values.map((x) => ({ x }))));
  });
});

test('escapes, spacing and integer keys in a counts file are understood', async () => {
  const content = '[\n  ["caf\\u00e9", 1],\n  ["\\ud83d\\ude00", 1],\n  [41, 5000000000]\n]\n';
  const encoder = await createEncoder(sparseSpec({ ids: idsFrom(content) }));
  assert.equal(idsOf(await encoder.encode(columnOf('utf8', ['café', '😀', '41'])), 'x'), [[2], [3], [4]]);
});

test('fit leaves an imported vocabulary alone, beside a fitted one', async () => {
  const features = [
    { name: 'imported', column: 'x', kind: 'sparse', ids: idsFrom('[["b",1]]') },
    { name: 'fitted', column: 'x', kind: 'sparse' },
  ];
  const table = columnOf('utf8', ['a', 'a', 'b']);
  const batch = await (await fit({ features }, table)).encode(table);
  assert.equal([...batch.sparse.values], [1, 1, 2, 2, 2, 3]);
});

test('a saved encoder no longer needs its counts file', async () => {
  const ids = idsFrom('[["b",1],["a",9]]');
  const folder = scratchPath('encoder');
  await (await createEncoder(sparseSpec({ ids }))).save(folder);
  rmSync(ids.file);
  assert.equal(idsOf(await (await loadEncoder(folder)).encode(columnOf('utf8', ['a', 'b'])), 'x'), [[3], [2]]);
});

for (const [name, content, words] of [
  ['a repeated key', '[["twice",5],["b",4],["twice",3]]', ['twice']],
  ['JSON that is cut short', '[["a",5],["b"', []],
  ['text far behind a count', `[["a",5${' '.repeat(2000)}x]]`, []],
  ['a count that is no number', '[["a","many"]]', []],
]) {
  test(`a counts file with ${name} is refused by name`, () => {
    const ids = idsFrom(content);
    const expected = { code: ['BAD_DATA', 'BAD_SPEC'], file: ids.file, words };
    return assertRefused(() => createEncoder(sparseSpec({ ids })), expected);
  });
}

test('a missing counts file is refused by name', () => {
  const file = scratchPath('absent.json');
  return assertRefused(() => createEncoder(sparseSpec({ ids: { method: 'vocabulary', file } })), { code: 'IO', file });
});

test.run();
