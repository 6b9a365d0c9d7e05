import type { FileStamp } from '../addon/splits.ts';
import { SerrateError } from '../core/error.ts';
import { localStorage } from './local.ts';
import { isTablePath } from './maxcompute/path.ts';

/** A file as it was when it was found. */
export interface StoredFile {
  /** As messages show it. */
  readonly path: string;
  /** Undefined for a pipe, which can be streamed once and from its start. */
  readonly sizeBytes: number | undefined;
  /** Changes when the contents do: a time or an ETag. */
  readonly version: string;
  /** Set for a regular file on a disk, which the addon can read directly. */
  readonly stamp?: FileStamp;
  /** The bytes [begin, end), in chunks that the caller may keep. It fails rather than give fewer. */
  stream(begin?: number, end?: number): AsyncIterable<Uint8Array>;
  /** Fills `bytes` from that place on, where that can be done with no copy. */
  readInto?(bytes: Uint8Array, begin: number): Promise<void>;
}

/** Nothing appears under the final name until `commit`. After `abort`, which never throws, nothing is left. */
export interface Staged {
  commit(): Promise<void>;
  abort(): Promise<void>;
}

export interface StagedFile extends Staged {
  /** One call at a time. The bytes may be reused once it settles. */
  write(bytes: Uint8Array): Promise<void>;
  /** The same for several pieces in one call, where the store has one. Use it through `writePieces`. */
  gather?(pieces: readonly Uint8Array[]): Promise<void>;
}

export interface StagedFolder extends Staged {
  /** The name may hold slashes. */
  createFile(name: string): Promise<StagedFile>;
  /** The name that a file gets, where the store may give it another, to keep it apart from the one that it replaces. */
  readonly storedName?: (name: string) => string;
}

export interface FolderOptions {
  overwrite: boolean;
  /** Whether a file's path within it is one that this kind of folder holds. A folder with any other is never replaced. */
  owns(name: string): boolean;
}

/** Every failure is a SerrateError that names the path. */
export interface Storage {
  /** The files of a path, folder or glob, without hidden ones. Finding none is an error. */
  list(pattern: string): Promise<StoredFile[]>;
  /** Undefined where there is no such file. */
  find(path: string): Promise<StoredFile | undefined>;
  join(folder: string, name: string): string;
  createFile(path: string, options: { overwrite: boolean }): Promise<StagedFile>;
  createFolder(path: string, options: FolderOptions): Promise<StagedFolder>;
}

/** Whether `list` failed only because it found no files. */
export function foundNoFiles(error: unknown): boolean {
  return error instanceof SerrateError && error.code === 'IO' && error.cause === undefined;
}

export async function storageOf(path: string): Promise<Storage> {
  if (typeof path !== 'string' || path === '')
    throw new SerrateError('BAD_OPTION', 'a path must be text, and not empty.');
  const scheme = /^([a-z][a-z\d+.-]*):\/\//i.exec(path)?.[1];
  if (scheme === undefined) return localStorage;
  if (scheme.toLowerCase() === 's3') return (await import('./s3/storage.ts')).s3Storage;
  const message = isTablePath(path)
    ? 'a MaxCompute table holds rows, and this needs a file or a folder. Use a local path or s3://.'
    : `Serrate cannot open ${scheme}:// paths. Use a local path, s3:// or odps://, ` +
      'or read other stores through a custom source: {splits(), read(split, columns)}.';
  throw new SerrateError('BAD_OPTION', message, { file: path });
}
