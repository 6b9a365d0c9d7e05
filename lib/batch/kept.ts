import { type Data, type DataType, Field, makeData, Schema, Table, Utf8, vectorFromArray } from 'apache-arrow';
import { offsetsOf } from '../arrow/buffers.ts';
import { matchColumns } from '../arrow/column-names.ts';
import { asDamage } from '../arrow/damage.ts';
import { type ArrowData, batchesOf, namesOf } from '../arrow/data.ts';
import { recordBatchOf } from '../arrow/record-batch-of.ts';
import { canTake, type Picks, take, takenType } from '../arrow/take.ts';
import type { AnyType } from '../arrow/types.ts';
import { type Place, SerrateError } from '../core/error.ts';
import { spellRows } from './debug.ts';
import type { BatchShape, KeptArrays } from './layout.ts';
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
export function keptText(name: string, { bytes, sizes = new Int32Array() }: KeptArrays): KeptColumn {
  const valueOffsets = offsetsOf(sizes);
  return [
    name,
    [makeData({ type: new Utf8(), length: sizes.length, nullCount: 0, valueOffsets, data: bytes.slice() })],
  ];
}

export function keptOfArrow(data: ArrowData, keep: Keep): KeptColumn[] {
  const names = namesOf(data.schema);
  const kept = [...new Set(keep === 'all' ? names : keep)];
  return placesToKeep(kept, names).map((place, at) => [
    kept[at],
    batchesOf(data).map((batch) => batch.data.children[place]),
  ]);
}

/** The addon never sees a kept column, so this is where damage in one is found. */
export function takeKept(column: string, type: DataType, picks: Picks): KeptColumn {
  try {
    return [column, [take(type as AnyType, picks)]];
  } catch (cause) {
    throw asDamage(cause, 'Arrow', { column });
  }
}

/** Those rows of the columns, as one chunk. */
export function keptAt(columns: KeptColumn[], rows: readonly number[]): KeptColumn[] {
  const places = columns[0][1].flatMap(({ length }, chunk) => Array.from({ length }, (_, item) => ({ chunk, item })));
  const items = rows.map((row) => places[row].item);
  return columns.map(([name, chunks]): KeptColumn => {
    if (chunks.length === 0) return [name, chunks];
    checkTakeable(chunks[0].type, { column: name });
    const sources = rows.map((row) => chunks[places[row].chunk]);
    return takeKept(name, takenType(chunks[0].type as AnyType), { sources, items });
  });
}

export function checkTakeable(type: DataType, place: Place): void {
  if (canTake(type as AnyType)) return;
  throw new SerrateError('BAD_DATA', `the type ${type} cannot be kept. Leave it out of keep.`, place);
}

function tableOf(columns: KeptColumn[]): Table {
  const fields = columns.map(([name, chunks]) => new Field(name, chunks[0].type, true));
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
    const rows = spellRows(batch, shape);
    const lengths = columns[0]?.[1].map(({ length }) => length) ?? [rows.length];
    const chunkOf = (length: number): Data => vectorFromArray(rows.splice(0, length), new Utf8()).data[0];
    columns.push([DEBUG_COLUMN, lengths.map(chunkOf)]);
  }
  if (columns.length > 0) batch.kept = tableOf(columns);
  return batch;
}
