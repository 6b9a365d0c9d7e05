import { basename } from 'node:path';
import { SerrateError } from '../core/error.ts';
import { foundNoFiles, type StagedFile, type Storage, type StoredFile, storageOf } from '../storage/storage.ts';
import type { Format, WriterOptions } from './options.ts';
import { STANDARD_OUTPUT, standardOutput } from './standard-output.ts';

export interface Destination {
  /** As messages show it. */
  path: string;
  file: StagedFile;
}

/** As in Spark and Hadoop, so that parts sort by rank. */
const PART_DIGITS = 5;
const PART_NAME = /^part-(\d+)/;

export function partName(index: number, format: Format): string {
  return `part-${String(index).padStart(PART_DIGITS, '0')}.${format}`;
}

async function filesIn(storage: Storage, folder: string): Promise<StoredFile[]> {
  try {
    return await storage.list(folder);
  } catch (error) {
    if (foundNoFiles(error)) return [];
    throw error;
  }
}

/** A part that no rank of this run replaces would pass for its output. No rank can know that removing it is safe. */
async function refuseStaleParts(storage: Storage, folder: string, count: number, format: Format): Promise<void> {
  for (const { path } of await filesIn(storage, folder)) {
    if (path === folder)
      throw new SerrateError('IO', 'it is a file, but under shard the path is a folder. Name another.', { file: path });
    const name = basename(path);
    const index = Number(PART_NAME.exec(name)?.[1]);
    if (Number.isNaN(index) || (index < count && name === partName(index, format))) continue;
    const message = `it is left from another run, and none of these ${count} ${format} parts would replace it. Remove the old parts, or choose another folder.`;
    throw new SerrateError('IO', message, { file: path });
  }
}

export async function openDestination(
  path: string,
  format: Format,
  { shard, overwrite = false }: WriterOptions,
): Promise<Destination> {
  if (path === '-' && shard !== undefined)
    throw new SerrateError('BAD_OPTION', 'standard output has no parts. Name a folder, or remove shard.');
  if (path === '-') return { path: STANDARD_OUTPUT, file: standardOutput };
  const storage = await storageOf(path);
  if (shard !== undefined) await refuseStaleParts(storage, path, shard.count, format);
  const own = shard === undefined ? path : storage.join(path, partName(shard.index, format));
  return { path: own, file: await storage.createFile(own, { overwrite }) };
}
