import { execFileSync } from 'node:child_process';
import { stat, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { tableToIPC } from 'apache-arrow';
import { readArrowParts } from '../data/arrow-parts.ts';
import type { Input } from '../data/input.ts';
import { cached } from '../harness/cache.ts';
import { findPython } from '../harness/python.ts';
import type { Settings } from '../settings.ts';
import { arrowInput } from './workload.ts';

const PYARROW_WRITER = fileURLToPath(new URL('../peers/criteo_parquet.py', import.meta.url));

async function writeWithoutPython(parts: string, path: string): Promise<void> {
  const { Compression, Table, WriterPropertiesBuilder, writeParquet } = await import('parquet-wasm/node');
  const table = Table.fromIPCStream(tableToIPC(await readArrowParts(parts)));
  await writeFile(path, writeParquet(table, new WriterPropertiesBuilder().setCompression(Compression.SNAPPY).build()));
}

/**
 * One file with pyarrow's defaults: Snappy, dictionaries, and row groups of 2^20 rows. pyarrow writes it where the peers
 * run, so that they read their own kind of file. `bytes` is its size.
 */
export async function parquetInput(rows: number, settings: Settings): Promise<Input> {
  const parts = (await arrowInput(rows, settings)).path;
  const path = await cached(parts.replace(/arrow$/, settings.peers ? 'pyarrow.parquet' : 'parquet'), async (draft) => {
    if (settings.peers) execFileSync(findPython(), [PYARROW_WRITER, parts, draft], { stdio: 'inherit' });
    else await writeWithoutPython(parts, draft);
  });
  return { path, rows, bytes: (await stat(path)).size };
}
