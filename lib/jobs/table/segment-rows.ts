import { type RecordBatch, RecordBatchReader } from 'apache-arrow';
import type { Place } from '../../core/error.ts';
import type { RawTable, Segment } from '../../plan/raw-table.ts';

/** They are views of the segment's bytes. */
export function recordBatchesOf({ bytes, batches }: Segment): RecordBatch[] {
  return batches ?? RecordBatchReader.from(bytes).readAll();
}

export function rowCountOf({ segments }: RawTable): number {
  return segments.reduce((total, { rows }) => total + rows, 0);
}

/** Where a row came from, given its place among the rows of all segments. */
export function placeOf({ segments }: RawTable, row: number): Place {
  let left = row;
  for (const { file, firstRow, rows, lines } of segments) {
    if (left < rows) return { file, row: firstRow + left, line: lines?.lineOf(firstRow + left) };
    left -= rows;
  }
  return { row };
}
