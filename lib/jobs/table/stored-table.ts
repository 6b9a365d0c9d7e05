import { createHash } from 'node:crypto';
import type { RecordBatch } from 'apache-arrow';
import { z } from 'zod';
import type { RawTable, Segment } from '../../plan/raw-table.ts';
import { sourceInMemory } from '../../sources/ipc/byte-source.ts';
import { batchesInOwnFile } from '../../sources/ipc/own-file.ts';
import { completing } from '../../storage/contents.ts';
import { damaged, findInFolder } from '../../storage/manifest.ts';
import type { StagedFolder, Storage } from '../../storage/storage.ts';

export const TABLE_FILE = /^table-\d+\.arrow$/;
/** Written and hashed a piece at a time, so that the event loop goes on. */
const PIECE_BYTES = 16 << 20;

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

/** A stored table's numbers were all accepted when it was read, so where no mark was settled each one's own decides. */
function checked(decimal: Segment['decimal']): Segment['decimal'] {
  return decimal === '.' || decimal === ',' ? decimal : 'either';
}

/** A file for each segment. Of the path that its rows came from, only the last name is stored. */
export async function writeTable(table: RawTable, folder: StagedFolder, nextName: () => string): Promise<StoredTable> {
  const files: StoredTable['files'] = [];
  for (const { bytes, rows, file: path, firstRow, decimal } of table.segments) {
    const file = nextName();
    const hash = createHash('sha256');
    await completing(await folder.createFile(file), async (output) => {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        const piece = bytes.subarray(at, at + PIECE_BYTES);
        hash.update(piece);
        await output.write(piece);
      }
    });
    files.push({
      file,
      rows,
      origin: path?.split(/[/\\]/).at(-1),
      firstRow,
      decimal: checked(decimal),
      sha256: hash.digest('hex'),
    });
  }
  return { files, weightColumn: table.weightColumn };
}

async function batchesIn(bytes: Uint8Array, file: string): Promise<RecordBatch[]> {
  const batches: RecordBatch[] = [];
  try {
    for await (const batch of batchesInOwnFile(sourceInMemory(bytes), file)) batches.push(batch);
  } catch (error) {
    throw damaged(file, `this file holds no table (${(error as Error).message})`);
  }
  if (batches.length === 0) throw damaged(file, 'this file has no rows');
  return batches;
}

export async function readStoredTable(stored: StoredTable, storage: Storage, folderPath: string): Promise<RawTable> {
  const segments: Segment[] = [];
  for (const { file: name, rows, origin, firstRow, decimal, sha256 } of stored.files) {
    const file = await findInFolder(storage, folderPath, name);
    const { path } = file;
    const hash = createHash('sha256');
    const pieces: Uint8Array[] = [];
    for await (const piece of file.stream()) {
      hash.update(piece);
      pieces.push(piece);
    }
    if (hash.digest('hex') !== sha256) throw damaged(path, 'this file does not match its checksum');
    const bytes = Buffer.concat(pieces);
    const batches = await batchesIn(bytes, path);
    if (batches.reduce((total, { numRows }) => total + numRows, 0) !== rows)
      throw damaged(path, 'this file has another count of rows');
    segments.push({ bytes, batches, rows, file: origin, firstRow, decimal: checked(decimal) });
  }
  return { segments, weightColumn: stored.weightColumn };
}
