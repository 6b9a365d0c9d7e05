import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testExamples, testFaults } from '../support/examples.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const ids = { method: 'identity', size: 100 };
const sequence = {};

testExamples({
  'steps hold several ids': {
    spec: sparseSpec({ ids, sequence, separator: '|' }),
    cells: ['4|5;6', '', '7'],
    values: [4, 5, 6, 7],
    lengths: [3, 0, 1],
    stepLengths: [2, 1, 1],
    steps: [2, 0, 1],
  },
  'a list of lists has step lengths with no separator': {
    spec: sparseSpec({ ids, sequence }),
    type: 'list<list<int64>>',
    cells: [[[4, 5], [], null, [6]], null, [], [[7, null]]],
    values: [4, 5, 6, 7],
    stepLengths: [2, 0, 0, 1, 1],
    steps: [4, 0, 0, 1],
  },
  'one id a step needs no step lengths': {
    spec: sparseSpec({ ids, sequence }),
    cells: ['4;5', null],
    values: [4, 5],
    steps: [2, 0],
    stepLengths: undefined,
    weights: undefined,
  },
  'a missing row is one filled step, and a missing step is filled in place': {
    spec: sparseSpec({ ids, sequence, fill: 0 }),
    cells: [null, '4;;5;'],
    values: [0, 4, 0, 5, 0],
    steps: [1, 4],
  },
  'maxLength keeps the last steps, and does not check the others': {
    spec: sparseSpec({ ids, sequence: { maxLength: 2 } }),
    cells: ['bad;;3;4', '5'],
    values: [3, 4, 5],
    steps: [2, 1],
  },
  'maxLength may keep the first steps': {
    spec: sparseSpec({ ids, sequence: { maxLength: 2, keep: 'first' } }),
    type: 'list<int32>',
    cells: [[1, 2, null, -4], [5]],
    values: [1, 2, 5],
    steps: [2, 1],
  },
  'cut steps are not counted': {
    spec: sparseSpec({ sequence: { maxLength: 1 } }),
    training: ['a;a;a;b'],
    cells: ['a', 'b'],
    values: [1, 2],
    tableSize: 3,
  },
  'cut steps are not in the statistics': {
    spec: denseSpec({ sequence: { maxLength: 2 }, normalize: { method: 'minmax' } }),
    cells: ['-100;2;10', '4'],
    stepValues: [0, 1, 0.25],
    steps: [2, 1],
  },
  'a delimiter that overlaps itself splits from the left, whichever end is kept': {
    spec: sparseSpec({
      sequence: { delimiter: '::', maxLength: 1 },
      ids: { method: 'vocabulary', values: ['b', ':b'] },
    }),
    cells: ['a:::b'],
    values: [3],
  },
  'dense steps are as wide as the feature': {
    spec: denseSpec({ sequence, width: 2, separator: '|' }),
    cells: ['1|2;3|4', null],
    stepValues: [1, 2, 3, 4],
    steps: [2, 0],
    dense: [],
  },
  'a missing dense step is filled with 0': {
    spec: denseSpec({ sequence, width: 2, separator: '|' }),
    cells: ['1|2;;NA|4'],
    stepValues: [1, 2, 0, 0, 0, 4],
    steps: [3],
  },
  'NA is a missing row of a dense sequence': {
    spec: denseSpec({ sequence }),
    cells: ['NA', '1'],
    stepValues: [1],
    steps: [0, 1],
  },
  'steps may be weighted': {
    spec: sparseSpec({ ids, sequence, weighted: true, fill: 9 }),
    cells: ['4:0.5;;5:2'],
    values: [4, 9, 5],
    weights: [0.5, 1, 2],
    steps: [3],
  },
});

testFaults({
  'an empty step of single ids': {
    spec: sparseSpec({ sequence }),
    good: 'a;b',
    bad: 'a;;b',
    words: ['step', '"fill"'],
  },
  'a null step of single ids': {
    spec: sparseSpec({ sequence }),
    type: 'list<int32>',
    good: [1],
    bad: [1, null],
    words: ['step', '"fill"'],
  },
  'a step of several ids with no separator': {
    spec: sparseSpec({ ids, sequence }),
    good: '4;6',
    bad: '4|5;6',
    words: ['"4|5"', 'not an integer'],
  },
  'a flat list as wide steps': {
    spec: denseSpec({ sequence, width: 2 }),
    type: 'list<float32>',
    good: [],
    bad: [1, 2],
    words: ['"width" is 2'],
  },
  'a short step': {
    spec: denseSpec({ sequence, width: 2, separator: '|' }),
    good: '1|2',
    bad: '1|2;3',
    words: ['"width" is 2'],
  },
  'a missing sequence under fill "error"': {
    spec: denseSpec({ sequence, fill: 'error' }),
    good: '1;2',
    bad: null,
    words: ['missing', '"fill"'],
  },
});

testEveryVariant(
  'aligned sequences must have as many steps, before maxLength hides the difference',
  async (options) => {
    const cut = { maxLength: 2, delimiter: '|' };
    const features = [
      { name: 'a', kind: 'sparse', ids, sequence: cut },
      { name: 'b', kind: 'dense', sequence: { ...cut, alignedWith: 'a' } },
    ];
    const encoder = await createEncoder({ features }, options);
    const rows = [{ a: '1|2|3', b: '6|7|8' }, {}, { a: '1|2|3', b: '7|8' }];
    assert.equal([...(await encoder.encode(rows.slice(0, 2))).sequences.b.values], [7, 8]);
    await assertRefused(() => encoder.encode(rows), {
      code: 'BAD_DATA',
      row: 2,
      column: 'b',
      words: ['aligned with "a"'],
    });
    assert.is((await encoder.encode(rows, { features: ['b'] })).rows, 3);
    for (const sequence of [{ alignedWith: 'c' }, { alignedWith: 'b' }, { alignedWith: 'a', maxLength: 3 }]) {
      const spec = { features: [features[0], { ...features[1], sequence }] };
      await assertRefused(() => createEncoder(spec), { code: 'BAD_SPEC', words: ['alignedWith'] });
    }
  },
);

test.run();
