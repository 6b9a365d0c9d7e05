import type { RecordBatch, Table } from 'apache-arrow';
import type { ArrowData } from '../arrow/data.ts';

export interface CustomSplit {
  rows: number;
  /** Names it in errors. A saved state is refused once an id or a count of rows has changed. */
  id?: string;
}

/** Rows from anywhere, such as a warehouse table, with sharding, shuffling and resuming. */
export interface CustomSource<S extends CustomSplit = CustomSplit> {
  /** The same splits in the same order on every rank. Many small ones shuffle and shard best. */
  splits(): Iterable<S> | AsyncIterable<S> | Promise<Iterable<S>>;
  /** The split's rows, always in the same order, with at least these columns: or all, where `columns` is undefined. */
  read(
    split: S,
    columns: string[] | undefined,
  ): Iterable<ArrowData> | AsyncIterable<ArrowData> | Promise<ArrowData | Iterable<ArrowData>>;
  /** Needed only for `keep: 'all'`, and for `fit` to check labels. */
  columns?: readonly string[];
}

/** A path, folder or glob, or several; `-` for standard input; Arrow data, at once or piece by piece; or a custom source. */
export type Source =
  | string
  | readonly string[]
  | Table
  | RecordBatch
  | Iterable<Table | RecordBatch>
  | AsyncIterable<Table | RecordBatch>
  | CustomSource;
