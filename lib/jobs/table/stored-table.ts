import { createHash } from 'node:crypto';
import type { RecordBatch } from 'apache-arrow';
import { z } from 'zod';
import { addon } from '../../addon/addon.ts';
import type { BatchDescription } from '../../addon/arrow.ts';
import type { Dialect } from '../../addon/splits.ts';
import { IpcWriter } from '../../arrow/ipc-writer.ts';
import { SerrateError } from '../../core/error.ts';
import type { RawTable } from '../../plan/tables.ts';
import { openIterable } from '../../sources/arrow/iterable.ts';
import { flowingSource } from '../../sources/ipc/byte-source.ts';
import { batchesInOwnFile } from '../../sources/ipc/own-file.ts';
import type { Part } from '../../sources/part.ts';
import { completing } from '../../storage/contents.ts';
import { damaged, findInFolder } from '../../storage/manifest.ts';
import type { StagedFolder, Storage } from '../../storage/storage.ts';
import { exportBatch } from './export-rows.ts';
import { appendSplits, newTable } from './table.ts';

export const TABLE_FILE = /^table-\d+\.arrow$/;
/** A file ends with the record batch that passes this. */
const FILE_BYTES = 1 << 30;
/** Hashed and written at a time, so that the event loop goes on. */
const WRITE_BYTES = 16 << 20;

export const storedTableSchema = z.object({
  files: z.array(
    z.object({
      file: z.string().regex(TABLE_FILE),
      rows: z.int().min(0),
      origin: z.string().optional(),
      firstRow: z.int().min(0),
      decimal: z.enum(['pointAssumed', 'either', '.', ',']).optional(),
      sha256: z.string(),
    }),
  ),
  weightColumn: z.string().optional(),
});

export type StoredTable = z.output<typeof storedTableSchema>;
type TableFiles = StoredTable['files'];

export interface Folder {
  storage: Storage;
  path: string;
}

/** The numbers of a sampler's table were all accepted when it was read, and a joined table's only as rows need them. */
type NumberCheck = 'whole' | 'onUse';

/** With no decimal mark settled, a table whose numbers were all accepted may use either, number by number. */
function storedMark(decimal: Dialect['decimal'] | undefined, checked: NumberCheck): Dialect['decimal'] {
  return decimal === '.' || decimal === ',' ? decimal : checked === 'whole' ? 'either' : 'pointAssumed';
}

/** Writes record batches from the front of `cuts` until the file is full, and removes them. Gives its checksum. */
async function writeFile(
  table: RawTable,
  cuts: number[],
  write: (bytes: Uint8Array) => Promise<void>,
): Promise<string> {
  const hash = createHash('sha256');
  let sizeBytes = 0;
  const store = async (pieces: readonly Uint8Array[]): Promise<void> => {
    for (const bytes of pieces) {
      sizeBytes += bytes.length;
      for (let at = 0; at < bytes.length; at += WRITE_BYTES) {
        hash.update(bytes.subarray(at, at + WRITE_BYTES));
        await write(bytes.subarray(at, at + WRITE_BYTES));
      }
    }
  };
  let writer: IpcWriter | undefined;
  for (; cuts.length > 1 && sizeBytes < FILE_BYTES; cuts.shift()) {
    const batch = await exportBatch(table, { begin: cuts[0], end: cuts[1] });
    writer ??= new IpcWriter('file', batch.schema, store);
    await writer.write(batch);
  }
  await writer?.finish();
  return hash.digest('hex');
}

/** At least one file for each segment. Of the path that its rows came from, only the last name is stored. */
export async function writeTable(
  table: RawTable,
  folder: StagedFolder,
  nextName: () => string,
  checked: NumberCheck = 'whole',
): Promise<StoredTable> {
  const files: TableFiles = [];
  for (const { origin, decimal, cuts } of addon().listSegments(table.handle)) {
    for (let firstRow = origin.row; cuts.length > 1; ) {
      const [file, begin] = [nextName(), cuts[0]];
      const sha256 = await completing(await folder.createFile(file), (output) =>
        writeFile(table, cuts, (bytes) => output.write(bytes)),
      );
      const rows = cuts[0] - begin;
      const name = origin.file?.split(/[/\\]/).at(-1);
      files.push({ file, rows, origin: name, firstRow, decimal: storedMark(decimal, checked), sha256 });
      firstRow += rows;
    }
  }
  return { files, weightColumn: table.weightColumn };
}

/** A file's bytes, and after the last of them an error if they do not match its checksum. */
async function* checkedBytes({ file, sha256 }: TableFiles[0], { storage, path }: Folder): AsyncGenerator<Uint8Array> {
  const stored = await findInFolder(storage, path, file);
  const hash = createHash('sha256');
  for await (const bytes of stored.stream()) {
    hash.update(bytes);
    yield bytes;
  }
  if (hash.digest('hex') !== sha256) throw damaged(stored.path, 'this file does not match its checksum');
}

async function* batchesIn(files: TableFiles, folder: Folder): AsyncIterable<RecordBatch> {
  for (const stored of files) {
    const path = folder.storage.join(folder.path, stored.file);
    const bytes = checkedBytes(stored, folder);
    let rows = 0;
    try {
      for await (const batch of batchesInOwnFile(flowingSource(bytes), path)) {
        rows += batch.numRows;
        yield batch;
      }
      for await (const _footer of bytes);
    } catch (error) {
      if (error instanceof SerrateError && (error.code === 'IO' || error.code === 'INCOMPATIBLE')) throw error;
      throw damaged(path, `this file holds no table (${(error as Error).message})`);
    } finally {
      await bytes.return(undefined);
    }
    if (rows === 0) throw damaged(path, 'this file has no rows');
    if (rows !== stored.rows) throw damaged(path, 'this file has another count of rows');
  }
}

/**
 * Lets `read` have the files as one part, which errors call `name`. They are read once and checked on the way, so a
 * changed file may fail otherwise first. Only then are they read again, to report that change as the cause.
 */
export async function withStoredPart<T>(
  files: TableFiles,
  folder: Folder,
  name: string | undefined,
  read: (part: Part) => Promise<T>,
): Promise<T> {
  let part: Part | undefined;
  try {
    part = await openIterable(batchesIn(files, folder), { input: {}, featureColumns: [], labelColumns: [] }, name);
    return await read(part);
  } catch (error) {
    if (error instanceof SerrateError && error.code !== 'IO')
      for (const stored of files) for await (const _bytes of checkedBytes(stored, folder));
    throw error;
  } finally {
    await part?.close?.();
  }
}

export async function readStoredTable(
  { files, weightColumn }: StoredTable,
  folder: Folder,
  checked: NumberCheck = 'whole',
): Promise<RawTable> {
  const table = await newTable(async (handle) => {
    let inputs: readonly string[] | undefined;
    for (const stored of files) {
      await withStoredPart([stored], folder, stored.origin, (part) => {
        inputs ??= part.columns ?? [];
        const [split] = part.read({ inputs });
        async function* data(): AsyncIterable<BatchDescription> {
          for await (const batch of split.data?.() ?? [])
            yield { ...(batch as BatchDescription), decimal: storedMark(stored.decimal, checked) };
        }
        return appendSplits(handle, [{ ...split, native: { firstRow: stored.firstRow }, data }], { inputs });
      });
    }
    return inputs ?? [];
  });
  return { ...table, weightColumn };
}
