// Generated tables as files. They last only for one benchmark, so a changed generator is never served old ones.
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Data, Int64, makeData, RecordBatch, type Table, tableFromIPC } from 'apache-arrow';
import { openWriter, type WriterOptions } from 'serrate';
import { cached } from '../harness/cache.ts';
import type { Settings } from '../settings.ts';
import type { Input } from './input.ts';
import { scramble } from './random.ts';

const PART_ROWS = 16_384;
const WORD = 2 ** 32;

/** Gives the columns of some rows, which it is asked for in order. */
export type Columns = (rows: number[]) => Record<string, Data>;

/** Distinct for each number, and mostly of ten digits. */
export function keyOf(number: number): number {
  return scramble(number) >>> 0;
}

export function int64Data(values: readonly (number | null)[]): Data {
  const words = new Uint32Array(2 * values.length);
  const nullBitmap = new Uint8Array(Math.ceil(values.length / 8));
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    if (value === null) continue;
    words[2 * at] = value % WORD;
    words[2 * at + 1] = value / WORD;
    nullBitmap[at >> 3] |= 1 << (at & 7);
  }
  return makeData({ type: new Int64(), length: values.length, data: new BigInt64Array(words.buffer), nullBitmap });
}

export async function tableFile(
  name: string,
  rows: number,
  columns: Columns,
  { scratch }: Settings,
  format: WriterOptions['format'] = 'arrow',
): Promise<Input> {
  const path = await cached(join(scratch, `${name}-${rows}-rows.${format}`), async (draft) => {
    const writer = await openWriter(draft, { format });
    for (let first = 0; first < rows; first += PART_ROWS) {
      const part = Array.from({ length: Math.min(PART_ROWS, rows - first) }, (_, row) => first + row);
      await writer.write(new RecordBatch(columns(part)));
    }
    await writer.close();
  });
  return { path, rows, bytes: (await stat(path)).size };
}

export async function readTable(path: string): Promise<Table> {
  return tableFromIPC(await readFile(path));
}
