// A strict reader of TFRecord files, which shares nothing with the product.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as assert from 'uvu/assert';
import { fieldsOf, floatsOf, integersOf, messageOf } from './protobuf.ts';

const [FLOAT_LIST, INT64_LIST] = [2, 3];

export function crc32c(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (-(crc & 1) & 0x82f63b78);
  }
  return ~crc >>> 0;
}

function checked(bytes, start, size) {
  const part = bytes.subarray(start, start + size);
  const crc = crc32c(part);
  assert.is(
    bytes.readUInt32LE(start + size),
    (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0,
    `CRC of ${size} bytes`,
  );
  return part;
}

function exampleOf(payload) {
  const features = fieldsOf(messageOf(payload, [1])[1]).map(([, entry]) => {
    const { 1: name, 2: feature } = messageOf(entry, [1, 2]);
    const { [FLOAT_LIST]: floats, [INT64_LIST]: integers } = messageOf(feature, [FLOAT_LIST, INT64_LIST]);
    const packed = messageOf(floats ?? integers, [1])[1];
    return [name.toString(), floats ? { float32: floatsOf(packed) } : { int64: integersOf(packed) }];
  });
  assert.is(new Map(features).size, features.length, 'a name is repeated');
  return Object.fromEntries(features);
}

/** Each record of a file as name → `{ int64 }` or `{ float32 }`. */
export function readExamples(path) {
  const bytes = path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path);
  const examples = [];
  for (let at = 0; at < bytes.length; ) {
    const size = Number(checked(bytes, at, 8).readBigUInt64LE());
    examples.push(exampleOf(checked(bytes, at + 12, size)));
    at += size + 16;
  }
  return examples;
}

/** For each file, the values of one feature in each of its records. */
export function valuesByRecord(files, name) {
  return files.map((file) => readExamples(file).map((example) => Object.values(example[name])[0]));
}

/** All values of one feature in a split, with the remainder last. */
export function valuesOf({ files, remainderFiles }, name) {
  return valuesByRecord([...files, ...remainderFiles], name).flat(2);
}
