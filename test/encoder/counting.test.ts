import { makeVector, Table } from 'apache-arrow';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const tableOfKeys = (keys) => new Table({ x: makeVector(keys) });
const topKeysOf = (encoder, top) => encoder.inspect({ top }).features[0].topKeys;

testEveryVariant('threads that meet at a growing table lose no key, and count none twice', async (options) => {
  const keys = Int32Array.from({ length: 1_000_000 }, (_, row) => (row % 3 === 0 ? row % 1000 : row >> 2));
  const expected = new Int32Array(keys.length / 4);
  for (const key of keys) expected[key]++;
  const encoder = await fit(sparseSpec(), tableOfKeys(keys), { ...options, threads: 8 });
  const found = new Int32Array(expected.length);
  for (const { key, count } of topKeysOf(encoder, expected.length)) found[key] += count;
  assert.is(
    found.findIndex((count, key) => count !== expected[key]),
    -1,
  );
});

// It would take minutes under a sanitizer.
(process.env.LD_PRELOAD ? test.skip : test)('a count goes on past 2^32', async () => {
  const keys = new Int32Array(2 ** 22).fill(100_000_000).fill(7, 0, 1);
  const repeats = 1025;
  const encoder = await fit(sparseSpec(), Array(repeats).fill(tableOfKeys(keys).batches[0]), { threads: 1 });
  assert.equal(
    topKeysOf(encoder, 2).map(({ count }) => count),
    [repeats * (keys.length - 1), repeats],
  );
});

test.run();
