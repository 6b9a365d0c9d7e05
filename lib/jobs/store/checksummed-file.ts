// The Arrow files of vocabularies, counts and statistics, whose SHA-256 is kept in a manifest.

import { createHash } from 'node:crypto';
import type { RecordBatch, Schema } from 'apache-arrow';
import { rethrowing } from '../../addon/errors.ts';
import { IpcWriter } from '../../arrow/ipc-writer.ts';
import { SerrateError } from '../../core/error.ts';
import type { ByteSource } from '../../sources/ipc/byte-source.ts';
import { hashingSource } from '../../sources/ipc/hashing-source.ts';
import { batchesInOwnFile } from '../../sources/ipc/own-file.ts';
import { damaged } from '../../storage/manifest.ts';
import { writePieces } from '../../storage/pieces.ts';
import type { StagedFile, StoredFile } from '../../storage/storage.ts';

/** Well under the format's limit of 64 MiB, so that saving and loading need little memory beside the keys. */
export const BATCH_BYTES = 4 << 20;

/** Returns the file's checksum. */
export async function writeBatches(
  batches: AsyncIterable<RecordBatch>,
  schema: Schema,
  file: StagedFile,
): Promise<string> {
  const hash = createHash('sha256');
  const writer = new IpcWriter('file', schema, (pieces) => {
    const writing = writePieces(file, pieces);
    for (const piece of pieces) hash.update(piece);
    return writing;
  });
  for await (const batch of batches) await writer.write(batch);
  await writer.finish();
  return hash.digest('hex');
}

async function* entriesIn<T>(source: ByteSource, path: string, convert: (batch: RecordBatch) => T): AsyncIterable<T> {
  try {
    for await (const batch of batchesInOwnFile(source, path)) yield convert(batch);
  } catch (error) {
    throw error instanceof SerrateError
      ? error
      : damaged(path, `this file holds no keys (${(error as Error).message})`);
  }
}

/**
 * Reads the file once, hashing as it parses, so `use` sees entries before the checksum is known: if this throws,
 * discard what it was given. A wrong checksum is reported ahead of whatever the damage did to the parser or to `use`.
 * The next entries are read while `use` runs, and it must keep none after it settles.
 */
export async function readBatches<T>(
  file: StoredFile,
  sha256: string,
  convert: (batch: RecordBatch) => T,
  use: (entries: T) => Promise<void>,
): Promise<void> {
  const source = hashingSource(file);
  let using: Promise<void> | undefined;
  let failure: SerrateError | undefined;
  try {
    try {
      for await (const entries of entriesIn(source, file.path, convert)) {
        await using;
        using = use(entries).then(source.bodyRecycler(), rethrowing({ file: file.path }));
        using.catch(() => {});
      }
    } finally {
      await using;
    }
  } catch (error) {
    if (error instanceof SerrateError) failure = error;
    else {
      // An abort does not wait for the rest of the file.
      await source.close();
      throw error;
    }
  }
  const found = await source.digest();
  // There is no digest where reading itself failed.
  if (found !== undefined && found !== sha256) throw damaged(file.path, 'this file does not match its checksum');
  if (failure !== undefined) throw failure;
}
