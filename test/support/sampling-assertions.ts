import { setImmediate as warningsDelivered } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { assertBatch } from './batch-assertions.ts';

const SAMPLER_ARRAYS = [
  'itemProbabilities',
  'hardNegativeIndices',
  'accidentalHits',
  'targetsPerRow',
  'relations',
  'negativeEdges',
];

const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);
const unlabelled = (features) => ({ ...features, labels: {}, sampleWeights: {} });

/** All the ids of one sparse feature, without the bounds of its rows. */
export function valuesOf({ sparse: { keys, offsetPerKey, values } }, name) {
  const position = keys.indexOf(name);
  assert.ok(position >= 0, `${name} is not among ${keys}`);
  return Array.from(values.subarray(offsetPerKey[position], offsetPerKey[position + 1])).map(Number);
}

/** As `assertBatch`, but for the features alone. */
export function assertFeatures(actual, expected, what) {
  assertBatch(unlabelled(actual), unlabelled(expected), what);
}

/** As `assertBatch`, with everything that sampling adds. */
export function assertSampled(actual, expected, what = 'batch') {
  assert.equal(Object.keys(actual), Object.keys(expected), `fields of ${what}`);
  assertBatch(actual, expected, what);
  if (expected.items) assertFeatures(actual.items, expected.items, `${what}.items`);
  for (const field of SAMPLER_ARRAYS.filter((name) => expected[name])) {
    assert.ok(bytesOf(actual[field]).equals(bytesOf(expected[field])), `${what}.${field} differs`);
  }
}

export function assertAllSampled(actual, expected, what = 'batches') {
  assert.is(actual.length, expected.length, `number of ${what}`);
  for (const [index, batch] of expected.entries()) assertSampled(actual[index], batch, `${what}[${index}]`);
}

/** `itemProbabilities` holds these shares, to float32's precision. */
export function assertProbabilities({ itemProbabilities }, shares) {
  assert.is(itemProbabilities.length, shares.length, 'the count of probabilities');
  for (const [row, share] of shares.entries()) {
    const found = itemProbabilities[row];
    assert.ok(Math.abs(found - share) <= share * 1e-6, `row ${row} has probability ${found}, not ${share}`);
  }
}

/** The messages of the warnings that `action` causes. They are not printed. */
export async function warningsOf(action) {
  await warningsDelivered();
  const messages = [];
  const listeners = process.listeners('warning');
  process.removeAllListeners('warning').on('warning', ({ message }) => messages.push(message));
  try {
    await action();
    await warningsDelivered();
  } finally {
    process.removeAllListeners('warning');
    for (const listener of listeners) process.on('warning', listener);
  }
  return messages;
}
