import type { ArrayDescription } from './arrow.ts';
import type { Handle } from './handles.ts';
import type { NativeSplit } from './splits.ts';

/** native/formats/parquet/schema.h describes it. */
export interface ParquetNode {
  name: string;
  format: string;
  isNullable: boolean;
  children: ParquetNode[];
}

export interface ParquetFooter {
  handle: Handle<'parquetFooter'>;
  columns: ParquetNode[];
  /** The Arrow types that its writer recorded, in base64. It may be empty. */
  arrowSchema: string;
  /** Row groups with no rows are left out. */
  groupRows: Float64Array;
}

/** A column's place, then that of a child at each level below, and the Arrow type to read it as. */
export interface ParquetColumn {
  path: number[];
  type: ArrayDescription;
}

export interface ParquetRowGroup {
  projection: Handle<'parquetProjection'>;
  group: number;
  /** What it counts for in the progress. */
  storedBytes?: number;
}

/** The addon wants the bytes [begin, end) of a remote file, for one of the ranges that it reads in order. */
export interface ByteRequest {
  range: number;
  begin: number;
  end: number;
}

export interface ParquetCalls {
  /** `dataEnd` is where the footer starts in the file. */
  readParquetFooter(bytes: Uint8Array, dataEnd: number): Promise<ParquetFooter>;
  /** The kept columns come last. */
  projectParquet(footer: Handle<'parquetFooter'>, columns: ParquetColumn[], kept: number): Handle<'parquetProjection'>;
  /** Reads a row group outside any pipeline. All its columns must be kept ones. */
  openParquetCursor(split: NativeSplit & { blockRows: number }): {
    cursor: Handle<'parquetCursor'>;
    channel: Handle<'channel'>;
  };
  /** The next rows, packed. There are none where the addon has requests to be answered first. */
  readParquetCursor(cursor: Handle<'parquetCursor'>): Promise<{ rows: number; columns: Uint8Array[] }>;
  /** Waits for some. Undefined once the split has ended. */
  nextRequests(channel: Handle<'channel'>): Promise<ByteRequest[] | undefined>;
  /** Answers one request, whole. The addon keeps the bytes until it has read them. */
  supply(channel: Handle<'channel'>, range: number, bytes: Uint8Array): void;
}
