import { test } from 'uvu';
import { testExamples, testFaults } from '../support/examples.ts';
import { sparseSpec } from '../support/single-feature.ts';

const ids = { method: 'identity' };
const spec = sparseSpec({ ids, weighted: true, separator: '|', fill: 0 });
const maps = [new Map([[7, 0.5]]), new Map(), null];

testExamples({
  'a filled id weighs 1': {
    spec,
    cells: ['7:0.5|8:2', null],
    values: [7, 8, 0],
    lengths: [2, 1],
    weights: [0.5, 2, 1],
  },
  'a list holds id:weight texts': {
    spec,
    type: 'list<utf8>',
    cells: [['7:0.5', null, '8:-2|9:1e3'], []],
    values: [7, 0, 8, 9, 0],
    lengths: [4, 1],
    weights: [0.5, 1, -2, 1000, 1],
  },
  'an empty map is filled as a null one is': {
    spec,
    type: 'map<int64,float32>',
    cells: maps,
    values: [7, 0, 0],
    lengths: [1, 1, 1],
    weights: [0.5, 1, 1],
  },
  'a map gives its keys alone unless weighted': {
    spec: sparseSpec({ ids }),
    type: 'map<int32,float64>',
    cells: maps,
    values: [7],
    lengths: [1, 0, 0],
    weights: undefined,
  },
  'the key of a map may hold a colon': {
    spec: sparseSpec({ weighted: true, ids: { method: 'vocabulary', values: ['a:1'] } }),
    type: 'map<utf8,int32>',
    cells: [new Map([['a:1', 3]])],
    values: [2],
    weights: [3],
  },
  "the ids of a batch's other features weigh 1": {
    spec: { features: [{ name: 'whole', column: 'x', kind: 'sparse' }, ...spec.features] },
    cells: ['7:0.5'],
    values: [2, 7],
    weights: [1, 0.5],
  },
});

testFaults({
  'a token with no colon': { spec, good: '1:2', bad: '1:2|3|4:5', words: ['"3"', 'id:weight'] },
  'a token with two colons': { spec, good: '1:2', bad: '1:2:3', words: ['"1:2:3"', 'id:weight'] },
  'a token with no weight': { spec, good: '1:2', bad: '1:', words: ['weight'] },
  'a weight that is no number': { spec, good: '1:2', bad: '1:heavy', words: ['heavy'] },
  'a weight past float32': { spec, good: '1:2', bad: '1:1e39', words: ['finite'] },
  'a null weight in a map': {
    spec,
    type: 'map<int32,float32>',
    good: maps[0],
    bad: new Map([[1, null]]),
    words: ['weight'],
  },
});

test.run();
