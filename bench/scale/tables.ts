// Vocabularies of the real Criteo sizes, in which the id of every key is known without asking the encoder.

import { RecordBatch } from 'apache-arrow';
import type { Spec } from 'serrate';
import { listsOf } from '../../lib/arrow/lists.ts';
import { TABLE_SIZES } from '../../lib/jobs/generate/criteo-sample.ts';
import { scramble } from '../data/random.ts';
import { keyColumn } from './keys.ts';

/** Ids 0 and 1 are padding and unknown keys. */
export const FIRST_ID = 2;
/** Of the largest table, in one record batch. */
const PIECE_KEYS = 65_536;

const nameOf = (table: number): string => `cat_${table}`;

export const tablesSpec: Spec = { features: TABLE_SIZES.map((_, table) => ({ name: nameOf(table), kind: 'sparse' })) };

/** Irregular, but rising with the rank. Keys of equal count are numbered by their bytes, so the rank gives the id. */
function keyNumbers(size: number): (rank: number) => number {
  const stride = Math.floor(2 ** 32 / size);
  return (rank) => rank * stride + ((scramble(rank) >>> 0) % stride);
}

/** Every key once. The tables differ in size, so each batch is one row that lists a share of each. */
export async function* everyKey(sizes: number[]): AsyncGenerator<RecordBatch> {
  const pieces = Math.ceil(Math.max(...sizes) / PIECE_KEYS);
  for (let piece = 0; piece < pieces; piece++) {
    const columns = sizes.map((size, table) => {
      const [first, end] = [piece, piece + 1].map((at) => Math.floor((size * at) / pieces));
      const numberOf = keyNumbers(size);
      const keys = keyColumn(end - first, (at) => numberOf(first + at));
      return [nameOf(table), listsOf(keys, [keys.length])];
    });
    yield new RecordBatch(Object.fromEntries(columns));
  }
}

/** Uniform over the table, which is the worst case for the processor's caches. */
export function rankAt(row: number, table: number, size: number, seed: number): number {
  return (scramble(scramble(row ^ scramble(seed)) + table) >>> 0) % size;
}

export function drawnRows(rows: number, sizes: number[], seed: number): RecordBatch {
  const columns = sizes.map((size, table) => {
    const numberOf = keyNumbers(size);
    return [nameOf(table), keyColumn(rows, (row) => numberOf(rankAt(row, table, size, seed)))];
  });
  return new RecordBatch(Object.fromEntries(columns));
}
