// A strict reader of SageMaker's RecordIO-protobuf, which shares nothing with the product.
import { readFileSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { floatsOf, integersOf, messageOf } from './protobuf.ts';

const MAGIC = 0xced7230a;
const FLOAT32_TENSOR = 2;

function tensorOf(entry, fields) {
  const { 1: name, 2: value } = messageOf(entry, [1, 2]);
  assert.is(name.toString(), 'values');
  return messageOf(messageOf(value, [FLOAT32_TENSOR])[FLOAT32_TENSOR], fields);
}

function recordOf(payload) {
  const { 1: features, 2: label } = messageOf(payload, [1, 2]);
  const { 1: values, 2: keys, 3: shape } = tensorOf(features, [1, 2, 3]);
  const vector = { keys: integersOf(keys), values: floatsOf(values), shape: integersOf(shape) };
  return label ? { ...vector, label: floatsOf(tensorOf(label, [1])[1]) } : vector;
}

/** Each record as `{ keys, values, shape }`, and `label` where it has one. */
export function parseRecords(bytes) {
  const records = [];
  for (let at = 0; at < bytes.length; ) {
    assert.is(bytes.readUInt32LE(at), MAGIC);
    const end = at + 8 + bytes.readUInt32LE(at + 4);
    records.push(recordOf(bytes.subarray(at + 8, end)));
    for (at = end; at % 4 !== 0; at++) assert.is(bytes[at], 0, 'padding');
  }
  return records;
}

export function readRecords({ files }) {
  return files.flatMap((file) => parseRecords(readFileSync(file)));
}
