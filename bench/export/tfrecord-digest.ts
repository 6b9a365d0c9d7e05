import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import { ColumnHashes, type Digest } from '../harness/digest.ts';

const LENGTH_BYTES = 8;
const CHECK_BYTES = 4;

function* recordsOf(file: Buffer): Generator<Buffer> {
  for (let at = 0; at < file.length; ) {
    const start = at + LENGTH_BYTES + CHECK_BYTES;
    const end = start + Number(file.readBigUInt64LE(at));
    yield file.subarray(start, end);
    at = end + CHECK_BYTES;
  }
}

/** Down to its lists of values, each field of an Example is a tag of one byte, a varint length and the content. */
function* fieldsOf(message: Buffer): Generator<Buffer> {
  for (let at = 0; at < message.length; ) {
    let length = 0;
    let shift = 0;
    do {
      length |= (message[++at] & 0x7f) << shift;
      shift += 7;
    } while (message[at] & 0x80);
    yield message.subarray(++at, at + length);
    at += length;
  }
}

/** Lists the parts, and hashes each feature over their records in order. */
export async function digestTfRecords(out: string): Promise<Digest> {
  const parts = (await glob('**/part-r-*', { cwd: out })).sort();
  const hashes = new ColumnHashes();
  for (const part of parts) {
    for (const example of recordsOf(await readFile(join(out, part)))) {
      const [features] = fieldsOf(example);
      for (const entry of fieldsOf(features)) {
        const [name, feature] = fieldsOf(entry);
        hashes.add(String(name), feature);
      }
    }
  }
  return { exact: { ...hashes.checksums(), 'the names of the parts': parts.join() }, close: {} };
}
