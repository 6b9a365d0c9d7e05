import type { RecordBatch, Schema } from 'apache-arrow';
import type { Batch } from '../batch/types.ts';

/** One call at a time. The bytes may be reused once it settles. */
export type Store = (bytes: Uint8Array) => Promise<void>;

/** Writes one file. Calls come one at a time, and their data may be freed once they settle. */
export interface FormatWriter<Item> {
  readonly escapedCells?: number;
  write(item: Item): Promise<void>;
  finish(): Promise<void>;
  /** In place of `finish`, or after it failed. It never throws. */
  discard?(): Promise<void>;
}

/** Every record batch has the schema that the writer was made with. */
export type RowWriter = FormatWriter<RecordBatch>;

export interface KeptTable {
  schema: Schema;
  batches: RecordBatch[];
}

/** A batch, with its kept and extra columns where it has any. */
export interface WholeBatch {
  batch: Batch;
  kept?: KeptTable;
}
