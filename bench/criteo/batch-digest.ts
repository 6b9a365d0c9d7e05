import type { Batch } from 'serrate';
import { ColumnHashes, type Digest } from '../harness/digest.ts';

/** A dense value is weighted by its row number modulo this prime, so that rows out of order change the sum. */
const WEIGHT_PERIOD = 1021;

/** The parts of a batch that are compared, which a peer in Node must make too. */
export interface ComparedBatch extends Pick<Batch, 'rows' | 'labels' | 'sequences'>, Partial<Pick<Batch, 'release'>> {
  dense: Pick<Batch['dense'], 'keys' | 'values'>;
  sparse: Pick<Batch['sparse'], 'keys' | 'values' | 'offsetPerKey'>;
}

/** Hashes each column of ids, steps or labels as int32, and sums each dense one. The Python peers do the same. */
export async function digestBatches(batches: AsyncIterable<ComparedBatch> | Iterable<ComparedBatch>): Promise<Digest> {
  const hashes = new ColumnHashes();
  const close: Digest['close'] = {};
  let firstRow = 0;
  for await (const batch of batches) {
    const { rows, labels, sparse, sequences, dense } = batch;
    for (const [name, { steps }] of Object.entries(sequences)) hashes.add(`${name} steps`, steps);
    for (const [name, values] of Object.entries(labels)) hashes.add(name, values);
    for (const [index, name] of sparse.keys.entries()) {
      hashes.add(name, sparse.values.subarray(sparse.offsetPerKey[index], sparse.offsetPerKey[index + 1]));
    }
    const { keys, values } = dense;
    for (const [index, name] of keys.entries()) {
      let sum = close[name] ?? 0;
      for (let row = 0; row < rows; row++)
        sum += values[row * keys.length + index] * (((firstRow + row) % WEIGHT_PERIOD) + 1);
      close[name] = sum;
    }
    firstRow += rows;
    batch.release?.();
  }
  return { exact: hashes.checksums(), close };
}
