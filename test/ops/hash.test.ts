import { readFileSync } from 'node:fs';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { testExamples } from '../support/examples.ts';
import { murmur64a } from '../support/reference/murmur64a.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const vectors = JSON.parse(readFileSync(new URL('hash-vectors.json', import.meta.url), 'utf8'));
const keyOf = (length) => Uint8Array.from({ length }, (_, at) => (length * 31 + at * 167 + (at >> 3)) % 256);
const keys = vectors.murmur64a.map((_, index) => keyOf(index + 1));

const hashed = (buckets, name, more) => sparseSpec({ ids: { method: 'hash', buckets, function: name }, ...more });

testExamples({
  'murmur64a is the default': {
    spec: hashed(100),
    cells: ['abc', 'xyz', '1', '2'],
    values: [33, 13, 95, 70],
    tableSize: 100,
  },
  'murmur64a takes longer keys': {
    spec: hashed(1000, 'murmur64a'),
    cells: ['shoe', 'recommender'],
    values: [206, 791],
  },
  'murmur64a hashes an integer as its text': { spec: hashed(100), type: 'int64', cells: [1, 2], values: [95, 70] },
  'farmhash agrees with TensorFlow': {
    spec: hashed(100, 'farmhash'),
    cells: ['1', '2', '3', 'recommender'],
    values: [49, 59, 21, 26],
  },
  'farmhash hashes an integer as its text': {
    spec: hashed(100, 'farmhash'),
    type: 'float32',
    cells: [1, 2, 3],
    values: [49, 59, 21],
  },
  'an integer key is hashed in its one spelling': {
    spec: hashed(100, 'farmhash', { keyType: 'integer' }),
    cells: ['001', '2.0'],
    values: [49, 59],
  },
});

for (const name of ['murmur64a', 'farmhash']) {
  testEveryVariant(`${name} gives the recorded value for keys of 1 to 200 bytes`, async (options) => {
    assert.is(vectors[name].length, 200);
    const encoder = await createEncoder({ ...hashed(vectors.buckets, name), idType: 'int64' }, options);
    for (const type of ['binary', 'binaryView', 'dictionary<uint8,largeBinary>']) {
      const { sparse } = await encoder.encode(columnOf(type, keys));
      assert.equal([...sparse.values].map(Number), vectors[name], type);
    }
    const filled = await createEncoder({ ...hashed(vectors.buckets, name, { fill: '' }), idType: 'int64' }, options);
    assert.equal([...filled.encodeSync({}).sparse.values], [BigInt(vectors.emptyKey[name])], 'the empty key');
  });
}

test("the reference's murmur64a gives the recorded values", () => {
  assert.equal(
    keys.map((key) => Number(murmur64a(key) % BigInt(vectors.buckets))),
    vectors.murmur64a,
  );
});

test.run();
