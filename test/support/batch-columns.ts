// Reads one feature back out of a batch or an array of batches, whether typed arrays or parsed JSON.
import * as assert from 'uvu/assert';

function positionOf(keys, name) {
  assert.ok(keys.includes(name), `${name} is not among ${keys}`);
  return keys.indexOf(name);
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** An array of ids for each row. */
export function idsOf(batches, name) {
  return [batches].flat().flatMap(({ sparse: { keys, stride, offsets, values } }) => {
    const first = positionOf(keys, name) * stride;
    return Array.from({ length: stride }, (_, row) => [
      ...values.slice(offsets[first + row], offsets[first + row + 1]),
    ]);
  });
}

/** A number for each row, where all dense features are one wide. */
export function denseOf(batches, name) {
  return [batches].flat().flatMap(({ rows, dense: { keys, values } }) => {
    const position = positionOf(keys, name);
    return Array.from({ length: rows }, (_, row) => values[row * keys.length + position]);
  });
}

export function labelsOf(batches, name) {
  return [batches].flat().flatMap(({ labels }) => [...labels[name]]);
}
