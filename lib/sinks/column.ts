import type { Data, DataType, RecordBatch, Schema } from 'apache-arrow';
import { checkAttached } from '../arrow/attached.ts';
import { recordBatchOf } from '../arrow/record-batch-of.ts';

/** It holds no dictionaries, views or fixed-size lists, at any depth. */
export interface Column {
  name: string;
  type: DataType;
  chunks: readonly Data[];
  /** For a dense feature, whose values lie among the others': `run` of them at every `stride`. */
  interleaving?: { run: number; stride: number };
}

/** Rows that lie within one chunk of each column. */
export interface RowSlice {
  rows: number;
  /** For each column: that chunk, and the slice's first row in it. */
  places: [chunk: Data, first: number][];
}

/** A record batch is what a reader holds at once, and shuffles by. */
const MOST_RECORD_BATCH_ROWS = 1 << 14;

export function rowsOf({ chunks }: Column): number {
  return chunks.reduce((rows, { length }) => rows + length, 0);
}

/** Cuts equally long columns wherever any of them starts a chunk. Gives nothing for no rows. */
export function* rowSlicesOf(columns: readonly Column[], mostRows = Infinity): Generator<RowSlice> {
  const cursors = columns.map(({ chunks }) => ({ chunks, at: 0, first: 0 }));
  for (let left = columns.length === 0 ? 0 : rowsOf(columns[0]); left > 0; ) {
    let rows = mostRows;
    for (const cursor of cursors) {
      for (; cursor.first === cursor.chunks[cursor.at].length; cursor.first = 0) cursor.at++;
      rows = Math.min(rows, cursor.chunks[cursor.at].length - cursor.first);
    }
    yield { rows, places: cursors.map(({ chunks, at, first }) => [chunks[at], first]) };
    for (const cursor of cursors) cursor.first += rows;
    left -= rows;
  }
}

export function* recordBatchesOf(schema: Schema, columns: readonly Column[]): Generator<RecordBatch> {
  for (const { rows, places } of rowSlicesOf(columns, MOST_RECORD_BATCH_ROWS)) {
    const children = places.map(([chunk, first], at) => {
      checkAttached(chunk, { column: columns[at].name });
      return rows === chunk.length ? chunk : chunk.slice(first, rows);
    });
    yield recordBatchOf(schema, children, rows);
  }
}
