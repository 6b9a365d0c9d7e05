import { type Data, Field, makeData, RecordBatch, Schema, Struct } from 'apache-arrow';
import { asDamage } from '../../arrow/damage.ts';
import { IpcWriter } from '../../arrow/ipc-writer.ts';
import { SerrateError } from '../../core/error.ts';
import type { Segment } from '../../plan/raw-table.ts';
import { compact } from './compact.ts';

export type Origin = Pick<Segment, 'file' | 'firstRow' | 'lines' | 'decimal'>;

/** Some consecutive rows of one file, in columns of any form that the addon reads. */
export interface Piece extends Origin {
  columns: Data[];
}

export const BATCH_ROWS = 65536;
/** Under the format's limit of 64 MiB, with room for padding. */
const BATCH_BYTES = 60 << 20;
const SEGMENT_BYTES = 1 << 30;

interface OpenSegment extends Origin {
  schema: Schema;
  types: string;
  writer: IpcWriter;
  written: Uint8Array[];
  sizeBytes: number;
  rows: number;
}

/** The rows [begin, end) of a piece, in parts that each fit a record batch. */
function* batchesIn(piece: Piece, begin: number, end: number): Iterable<Piece> {
  let columns: Data[] | undefined;
  if (end - begin <= BATCH_ROWS) {
    try {
      columns = piece.columns.map((column) => compact(column.slice(begin, end - begin)));
    } catch (error) {
      if (!(error instanceof SerrateError) || end - begin === 1)
        throw asDamage(error, 'Arrow', { file: piece.file ?? 'table' });
    }
  }
  if (columns && (end - begin === 1 || columns.reduce((sum, { byteLength }) => sum + byteLength, 0) <= BATCH_BYTES)) {
    yield { ...piece, firstRow: piece.firstRow + begin, columns };
    return;
  }
  const rows = Math.min(BATCH_ROWS, Math.ceil((end - begin) / 2));
  for (let first = begin; first < end; first += rows) yield* batchesIn(piece, first, Math.min(end, first + rows));
}

function openSegment(names: readonly string[], { columns, ...origin }: Piece, types: string): OpenSegment {
  const schema = new Schema(columns.map(({ type }, at) => new Field(names[at], type, true)));
  const writer = new IpcWriter('file', schema, async (bytes) => {
    open.written.push(bytes);
    open.sizeBytes += bytes.length;
  });
  const open: OpenSegment = { ...origin, schema, types, writer, written: [], sizeBytes: 0, rows: 0 };
  return open;
}

async function closeSegment({ writer, written, rows, file, firstRow, lines, decimal }: OpenSegment): Promise<Segment> {
  await writer.finish();
  return { bytes: Buffer.concat(written), rows, firstRow, lines, ...(file && { file }), ...(decimal && { decimal }) };
}

/** Copies each piece before it asks for the next. There is no segment where there are no rows. */
export async function writeSegments(
  names: readonly string[],
  pieces: AsyncIterable<Piece> | Iterable<Piece>,
  signal?: AbortSignal,
): Promise<Segment[]> {
  const segments: Segment[] = [];
  let open: OpenSegment | undefined;
  for await (const piece of pieces) {
    if (piece.columns[0].length === 0) continue;
    for (const batch of batchesIn(piece, 0, piece.columns[0].length)) {
      const { columns: children, file, firstRow } = batch;
      const types = children.map(({ type }) => type).join();
      const goesOn = open?.types === types && open.file === file && open.firstRow + open.rows === firstRow;
      if (open === undefined || !goesOn || open.sizeBytes >= SEGMENT_BYTES) {
        if (open) segments.push(await closeSegment(open));
        open = openSegment(names, batch, types);
      }
      const { length } = children[0];
      const data = makeData({ type: new Struct(open.schema.fields), length, nullCount: 0, children });
      await open.writer.write(new RecordBatch(open.schema, data));
      open.rows += length;
      // Lets timers and signals through, as a table in memory never waits.
      if (length === BATCH_ROWS) await new Promise(setImmediate);
      signal?.throwIfAborted();
    }
  }
  if (open) segments.push(await closeSegment(open));
  return segments;
}
