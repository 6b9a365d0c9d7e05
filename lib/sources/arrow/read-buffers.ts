import type { RecordBatch } from 'apache-arrow';
import { BufferPool } from '../../core/buffer-pool.ts';

/**
 * Record batches wait in the pipeline long enough to reach V8's old generation, where they would pile up between
 * collections. These are apart from the buffers of batches, as no caller ever sees them.
 */
const pool = new BufferPool(256, 64 << 20);
const loans = new WeakMap<RecordBatch, ArrayBuffer[]>();

/** Notes the buffers that `read` allocates, so that they can be used again. Nothing but the batch may keep them. */
export async function readRecyclable(
  read: (allocate: (sizeBytes: number) => ArrayBuffer) => Promise<RecordBatch>,
): Promise<RecordBatch> {
  const buffers: ArrayBuffer[] = [];
  const batch = await read((sizeBytes) => buffers[buffers.push(pool.take(sizeBytes)) - 1]);
  loans.set(batch, buffers);
  return batch;
}

/** Call it once nothing reads the batch any more. */
export function recycle(batch: RecordBatch): void {
  for (const buffer of loans.get(batch)?.splice(0) ?? []) pool.give(buffer);
}
