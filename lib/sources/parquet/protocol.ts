// What crosses between the pool and a worker. A worker is sent one request at a time.
import type { ExcerptPart } from './excerpt.ts';

export interface Excerpt {
  parts: ExcerptPart[];
  /** The local file that the ranges among the parts refer to. */
  localPath?: string;
}

/** parquet-wasm decodes all that one call asks for before it gives any, so it is asked for a window at a time. */
export interface DecodeSizes {
  rows: number;
  batchRows: number;
  /** A multiple of `batchRows`. */
  windowRows: number;
  /** About what a window takes once decoded. */
  windowBytes: number;
}

export interface Scan extends Excerpt, DecodeSizes {
  firstRow: number;
}

export type WorkerRequest =
  | { kind: 'schema'; excerpt: Excerpt }
  /** The cursor's next record batch. The first request for a cursor holds its `scan`. */
  | { kind: 'next'; cursor: number; scan?: Scan }
  | { kind: 'close'; cursor: number };

export interface Failure {
  message: string;
  /** Where the file could not be read. */
  system?: { errno?: number; code?: string };
}

/** `ipc` is an Arrow IPC stream, absent at a cursor's end. After a failure the worker must not be used again. */
export type WorkerReply = { ipc?: Uint8Array<ArrayBuffer> } | { failure: Failure };
