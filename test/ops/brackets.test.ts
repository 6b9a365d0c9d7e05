// Lists as JSON, Python and NumPy print them.
import { createEncoder, fit, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatch } from '../support/batch-assertions.ts';
import { collect, idsOf } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { arrowOf, rowsOf } from '../support/sampling-specs.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const LISTS = 'x,y\n"[7, 8]",1\n[7],1\n[],1\n,1\n';

testEveryVariant('a separator that would cut up a list names bracketed', async (options) => {
  const file = scratchFile('lists.csv', LISTS);
  const refusal = { code: 'BAD_DATA', file, line: 2, column: 'x', words: ['"bracketed"'] };
  for (const feature of [{ separator: ',' }, { sequence: { delimiter: ',' } }, { sequence: {} }])
    await assertRefused(() => fit(sparseSpec(feature), file, options), refusal);
  for (const x of ['[np.int64(7), np.int64(8)]', '[1, 2, ..., 9]', '[Sci Fi, Drama]'])
    await assertRefused(() => fit(sparseSpec({ separator: ',' }), arrowOf({ x: [x] }), options), {
      code: 'BAD_DATA',
      words: ['"bracketed"'],
    });
  const literal = await fit(sparseSpec({ separator: ',', bracketed: false }), file, options);
  assert.equal(literal.decode('x', [2, 3, 4, 5]), [' 8]', '[7', '[7]', '[]']);
});

testEveryVariant('a token in brackets is no list', async (options) => {
  const encoder = await fit(sparseSpec({ separator: ' ' }), arrowOf({ x: ['[CLS] a [SEP]', '[PAD]'] }), options);
  assert.equal(encoder.decode('x', [2, 3, 4, 5]), ['[CLS]', '[PAD]', '[SEP]', 'a']);
});

const SAME = [
  [
    sparseSpec,
    {},
    ["[np.int64(7), np.str_('a'), np.float64(8.0)]", '[ 7. -8. nan]'],
    [
      [7, 'a', 8],
      [7, -8, null],
    ],
  ],
  [
    sparseSpec,
    {},
    ["[Sci Fi, Children's (1995)]", '[12 Monkeys]', '[No.]'],
    [['Sci Fi', "Children's (1995)"], ['12 Monkeys'], ['No.']],
  ],
  [
    sparseSpec,
    { separator: ',' },
    ['[7, 8]', '[7]', '[]', '', '[7 8]', '[ 7,\n 8 ]'],
    [[7, 8], [7], [], null, [7, 8], [7, 8]],
  ],
  [
    sparseSpec,
    {},
    [`['a, b', "it's", None]`, '["\\u00e9\\"", "\\ud83d\\ude00"]'],
    [
      ['a, b', "it's", null],
      ['é"', '😀'],
    ],
  ],
  [sparseSpec, { sequence: { maxLength: 2 } }, ['[1, 2, 3]', '[]', '[4]'], [[1, 2, 3], [], [4]]],
  [sparseSpec, { sequence: {}, separator: '|' }, ['[[1, 2], [3]]', '[[4]]'], [[[1, 2], [3]], [[4]]]],
  [
    denseSpec,
    { width: 2 },
    ['[0.5, 1e3]', '[1. 2.]'],
    [
      [0.5, 1000],
      [1, 2],
    ],
  ],
];

for (const [specOf, feature, texts, lists] of SAME) {
  testEveryVariant(`${texts[0]} gives the batch of that list`, async (options) => {
    const own = specOf === sparseSpec ? { ...feature, ids: { method: 'hash', buckets: 1_000_003 } } : feature;
    const plain = await createEncoder(specOf(own), options);
    const encoder = await fit(specOf({ ...own, bracketed: true }), arrowOf({ x: texts }), options);
    const expected = await plain.encode(rowsOf({ x: lists }));
    assertBatch(await encoder.encode(rowsOf({ x: texts })), expected);
    assertBatch(await encoder.encode(rowsOf({ x: lists })), expected);
  });
}

testEveryVariant('text that is no whole list is a bad row', async (options) => {
  const encoder = await fit(sparseSpec({ bracketed: true }), arrowOf({ x: ['[1]'] }), options);
  for (const x of ['[1, 2', '1, 2', "['a]", '[1 2 ... 8 9]', '[np.int64(7]', '[(1, 2)]', '[[1], [2]]', '["\\q"]'])
    await assertRefused(() => encoder.encode(rowsOf({ x: ['[1]', x] })), { code: 'BAD_DATA', row: 1, column: 'x' });
});

test('the lists that Serrate writes as CSV read back', async () => {
  const spec = sparseSpec({ ids: { method: 'identity' }, sequence: {}, bracketed: true });
  const encoder = await createEncoder(spec);
  const path = scratchPath('out.csv');
  const writer = await openWriter(path);
  await writer.write(await encoder.encode(rowsOf({ x: [[7, 8], [], [9]] })));
  await writer.close();
  assert.equal(idsOf(await collect(encoder.batches(path)), 'x'), [[7, 8], [], [9]]);
});

test.run();
