import type { Schema } from 'apache-arrow';
import type { Batch } from '../batch/types.ts';
import type { Column } from './column.ts';

/** One call at a time. The bytes may be reused once it settles. */
export type Store = (pieces: readonly Uint8Array[]) => Promise<void>;

/** Writes one file. Calls come one at a time, and their data may be freed once they settle. */
export interface FormatWriter<Item> {
  readonly escapedCells?: number;
  write(item: Item): Promise<void>;
  finish(): Promise<void>;
  /** In place of `finish`, or after it failed. It never throws, and nothing is stored after it. */
  discard?(): Promise<void>;
}

/** Each write has the columns of the schema that the writer was made with. */
export type RowWriter = FormatWriter<readonly Column[]>;

export interface KeptTable {
  schema: Schema;
  columns: readonly Column[];
}

/** A batch, with its kept and extra columns where it has any. */
export interface WholeBatch {
  batch: Batch;
  kept?: KeptTable;
}
