// A key is held as a string with one character for each of its bytes, so that `<` orders keys by bytes.
import { isMissing, stepsOf, weigh } from './cells.ts';

export function toKey(value, keyType = 'auto') {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('latin1');
  if (typeof value !== 'string') return BigInt(value).toString();
  if (keyType === 'integer') return BigInt(value.replace(/\.0*$/, '')).toString();
  const whole = keyType === 'auto' && /^(-?(?:0|[1-9]\d*))\.0+$/.exec(value);
  return whole ? BigInt(whole[1]).toString() : Buffer.from(value).toString('latin1');
}

function crossKeys(row, { columns, ...feature }) {
  const parts = columns.map((column) => keyStepsOf(row, { ...feature, column })[0].map(({ value }) => value));
  const combine = (starts, keys) => starts.flatMap((start) => keys.map((key) => `${start}${key.length}:${key}`));
  return parts.reduce(combine, ['']).map((value) => ({ value, weight: 1 }));
}

/** Steps of `{ value, weight }`, where each value is a key. */
export function keyStepsOf(row, feature) {
  if (feature.columns) return [crossKeys(row, feature)];
  const keyType = feature.ids?.method === 'identity' ? 'integer' : feature.keyType;
  return stepsOf(row, feature, isMissing).map((step) =>
    step
      .map((value) => weigh(value, feature))
      .map((entry) => (isMissing(entry.id) ? { id: feature.fill, weight: 1 } : entry))
      .filter(({ id }) => id !== undefined)
      .map(({ id, weight }) => ({ value: toKey(id, keyType), weight })),
  );
}
