import type { Batch, DeviceBatch } from 'serrate';

/** Releases every batch, and counts its rows, or its item rows where it has them. */
export async function drainRows(batches: AsyncIterable<Batch | DeviceBatch>): Promise<number> {
  let rows = 0;
  for await (const batch of batches) {
    rows += (batch.items ?? batch).rows;
    batch.release();
  }
  return rows;
}
