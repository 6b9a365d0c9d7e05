// The values of one expression, `y`.
import { createEncoder } from 'serrate';
import { collect, denseOf, idsOf, labelsOf } from './batch-columns.ts';

async function batchesOf(spec, source, options) {
  const encoder = await createEncoder(spec, options);
  try {
    return Array.isArray(source)
      ? [encoder.encodeSync(source, { mode: 'eval' })]
      : await collect(encoder.batches(source));
  } finally {
    await encoder.close();
  }
}

const MISSING = -12345;

/** As float32, or null. */
export async function numbersOf(y, source, options) {
  const spec = { derive: { y }, features: [{ name: 'y', kind: 'dense', fill: MISSING }] };
  return denseOf(await batchesOf(spec, source, options), 'y').map((value) => (value === MISSING ? null : value));
}

/** Exactly, as BigInt. */
export async function integersOf(y, source, options) {
  const spec = {
    derive: { y, zero: '0' },
    labels: [{ name: 'y', type: 'int64' }],
    features: [{ name: 'zero', kind: 'dense' }],
  };
  return labelsOf(await batchesOf(spec, source, options), 'y');
}

/** Each row's keys, which must be among `keys`. */
export async function keysOf(y, keys, source, options, feature = {}) {
  const ids = {
    method: 'vocabulary',
    values: Object.fromEntries(keys.map((key, id) => [key, id + 2])),
    unknown: 'error',
  };
  const spec = { derive: { y }, features: [{ name: 'y', kind: 'sparse', ids, ...feature }] };
  return idsOf(await batchesOf(spec, source, options), 'y').map((row) => row.map((id) => keys[id - 2]));
}
