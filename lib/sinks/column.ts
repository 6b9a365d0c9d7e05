import type { RecordBatch, Schema, Vector } from 'apache-arrow';
import { checkAttached } from '../arrow/attached.ts';
import { recordBatchOf } from '../arrow/record-batch-of.ts';

/** It holds no dictionaries, views or fixed-size lists, at any depth. */
export interface Column {
  name: string;
  vector: Vector;
}

/** Bounds the text or bytes that a format makes at once, however large a table is. */
const MOST_ROWS_AT_ONCE = 1 << 14;

/** Cuts equally long columns wherever any of them starts a chunk. Gives nothing for no rows. */
export function* recordBatchesOf(schema: Schema, columns: readonly Column[]): Generator<RecordBatch> {
  const ends = new Set<number>();
  for (const { vector } of columns) {
    let end = 0;
    for (const { length } of vector.data) {
      end += length;
      ends.add(end);
    }
  }
  let begin = 0;
  for (const end of [...ends].sort((a, b) => a - b)) {
    while (begin < end) {
      const length = Math.min(end - begin, MOST_ROWS_AT_ONCE);
      const children = columns.map(({ vector }) => vector.slice(begin, begin + length).data[0]);
      for (const [at, data] of children.entries()) checkAttached(data, { column: columns[at].name });
      yield recordBatchOf(schema, children, length);
      begin += length;
    }
  }
}
