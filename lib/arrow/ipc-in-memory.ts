import type { RecordBatch, Schema } from 'apache-arrow';
import { IpcWriter } from './ipc-writer.ts';

/** A whole Arrow IPC stream, in memory. */
export async function ipcBytes(schema: Schema, batches: readonly RecordBatch[]): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  const writer = new IpcWriter('stream', schema, async (piece) => void pieces.push(piece));
  for (const batch of batches) await writer.write(batch);
  await writer.finish();
  return Buffer.concat(pieces);
}
