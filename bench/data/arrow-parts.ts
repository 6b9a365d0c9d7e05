// A table as a folder of Arrow IPC files, one record batch each.
import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type RecordBatch, Table, tableToIPC } from 'apache-arrow';
import { cached } from '../harness/cache.ts';
import type { Input } from './input.ts';
import { readTable } from './tables.ts';

/** Part numbers are padded to this many digits, so that they sort by name. */
const PART_DIGITS = 6;

async function writeParts(batches: Iterable<RecordBatch>, folder: string): Promise<void> {
  await mkdir(folder);
  let part = 0;
  for (const batch of batches) {
    const name = `${String(part++).padStart(PART_DIGITS, '0')}.arrows`;
    await writeFile(join(folder, name), tableToIPC(new Table(batch), 'stream'));
  }
}

async function listParts(folder: string): Promise<string[]> {
  return (await readdir(folder)).sort().map((name) => join(folder, name));
}

/** Reads `batches`, which hold `rows` rows, only if the folder is absent. */
export async function arrowParts(folder: string, rows: number, batches: Iterable<RecordBatch>): Promise<Input> {
  const path = await cached(folder, (draft) => writeParts(batches, draft));
  const parts = await Promise.all((await listParts(path)).map((part) => stat(part)));
  return { path, rows, bytes: parts.reduce((sum, { size }) => sum + size, 0) };
}

export async function readArrowParts(folder: string): Promise<Table> {
  const batches: RecordBatch[] = [];
  for (const path of await listParts(folder)) batches.push(...(await readTable(path)).batches);
  return new Table(batches);
}
