import fc from 'fast-check';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { denseOf } from '../support/batch-columns.ts';
import { seededRandom } from '../support/click-log.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { denseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

async function assertWithinOneUlp(offset, type, values, options) {
  const spec = denseSpec({ normalize: { method: 'log', offset } });
  const encoder = await createEncoder(spec, options);
  const expected = fitReference(spec).encode(values.map((x) => ({ x })));
  assertBatch(await encoder.encode(columnOf(type, values)), expected);
}

/** Twenty values in each power of two from 2^low up to 2^high. */
function spread(low, high) {
  const random = seededRandom(1);
  return Array.from({ length: (high - low) * 20 }, (_, index) => 2 ** (low + Math.floor(index / 20)) * (1 + random()));
}

testEveryVariant('the logarithm of each count up to 70,000 is within 1 ulp', async (options) => {
  const counts = Array.from({ length: 70_003 }, (_, index) => index - 2);
  await assertWithinOneUlp(3, 'int32', counts, options);
});

testEveryVariant('the logarithm is within 1 ulp over the whole float64 range', (options) =>
  assertWithinOneUlp(0, 'float64', spread(-1074, 1023), options),
);

testEveryVariant('the logarithm is within 1 ulp on both sides of 1', (options) => {
  const nearOne = spread(-53, -1).flatMap((gap) => [1 + gap, 1 - gap]);
  return assertWithinOneUlp(0, 'float64', nearOne, options);
});

testEveryVariant('a tiny value is not lost to the offset of 1', (options) => {
  const tiny = spread(-160, -1).flatMap((value) => [value, -value]);
  return assertWithinOneUlp(1, 'float64', tiny, options);
});

testEveryVariant('the offset defaults to 1, and the logarithm of 1 is exactly 0', async (options) => {
  const encoder = await createEncoder(denseSpec({ normalize: { method: 'log' } }), options);
  assert.equal(denseOf(await encoder.encode(columnOf('int32', [0])), 'x'), [0]);
});

testEveryVariant('the logarithm is within 1 ulp for any offset', (options) => {
  const offsets = fc.double({ min: 1e-3, max: 1e6, noNaN: true });
  const values = fc.array(fc.double({ min: 0, max: 1e12, noNaN: true }), { minLength: 1, maxLength: 99, size: 'max' });
  return checkProperty(40, fc.tuple(offsets, values), ([offset, xs]) =>
    assertWithinOneUlp(offset, 'float64', xs, options),
  );
});

test.run();
