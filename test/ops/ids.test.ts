import { test } from 'uvu';
import { testExamples, testFaults } from '../support/examples.ts';
import { scratchFile } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';

const identity = (keys, size) => sparseSpec({ ids: { method: 'identity', size }, ...keys });
const buckets = (ids, keys) => sparseSpec({ ids: { method: 'buckets', ...ids }, ...keys });
const vocabulary = (ids, keys) => sparseSpec({ ids: { method: 'vocabulary', ...ids }, ...keys });
const wide = (spec) => ({ ...spec, idType: 'int64' });
const encoded = ['7|8', '', null, '9'];

testExamples({
  'a missing row has no id': {
    spec: identity({ separator: '|' }),
    cells: encoded,
    values: [7, 8, 9],
    lengths: [2, 0, 0, 1],
    tableSize: undefined,
  },
  'a missing row gets the fill': {
    spec: identity({ separator: '|', fill: 0 }, 10),
    cells: encoded,
    values: [7, 8, 0, 0, 9],
    lengths: [2, 1, 1, 1],
    tableSize: 10,
  },
  'int64 ids pass through no double': {
    spec: wide(identity()),
    cells: ['9007199254740993', '9223372036854775807'],
    values: [2n ** 53n + 1n, 2n ** 63n - 1n],
  },
  'the largest int32 is an id': { spec: identity(), type: 'uint32', cells: [2 ** 31 - 1], values: [2 ** 31 - 1] },

  'a tie goes to the upper bucket': {
    spec: buckets({ boundaries: [0, 2.5] }),
    cells: ['-1', '0', '2.4', '2.5', 'NA'],
    values: [0, 1, 1, 2],
    tableSize: 3,
  },
  'buckets follow normalize': {
    spec: buckets({ boundaries: [0, 2.5] }, { normalize: { method: 'log10', threshold: 1, default: -9 } }),
    cells: ['1000', '1'],
    values: [2, 0],
  },
  'a float32 reaches the boundary that it was rounded from': {
    spec: buckets({ boundaries: [0.7] }),
    type: 'float32',
    cells: [Math.fround(0.7), 0.6999999],
    values: [1, 0],
  },
  'timestamps meet boundaries as float64': {
    spec: buckets({ boundaries: [1_700_000_001] }),
    type: 'int64',
    cells: [1_700_000_000, 1_700_000_001],
    values: [0, 1],
  },
  'quantiles split the values evenly': {
    spec: buckets({ quantiles: 3 }),
    type: 'int32',
    cells: [6, 5, 4, 3, 2, 1],
    values: [2, 2, 1, 1, 0, 0],
    tableSize: 3,
  },
  'quantiles that coincide give fewer buckets': {
    spec: buckets({ quantiles: 4 }),
    type: 'int32',
    cells: [0, 0, 0, 0, 0, 0, 9, 9],
    values: [0, 0, 0, 0, 0, 0, 1, 1],
    tableSize: 2,
  },

  'listed values count from 2': {
    spec: vocabulary({ values: ['red', 'blue'] }, { separator: '|' }),
    cells: ['blue|pink', null],
    values: [3, 1],
    lengths: [2, 0],
    tableSize: 4,
  },
  'a fill may be given the padding id': {
    spec: vocabulary({ values: { none: 0, red: 2, blue: 3, navy: 3 } }, { separator: '|', fill: 'none' }),
    cells: ['blue|pink', null, 'navy'],
    values: [3, 1, 0, 3],
    lengths: [2, 1, 1],
    tableSize: 4,
  },
  'unknown buckets come before the keys': {
    spec: vocabulary({ values: ['p', 'q'], unknown: { buckets: 2 } }),
    cells: ['p', 'q', 'abc', '2'],
    values: [3, 4, 2, 1],
    tableSize: 5,
  },
  'with an unknown id, keys count from 0': {
    spec: vocabulary({ values: ['p', 'q'], unknown: { id: 1 } }),
    cells: ['p', 'q', 'r'],
    values: [0, 1, 1],
    tableSize: 2,
  },
  'the table reaches the unknown id': {
    spec: vocabulary({ unknown: { id: 9 } }),
    training: ['p'],
    cells: ['p', 'r'],
    values: [0, 9],
    tableSize: 10,
  },
  'maxSize keeps the most common keys, ties by bytes': {
    spec: vocabulary({ maxSize: 2 }),
    cells: ['c', 'b', 'z', 'z'],
    values: [1, 3, 2, 2],
    tableSize: 4,
  },
  'a file may hold one key a line': {
    spec: vocabulary({ file: scratchFile('keys.txt', 'z\r\na b\n007') }),
    cells: ['007', 'a b', 'z', '7'],
    values: [4, 3, 2, 1],
    tableSize: 5,
  },
  'keys may be named as the members of an object': {
    spec: vocabulary({ values: JSON.parse('{"__proto__": 5}') }),
    cells: ['__proto__', 'constructor'],
    values: [5, 1],
  },
  'integer keys have one spelling': {
    spec: sparseSpec({ keyType: 'integer' }),
    cells: ['007', '7', '7.0', '+7', '-0', '0'],
    values: [2, 2, 2, 2, 3, 3],
  },
  'neighbours past 2^53 are two keys': {
    spec: sparseSpec(),
    type: 'int64',
    cells: [2n ** 53n, 2n ** 53n + 1n],
    values: [2, 3],
  },
  'the largest uint64 is its decimal text': {
    spec: vocabulary({ values: ['18446744073709551615', '-1'] }),
    type: 'uint64',
    cells: [2n ** 64n - 1n],
    values: [2],
  },
  'true and false are 1 and 0': {
    spec: vocabulary({ values: ['0', '1'] }),
    type: 'bool',
    cells: [true, false],
    values: [3, 2],
  },
});

