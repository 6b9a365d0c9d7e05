import type { RecordBatch } from 'apache-arrow';
import type { Dialect } from './splits.ts';

/** One Arrow array. The format is the C data interface's, and `firstBit` applies to bitmaps alone. */
export type ArrayDescription = [
  format: string,
  length: number,
  firstBit: number,
  validity: Uint8Array | undefined,
  buffers: ArrayBufferView[],
  children?: ArrayDescription[],
  dictionaryId?: number,
  dictionaryParts?: ArrayDescription[],
];

export interface BatchDescription {
  /** The rows before `begin` are passed over. */
  begin?: number;
  rows: number;
  columns: ArrayDescription[];
  /** For text that was read from a file. */
  decimal?: Dialect['decimal'];
  /** The addon reads neither. The second is for when it has finished with the buffers. */
  source?: RecordBatch;
  onUsed?(): void;
}
