// The name that a row's hash is made from, beside its number. The folds of saved encoders depend on it.
import { folderColumnsOf } from './folder-columns.ts';

const FORMAT_SUFFIXES = /(\.(csv|tsv|txt|dat|jsonl?|ndjson|parquet|parq|pq|arrows?|feather|ipc|gz|zstd?|snappy))+$/i;

/** What messages call a copy of an iterable, which has no path. */
export const ITERABLE = 'record batches';

/** The same wherever the file's folder is mounted, and in any format. Rows that are in no file have the empty name. */
export function rowNameOf(file: string | undefined): string {
  if (file === undefined || file === ITERABLE) return '';
  const folders = folderColumnsOf(file).map(([key, value]) => `${key}=${value}/`);
  return folders.join('') + file.slice(file.lastIndexOf('/') + 1).replace(FORMAT_SUFFIXES, '');
}
