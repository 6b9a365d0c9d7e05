import type { Batch } from '../batch/types.ts';

/** A slice of an array at a time, as one string cannot hold a large batch. */
const NUMBERS_AT_ONCE = 1 << 16;

function* piecesOf(value: unknown): Generator<string> {
  if (value instanceof Float32Array || value instanceof Int32Array || value instanceof BigInt64Array) {
    const quote = value instanceof BigInt64Array && value.length > 0 ? '"' : '';
    const comma = `${quote},${quote}`;
    yield `[${quote}`;
    for (let at = 0; at < value.length; at += NUMBERS_AT_ONCE) {
      yield (at > 0 ? comma : '') + value.subarray(at, at + NUMBERS_AT_ONCE).join(comma);
    }
    yield `${quote}]`;
  } else if (typeof value === 'object' && value !== null && !Array.isArray(value)) {
    yield '{';
    for (const [at, [key, field]] of Object.entries(value).entries()) {
      yield `${at > 0 ? ',' : ''}${JSON.stringify(key)}:`;
      yield* piecesOf(field);
    }
    yield '}';
  } else {
    yield JSON.stringify(value);
  }
}

/** One line with the fields of the batch. An int64 is a string, which no JSON reader rounds. */
export function toJsonLine(batch: Batch): Buffer {
  return Buffer.concat([...piecesOf(batch), '\n'].map((piece) => Buffer.from(piece)));
}