testFaults({
  'an id at the size': { spec: identity({}, 10), good: '9', bad: '10', words: ['10', '"size"'] },
  'a negative id': { spec: identity(), type: 'list<int8>', good: [0], bad: [1, -1], words: ['-1'] },
  'an id past int32': { spec: identity(), type: 'int64', good: 1, bad: 2 ** 31, words: ['2147483648', '"int64"'] },
  'an id past int64': {
    spec: wide(identity()),
    type: 'uint64',
    good: 1,
    bad: 2n ** 63n,
    words: ['9223372036854775808'],
  },
  'a fraction in a list of ids': {
    spec: identity(),
    type: 'list<float32>',
    good: [1],
    bad: [1.5],
    words: ['1.5', 'integer'],
  },
  'a float16 key past 2^11': { spec: sparseSpec(), type: 'float16', good: 2047, bad: 2050, words: ['2050', 'int64'] },
  'a word as an integer key': {
    spec: sparseSpec({ keyType: 'integer' }),
    good: '1',
    bad: 'one',
    words: ['"one"', '"keyType"'],
  },
  'a word to bucket': { spec: buckets({ boundaries: [1] }), good: '1', bad: 'one', words: ['"one"', 'not a number'] },
  'a missing value to bucket under fill "error"': {
    spec: buckets({ quantiles: 2 }, { fill: 'error' }),
    good: '1',
    bad: 'NA',
    words: ['"fill"'],
  },
  'an unseen key under unknown "error"': {
    spec: vocabulary({ unknown: 'error' }, { separator: '|' }),
    good: 'a',
    bad: 'a|new',
    words: ['"new"', '"unknown"'],
  },
  'an unseen dictionary entry under unknown "error"': {
    spec: vocabulary({ unknown: 'error' }),
    type: 'dictionary<int8,utf8>',
    good: 'a',
    bad: 'new',
    words: ['"new"'],
  },
  'a dictionary entry that is no id': {
    spec: identity(),
    type: 'list<dictionary<uint8,utf8>>',
    good: ['1'],
    bad: ['1', 'one'],
    words: ['"one"'],
  },
});

test.run();
