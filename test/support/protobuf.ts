// Reads protobuf messages whose fields are all length-delimited, as those of both exports are.
import * as assert from 'uvu/assert';

const LENGTH_DELIMITED = 2n;

/** The varint at `at` as an unsigned bigint, and the position after it. */
function varintAt(bytes, at) {
  let value = 0n;
  for (let end = at; ; end++) {
    value |= BigInt(bytes.readUInt8(end) & 0x7f) << BigInt(7 * (end - at));
    if (bytes[end] < 0x80) return [value, end + 1];
  }
}

/** `[number, bytes]` for each field, in the order written. */
export function fieldsOf(bytes) {
  const fields = [];
  for (let at = 0; at < bytes.length; ) {
    const [tag, lengthStart] = varintAt(bytes, at);
    const [length, start] = varintAt(bytes, lengthStart);
    at = start + Number(length);
    assert.is(tag & 7n, LENGTH_DELIMITED);
    assert.ok(at <= bytes.length, 'a field ends inside its message');
    fields.push([Number(tag >> 3n), bytes.subarray(start, at)]);
  }
  return fields;
}

/** Number → bytes, for a message that repeats no field and has none but `allowed`. */
export function messageOf(bytes, allowed) {
  const message = {};
  for (const [number, field] of fieldsOf(bytes)) {
    assert.ok(allowed.includes(number) && !message[number], `field ${number} is unknown or repeated`);
    message[number] = field;
  }
  return message;
}

/** Packed int64 values: numbers where that is exact, otherwise bigints. */
export function integersOf(bytes = Buffer.alloc(0)) {
  const values = [];
  for (let at = 0; at < bytes.length; ) {
    const [unsigned, end] = varintAt(bytes, at);
    const value = BigInt.asIntN(64, unsigned);
    values.push(Number.isSafeInteger(Number(value)) ? Number(value) : value);
    at = end;
  }
  return values;
}

export function floatsOf(bytes = Buffer.alloc(0)) {
  return [...new Float32Array(Uint8Array.from(bytes).buffer)];
}
