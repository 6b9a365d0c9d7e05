import { type RecordBatch, RecordBatchReader } from 'apache-arrow';
import type { RawTable, Segment } from './raw-table.ts';

/** They are views of the segment's bytes. */
export function recordBatchesOf({ bytes }: Segment): RecordBatch[] {
  return RecordBatchReader.from(bytes).readAll();
}

export function rowCountOf({ segments }: RawTable): number {
  return segments.reduce((total, { rows }) => total + rows, 0);
}

/** Where a row came from, given its place among the rows of all segments. */
export function placeOf({ segments }: RawTable, row: number): { file?: string; row: number } {
  let left = row;
  for (const { file, firstRow, rows } of segments) {
    if (left < rows) return { file, row: firstRow + left };
    left -= rows;
  }
  return { row };
}
