// The memory of decoded record batches. Left to the garbage collector, it would set off a full collection every few
// batches, and those hold up the event loop.
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { RecordBatch } from 'apache-arrow';

const buffers = new WeakMap<RecordBatch, ArrayBuffer[]>();
let closedPort: MessagePort | undefined;

/** Notes the buffers that only this batch uses. */
export function withBuffers(batch: RecordBatch, own: ArrayBuffer[]): RecordBatch {
  buffers.set(batch, own);
  return batch;
}

export function buffersOf(batch: RecordBatch): ArrayBuffer[] {
  return buffers.get(batch) ?? [];
}

/** Empties a batch that nothing reads any more. A buffer is freed at once when it is posted to a closed port. */
export function free(batch: RecordBatch): void {
  if (closedPort === undefined) {
    closedPort = new MessageChannel().port1;
    closedPort.close();
  }
  closedPort.postMessage(undefined, buffersOf(batch).splice(0));
}
