import type { Batch, DeviceBatch } from 'serrate';
import { ColumnHashes, type Digest } from '../harness/digest.ts';

/** All of the standard Criteo input. A sampler's whole output would take longer to hash than the case has. */
const MOST_BATCHES = 64;

/** Every array under `value`, by its path. A host batch may work out `lengths` and `offsets` only when asked. */
function arraysIn(value: unknown, path: string): [string, NodeJS.ArrayBufferView][] {
  if (ArrayBuffer.isView(value)) return [[path, value as NodeJS.ArrayBufferView]];
  if (typeof value !== 'object' || value === null) return [];
  const names = Object.getOwnPropertyNames(value);
  return names.flatMap((name) => arraysIn(Reflect.get(value, name), `${path}.${name}`));
}

/** Hashes the bytes of every array of the first batches. Those on a device are copied back for it. */
export async function exactDigest(batches: AsyncIterable<Batch | DeviceBatch>): Promise<Digest> {
  const hashes = new ColumnHashes();
  let count = 0;
  for await (const batch of batches) {
    const onHost = 'toHost' in batch ? batch.toHost() : batch;
    for (const [path, array] of arraysIn(onHost, 'batch')) hashes.add(path, array);
    for (const each of new Set([onHost, batch])) each.release();
    if (++count === MOST_BATCHES) break;
  }
  return { exact: hashes.checksums(), close: {} };
}
