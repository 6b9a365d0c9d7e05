import { type Data, makeData, Schema, Table, Utf8 } from 'apache-arrow';
import { matchColumns } from '../arrow/column-names.ts';
import { type ArrowData, batchesOf, namesOf } from '../arrow/data.ts';
import { offsetsOf } from '../arrow/lists.ts';
import { recordBatchOf } from '../arrow/record-batch-of.ts';
import { markedField, markedTypeOf, Uuid } from '../arrow/uuid.ts';
import { debugText } from './debug.ts';
import type { BatchShape, KeptBytes } from './layout.ts';
import type { Batch } from './types.ts';

/** The columns of one batch have chunks of the same lengths. */
export type KeptColumn = [name: string, chunks: Data[]];
export type Keep = readonly string[] | 'all';

const DEBUG_COLUMN = '__features__';

/** The place of each kept column among `names`. */
export function placesToKeep(keep: readonly string[], names: readonly string[], file?: string): number[] {
  return matchColumns(keep, names, { file }, () => 'Correct the names in keep.');
}

/** Copies the cells, so that they outlast the batch's release. */
export function keptText(name: string, { bytes, sizes }: KeptBytes): KeptColumn {
  const valueOffsets = offsetsOf(sizes);
  return [
    name,
    [makeData({ type: new Utf8(), length: sizes.length, nullCount: 0, valueOffsets, data: bytes.slice() })],
  ];
}

/** Shares the caller's arrays. */
export function keptOfArrow(data: ArrowData, keep: Keep): KeptColumn[] {
  const names = namesOf(data.schema);
  const kept = [...new Set(keep === 'all' ? names : keep)];
  return placesToKeep(kept, names).map((place, at) => {
    const type = markedTypeOf(data.schema.fields[place]);
    const chunks = batchesOf(data).map((batch) => batch.data.children[place]);
    return [kept[at], type instanceof Uuid ? chunks.map((chunk) => chunk.clone(type)) : chunks];
  });
}

function tableOf(columns: KeptColumn[]): Table {
  const fields = columns.map(([name, chunks]) => markedField(name, chunks[0].type));
  const schema = new Schema(fields);
  const batches = columns[0][1].map(({ length }, chunk) => {
    const children = columns.map(([, chunks]) => chunks[chunk]);
    return recordBatchOf(schema, children, length);
  });
  return new Table(schema, batches);
}

/** Gives a batch its `kept` table, where there is anything to put in it. */
export function withKept(batch: Batch, shape: BatchShape, kept: KeptColumn[], debug = false): Batch {
  const columns = kept.filter(([name, chunks]) => chunks.length > 0 && !(debug && name === DEBUG_COLUMN));
  if (debug) {
    const text = debugText(batch, shape);
    let end = 0;
    const chunks = columns[0]?.[1].map(({ length }) => {
      end += length;
      return text.slice(end - length, length);
    });
    columns.push([DEBUG_COLUMN, chunks ?? [text]]);
  }
  if (columns.length > 0) batch.kept = tableOf(columns);
  return batch;
}
