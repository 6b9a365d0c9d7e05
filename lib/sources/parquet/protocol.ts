// What crosses between the pool and a worker. A worker is sent one request at a time.
import type { Piece } from './excerpt.ts';

export interface Excerpt {
  pieces: Piece[];
  /** The file that the ranges among the pieces are of. */
  localPath?: string;
}

/** parquet-wasm decodes all that one call asks for before it gives any, so it is asked for a window at a time. */
export interface Pace {
  rows: number;
  batchRows: number;
  /** A multiple of `batchRows`. */
  windowRows: number;
  /** About what a window takes once decoded. */
  windowBytes: number;
}

export interface Scan extends Excerpt, Pace {
  firstRow: number;
}

export type Request =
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
export type Reply = { ipc?: Uint8Array<ArrayBuffer> } | { failure: Failure };
