import { test } from 'uvu';
import { testExamples, testFaults } from '../support/examples.ts';

const features = [{ name: 'f', column: 'x', kind: 'sparse', ids: { method: 'hash', buckets: 1 } }];
const label = (keys) => ({ features, labels: [{ name: 'y', column: 'x', ...keys }] });
const weight = { features, sampleWeights: [{ name: 'w', column: 'x' }] };

testExamples({
  'a constant label needs no column': {
    spec: label({ column: undefined, value: 1, type: 'int64' }),
    cells: ['a', null],
    label: [1n, 1n],
  },
  'atLeast includes its number': { spec: label({ atLeast: 4 }), cells: ['3.5', '4', '4.5'], label: [0, 1, 1] },
  'positive keys are matched exactly': {
    spec: label({ positive: ['buy', '7'] }),
    cells: ['buy', 'Buy', 'NA', '7', '07'],
    label: [1, 0, 0, 1, 0],
  },
  'positive numbers are matched by value': {
    spec: label({ positive: [7, 0.5] }),
    cells: ['07', '7.0', '.5', '8'],
    label: [1, 1, 1, 0],
  },
  'a dictionary may hold labels': {
    spec: label({ positive: ['buy'] }),
    type: 'dictionary<int8,utf8View>',
    cells: ['view', 'buy'],
    label: [0, 1],
  },
  'a bool is a label': { spec: label({ type: 'int32' }), type: 'bool', cells: [true, false], label: [1, 0] },
  'sample weights are float32': { spec: weight, cells: ['0.25', '3'], sampleWeight: [0.25, 3] },
});

testFaults({
  'a missing value under atLeast': { spec: label({ atLeast: 4 }), good: '1', bad: 'NA', words: ['missing', '"y"'] },
  'a missing value under positive': {
    spec: label({ positive: ['a'] }),
    good: 'a',
    bad: null,
    words: ['missing', '"y"'],
  },
  'a word under atLeast': { spec: label({ atLeast: 4 }), good: '1', bad: 'good', words: ['"good"'] },
  'a missing sample weight': { spec: weight, good: '1', bad: null, words: ['missing', '"w"'] },
  'a sample weight past float32': { spec: weight, good: '1', bad: '1e39', words: ['finite'] },
});

test.run();
