import type { Batch, DeviceBatch } from 'serrate';

export interface Draining {
  /** Whether each batch is handed back at once, as by default, or left to the garbage collector. */
  release?: boolean;
  /** Called after each batch. */
  onBatch?(): void;
}

/** Takes every batch, and counts its rows, or its item rows where it has them. */
export async function drainRows(
  batches: AsyncIterable<Batch | DeviceBatch>,
  { release = true, onBatch }: Draining = {},
): Promise<number> {
  let rows = 0;
  for await (const batch of batches) {
    rows += (batch.items ?? batch).rows;
    if (release) batch.release();
    onBatch?.();
  }
  return rows;
}
