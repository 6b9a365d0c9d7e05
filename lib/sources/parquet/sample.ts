import type { RecordBatch, Schema } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import { fromNative } from '../../addon/errors.ts';
import type { ParquetFooter } from '../../addon/parquet.ts';
import { namesOf } from '../../arrow/data.ts';
import { dataOf } from '../../arrow/decode.ts';
import { describeType } from '../../arrow/describe.ts';
import { recordBatchOf } from '../../arrow/record-batch-of.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { BLOCK_ROWS } from '../part.ts';
import { answerRequests } from './requests.ts';

/** Every column, as record batches of up to `mostRows`. */
export async function* recordBatchesIn(
  stored: StoredFile,
  footer: ParquetFooter,
  schema: Schema,
  mostRows: number,
): AsyncIterable<RecordBatch> {
  const columns = schema.fields.map(({ type }, place) => ({ path: [place], type: describeType(type) }));
  const projection = addon().projectParquet(footer.handle, columns, columns.length);
  const blockRows = Math.max(1, Math.min(mostRows, BLOCK_ROWS));
  let nextRow = 0;
  for (const [group, groupRows] of footer.groupRows.entries()) {
    const { cursor, channel } = addon().openParquetCursor({
      local: stored.stamp,
      parquet: { projection, group },
      blockRows,
    });
    try {
      for (const endRow = nextRow + groupRows; nextRow < endRow; ) {
        const { rows, columns: packed } = await addon().readParquetCursor(cursor);
        if (rows === 0) {
          await answerRequests(stored, channel, (await addon().nextRequests(channel)) ?? []);
          continue;
        }
        const arrays = addon().unpackRowsNow(columns.map(({ type }, at) => ({ type, bytes: packed[at], rows })));
        const children = arrays.map((array, at) => dataOf(schema.fields[at].type, array));
        nextRow += rows;
        yield recordBatchOf(schema, children, rows);
      }
    } catch (error) {
      throw fromNative(error, {
        file: stored.path,
        inputs: namesOf(schema),
        placeOf: (row) => ({ row: nextRow + row }),
      });
    } finally {
      addon().drop(cursor);
    }
  }
}
