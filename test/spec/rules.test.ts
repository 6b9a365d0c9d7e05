import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import { columnOf } from '../support/arrow-tables.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const ids = (method, keys, more) => sparseSpec({ ids: { method, ...keys }, ...more });
const vocabulary = (keys, more) => ids('vocabulary', keys, more);
const beside = (spec, feature) => ({ features: [...spec.features, { kind: 'sparse', name: 'item', ...feature }] });
const label = (keys) => ({ ...denseSpec(), labels: ['x', { name: 'y', ...keys }] });
const columns = ['a', 'b'];

/** Each is a spec, the path that its error names, and more words of the message. */
const BAD_SPECS = {
  'a misspelt top-level key': [{ ...denseSpec(), sampleWeight: [] }, 'sampleWeight', 'mean "sampleWeights"'],
  'a misspelt feature key': [beside(denseSpec(), { seperator: '|' }), 'features[1].seperator', 'mean "separator"'],
  'a misspelt required key': [ids('hash', { bucket: 5 }), 'features[0].ids.bucket', 'mean "buckets"'],
  'a misspelt sequence key': [sparseSpec({ sequence: { max_length: 5 } }), 'sequence.max_length', 'mean "maxLength"'],
  'a misspelt unknown key': [vocabulary({ unknown: { bucket: 2 } }), 'ids.unknown.bucket', 'mean "buckets"'],
  'a misspelt label key': [label({ atleast: 4 }), 'labels[1].atleast', 'mean "atLeast"'],
  'a misspelt method': [denseSpec({ normalize: { method: 'z-score' } }), 'normalize.method', 'mean "zscore"'],
  'a misspelt hash function': [ids('hash', { buckets: 5, function: 'farm' }), 'ids.function', 'mean "farmhash"'],
  'a misspelt owner': [beside(vocabulary({ shareWith: 'iten' })), 'features[0].ids.shareWith', 'mean "item"'],
  'sharing in a circle': [
    beside(vocabulary({ shareWith: 'item' }), { ids: { method: 'vocabulary', shareWith: 'x' } }),
    'shareWith',
  ],
  'sharing with hashed ids': [
    beside(vocabulary({ shareWith: 'item' }), { ids: { method: 'hash', buckets: 5 } }),
    'shareWith',
  ],
  'an option beside shareWith': [beside(vocabulary({ shareWith: 'item', minCount: 2 })), 'ids.minCount', '"item"'],
  'a repeated value': [vocabulary({ values: ['7', 7] }), 'ids.values', '"7"'],
  'two spellings of an integer value': [
    vocabulary({ values: ['7', '007'] }, { keyType: 'integer' }),
    'ids.values',
    '"7"',
  ],
  'an unquoted value past 2^53': [vocabulary({ values: [2 ** 53 + 2] }), 'ids.values'],
  'a negative id': [vocabulary({ values: { a: -1 } }), 'ids.values'],
  'values and a file': [vocabulary({ values: ['a'], file: 'keys.txt' }), 'features[0].ids', '"file"'],
  'no buckets': [ids('hash', { buckets: 0 }), 'ids.buckets'],
  'a table past int32': [ids('hash', { buckets: 2 ** 31 + 1 }), 'features[0].ids', '"int64"'],
  'falling boundaries': [ids('buckets', { boundaries: [1, 3, 2] }), 'ids.boundaries[2]'],
  'boundaries and quantiles': [ids('buckets', { boundaries: [1], quantiles: 2 }), 'features[0].ids', '"quantiles"'],
  'neither boundaries nor quantiles': [ids('buckets'), 'features[0].ids', '"boundaries"'],
  'a token as the fill of buckets': [ids('buckets', { quantiles: 2 }, { fill: 'none' }), 'features[0].fill'],
  'a fill outside the identity': [ids('identity', { size: 5 }, { fill: 5 }), 'features[0].fill'],
  'a fraction as the fill of keys': [sparseSpec({ fill: 1.5 }), 'features[0].fill'],
  'a fill of another width': [denseSpec({ width: 3, fill: [0, 1] }), 'features[0].fill', '"width"'],
  'a negative deviation': [denseSpec({ normalize: { method: 'zscore', std: -1 } }), 'normalize.std'],
  'a minmax whose ends cross': [
    denseSpec({ normalize: { method: 'minmax', min: 2, max: 1 } }),
    'features[0].normalize',
  ],
  'one mark for steps and values': [sparseSpec({ separator: ';', sequence: {} }), 'features[0].separator'],
  'a cross of one column': [sparseSpec({ columns: ['a'] }), 'features[0].columns'],
  'a cross of nine columns': [sparseSpec({ columns: [...'abcdefghi'] }), 'features[0].columns'],
  'a weighted cross': [sparseSpec({ columns, weighted: true }), 'features[0].columns', 'weighted'],
  'a cross as a sequence': [sparseSpec({ columns, sequence: {} }), 'features[0].columns', 'sequence'],
  'a cross with identity ids': [ids('identity', {}, { columns }), 'features[0].ids', '"hash"'],
  'a label with two rules': [label({ atLeast: 1, positive: [1] }), 'labels[1]', '"atLeast"'],
  'a constant that does not fit its label': [label({ value: 0.5, type: 'int32' }), 'labels[1].value'],
  'an integer sample weight': [
    { ...denseSpec(), sampleWeights: [{ name: 'x', type: 'int32' }] },
    'sampleWeights[0].type',
  ],
};

for (const [name, [spec, ...words]] of Object.entries(BAD_SPECS)) {
  test(`${name} is refused with its path`, () =>
    assertRefused(() => fit(spec, columnOf('int32', [1])), { code: 'BAD_SPEC', words }));
}

const UNFITTED = {
  'a mean': denseSpec({ fill: 'mean' }),
  'a median': ids('buckets', { boundaries: [1] }, { fill: 'median' }),
  'a deviation': denseSpec({ normalize: { method: 'zscore', mean: 0 } }),
  'a maximum': denseSpec({ normalize: { method: 'minmax', min: 0 } }),
  quantiles: ids('buckets', { quantiles: 2 }),
};

for (const [name, spec] of Object.entries(UNFITTED)) {
  test(`createEncoder refuses a spec that leaves ${name} to the fit`, () =>
    assertRefused(() => createEncoder(spec), { code: 'BAD_SPEC', words: ['"x"', /\bfit/] }));
}

test.run();
