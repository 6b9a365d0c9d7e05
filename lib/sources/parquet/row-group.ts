import { makeData, RecordBatch, Schema, Struct } from 'apache-arrow';
import { SerrateError } from '../../core/error.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { Cursor } from './cursor.ts';
import { buffersOf, withBuffers } from './decoded.ts';
import { rowGroupExcerpt, type SelectedColumn } from './excerpt.ts';
import { batchRowsOf, decodeSizesOf, sharesOf, storedBytesOf } from './shares.ts';

/** A worker holds a share's stored pages whole, among 4 GiB that it cannot exceed. */
const MOST_SHARE_BYTES = 1 << 30;

export interface OpenParquetFile {
  stored: StoredFile;
  threads: number;
  /** Holds each cursor while it is in use, so that closing the file can end it. */
  cursors: Set<Cursor>;
}

function checkSize(share: readonly SelectedColumn[], file: string): void {
  if (storedBytesOf(share) <= MOST_SHARE_BYTES) return;
  const message = 'a row group holds over 1 GiB for one thread to decode. Write the file with smaller row groups.';
  throw new SerrateError('LIMIT', message, { file });
}

/** Puts the columns of the shares back in the order of `selections`. */
function joiner(
  selections: readonly SelectedColumn[],
  shares: SelectedColumn[][],
): (parts: RecordBatch[]) => RecordBatch {
  const shared = new Map(shares.flat().map((selection, at) => [selection, at]));
  const order = selections.map((selection) => shared.get(selection) ?? 0);
  const schema = new Schema(selections.map(({ field }) => field));
  const type = new Struct(schema.fields);
  return (parts) => {
    const columns = parts.flatMap(({ data }) => data.children);
    const children = order.map((at) => columns[at]);
    const data = makeData({ type, length: parts[0].numRows, nullCount: 0, children });
    return withBuffers(new RecordBatch(schema, data), parts.flatMap(buffersOf));
  };
}

/** Gives exactly `rows` rows, or throws. Damage is thrown as a plain Error. */
export async function* readRowGroup(
  selections: readonly SelectedColumn[],
  rows: number,
  { stored, threads, cursors }: OpenParquetFile,
): AsyncIterable<RecordBatch> {
  const miscount = (): Error => new Error(`a row group does not hold the ${rows} rows that its footer counts`);
  const isFlat = ({ field }: SelectedColumn): boolean => !field.type.children?.length;
  if (selections.some((one) => isFlat(one) && one.chunks[0].values !== rows)) throw miscount();
  const shares = sharesOf(selections, threads);
  const join = joiner(selections, shares);
  const batchRows = batchRowsOf(selections, rows);
  const own: Cursor[] = [];
  const decodeNext = (): Promise<(RecordBatch | undefined)[]> => {
    const parts = Promise.all(own.map((cursor) => cursor.next()));
    // It is never awaited where the consumer leaves first.
    parts.catch(() => {});
    return parts;
  };
  try {
    for (const share of shares) {
      checkSize(share, stored.path);
      const taken = own.map(({ thread }) => thread);
      const sizes = decodeSizesOf(share, rows, batchRows);
      const cursor = new Cursor(stored, rowGroupExcerpt(share, rows), { sizes, threads, taken });
      own.push(cursor);
      cursors.add(cursor);
    }
    let next = decodeNext();
    for (let left = rows; left > 0; left -= batchRows) {
      const parts = await next;
      if (parts.some((part) => part?.numRows !== Math.min(batchRows, left))) throw miscount();
      next = decodeNext();
      // The end is checked before the last rows are given, as a consumer that has its count may not ask again.
      if (left <= batchRows && (await next).some((part) => part !== undefined)) throw miscount();
      yield join(parts as RecordBatch[]);
    }
  } finally {
    for (const cursor of own) {
      cursor.close();
      cursors.delete(cursor);
    }
  }
}
