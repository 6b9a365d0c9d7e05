import type { RecordBatch, Schema } from 'apache-arrow';
import type { BatchDescription } from '../../addon/arrow.ts';
import { type ArrowData, batchesOf } from '../../arrow/data.ts';
import type { OpenOptions, Split, Wanted } from '../part.ts';
import { BatchDescriber } from './description.ts';

export function describerFor(
  columns: readonly string[],
  { labelColumns, copy }: OpenOptions,
  file?: string,
): BatchDescriber {
  return new BatchDescriber(columns, labelColumns, copy ? 'copy' : 'later', file);
}

/** Throws where an input is absent from the schema, or of a type that cannot be read. */
export function checkSchema(schema: Schema, { inputs }: Wanted, opening: OpenOptions, file?: string): void {
  describerFor(inputs, opening, file).check(schema);
}

/** The record batches of one split. */
interface SplitBatches extends Pick<Split, 'file' | 'rows' | 'storedBytes'> {
  /** Of its file, for errors. */
  firstRow?: number;
  /** Each must hold the wanted columns, in any order. */
  batches(): AsyncIterable<ArrowData> | Iterable<ArrowData>;
  /** For batches that were made for this reader alone: frees one. */
  free?(batch: RecordBatch): void;
}

export function splitOver(
  { batches, firstRow, free, ...split }: SplitBatches,
  { inputs, keptSchema, onSchema }: Wanted,
  opening: OpenOptions,
): Split {
  async function* data(): AsyncIterable<BatchDescription> {
    const describer = free
      ? new BatchDescriber(inputs, opening.labelColumns, 'own', split.file)
      : describerFor(inputs, opening, split.file);
    for await (const item of batches()) {
      onSchema?.(item.schema);
      for (const batch of batchesOf(item))
        yield {
          ...describer.describe(batch, keptSchema),
          onUsed: () => free?.(batch),
        };
    }
  }
  return { ...split, native: { firstRow }, data };
}

/** The first record batches, cut to that many rows. */
export async function sampleOf(
  items: AsyncIterable<ArrowData> | Iterable<ArrowData>,
  rows: number,
): Promise<{ batches: RecordBatch[] }> {
  const batches: RecordBatch[] = [];
  let left = rows;
  for await (const item of items) {
    for (const batch of batchesOf(item)) {
      if (left > 0) batches.push(batch.numRows > left ? batch.slice(0, left) : batch);
      left -= batch.numRows;
    }
    if (left <= 0) break;
  }
  return { batches };
}
