// Arrays are compared here, not by uvu, whose diff of two long arrays takes minutes.
import * as assert from 'uvu/assert';

const scratchFloat = new Float32Array(1);
const scratchBits = new Int32Array(scratchFloat.buffer);

/** A float32's position among all float32 values, so that neighbours differ by 1. */
function rankOf(value) {
  scratchFloat[0] = Math.abs(value);
  return Math.sign(value) * scratchBits[0];
}

const withinOneUlp = (a, b) => Math.abs(rankOf(a) - rankOf(b)) <= 1;

function assertArray(actual, expected, what, agree = Object.is) {
  if (expected === undefined) return assert.ok(actual === undefined, `${what} should be absent`);
  assert.is(actual?.constructor.name, expected.constructor.name, `type of ${what}`);
  assert.is(actual.length, expected.length, `length of ${what}`);
  const index = expected.findIndex((value, at) => !agree(actual[at], value, at));
  if (index >= 0) assert.unreachable(`${what}[${index}] is ${actual[index]}, not ${expected[index]}`);
}

/** Every field has the same type and bytes, except for the dense keys that a reference batch lists `withinOneUlp`. */
export function assertBatch(actual, expected, what = 'batch') {
  assert.is(actual.rows, expected.rows, `${what}.rows`);

  assertArray(actual.dense.keys, expected.dense.keys, `${what}.dense.keys`);
  assertArray(actual.dense.lengthPerKey, expected.dense.lengthPerKey, `${what}.dense.lengthPerKey`);
  const inexact = expected.dense.keys.flatMap((key, index) =>
    Array(expected.dense.lengthPerKey[index]).fill(expected.withinOneUlp?.includes(key)),
  );
  assertArray(actual.dense.values, expected.dense.values, `${what}.dense.values`, (a, b, at) =>
    inexact[at % inexact.length] ? withinOneUlp(a, b) : Object.is(a, b),
  );

  assert.is(actual.sparse.stride, expected.sparse.stride, `${what}.sparse.stride`);
  for (const field of ['keys', 'lengths', 'values', 'weights', 'offsets', 'lengthPerKey', 'offsetPerKey']) {
    assertArray(actual.sparse[field], expected.sparse[field], `${what}.sparse.${field}`);
  }

  assert.equal(Object.keys(actual.sequences), Object.keys(expected.sequences), `${what}.sequences`);
  for (const [name, sequence] of Object.entries(expected.sequences)) {
    const [found, where] = [actual.sequences[name], `${what}.sequences.${name}`];
    assert.equal([found.kind, found.width], [sequence.kind, sequence.width], `kind and width of ${where}`);
    for (const field of ['steps', 'stepLengths']) assertArray(found[field], sequence[field], `${where}.${field}`);
    const agree = expected.withinOneUlp?.includes(name) ? withinOneUlp : Object.is;
    assertArray(found.values, sequence.values, `${where}.values`, agree);
  }

  for (const group of ['labels', 'sampleWeights']) {
    assert.equal(Object.keys(actual[group]), Object.keys(expected[group]), `${what}.${group}`);
    for (const [name, values] of Object.entries(expected[group])) {
      assertArray(actual[group][name], values, `${what}.${group}.${name}`);
    }
  }
}

export function assertBatches(actual, expected, what = 'batches') {
  assert.is(actual.length, expected.length, `number of ${what}`);
  for (const [index, batch] of expected.entries()) assertBatch(actual[index], batch, `${what}[${index}]`);
}

export function assertTableSizes(encoder, expected) {
  assert.equal(Object.entries(encoder.tableSizes), Object.entries(expected.tableSizes));
}
