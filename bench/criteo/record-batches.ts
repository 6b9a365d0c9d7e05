// Criteo text as record batches, with the types that pyarrow's CSV reader infers: int64 numbers that are null where
// empty, and plain utf8 ids.
import { type Data, Int64, makeData, RecordBatch, Utf8 } from 'apache-arrow';

/** The size of the record batches that pyarrow reads from Parquet by default. */
const PART_ROWS = 65_536;
const ID_BYTES = 8;

export const NUMBER_COLUMNS = ['label', ...Array.from({ length: 13 }, (_, index) => `int_${index}`)];
export const ID_COLUMNS = Array.from({ length: 26 }, (_, index) => `cat_${index}`);
const [TAB, NEWLINE, MINUS, ZERO] = new TextEncoder().encode('\t\n-0');

interface ColumnBuilder {
  /** Rows must come in order. */
  set(row: number, text: Uint8Array, start: number, end: number): void;
  finish(rows: number): Data;
}

class NumberBuilder implements ColumnBuilder {
  private readonly data = new BigInt64Array(PART_ROWS);
  private readonly nullBitmap = new Uint8Array(PART_ROWS / 8);

  set(row: number, text: Uint8Array, start: number, end: number): void {
    if (start === end) return;
    const negative = text[start] === MINUS;
    let value = 0;
    for (let at = negative ? start + 1 : start; at < end; at++) value = value * 10 + text[at] - ZERO;
    this.data[row] = BigInt(negative ? -value : value);
    this.nullBitmap[row >> 3] |= 1 << (row & 7);
  }

  finish(rows: number): Data {
    return makeData({ type: new Int64(), length: rows, data: this.data, nullBitmap: this.nullBitmap });
  }
}

class IdBuilder implements ColumnBuilder {
  private readonly data = new Uint8Array(PART_ROWS * ID_BYTES);
  private readonly valueOffsets = new Int32Array(PART_ROWS + 1);

  set(row: number, text: Uint8Array, start: number, end: number): void {
    let offset = this.valueOffsets[row];
    for (let at = start; at < end; at++) this.data[offset++] = text[at];
    this.valueOffsets[row + 1] = offset;
  }

  finish(rows: number): Data {
    return makeData({ type: new Utf8(), length: rows, data: this.data, valueOffsets: this.valueOffsets });
  }
}

/** Each piece of text must hold whole lines. */
export function* recordBatchesOf(pieces: Iterable<Uint8Array>): Generator<RecordBatch> {
  let builders = newBuilders();
  let rows = 0;
  for (const text of pieces) {
    for (let start = 0; start < text.length; ) {
      start = readLine(text, start, rows++, builders);
      if (rows < PART_ROWS) continue;
      yield finishBatch(builders, rows);
      builders = newBuilders();
      rows = 0;
    }
  }
  if (rows > 0) yield finishBatch(builders, rows);
}

/** Returns where the next line starts. */
function readLine(text: Uint8Array, lineStart: number, row: number, builders: ColumnBuilder[]): number {
  let start = lineStart;
  for (const builder of builders) {
    let end = start;
    while (text[end] !== TAB && text[end] !== NEWLINE) end++;
    builder.set(row, text, start, end);
    start = end + 1;
  }
  return start;
}

function newBuilders(): ColumnBuilder[] {
  return [...NUMBER_COLUMNS.map(() => new NumberBuilder()), ...ID_COLUMNS.map(() => new IdBuilder())];
}

function finishBatch(builders: ColumnBuilder[], rows: number): RecordBatch {
  const names = [...NUMBER_COLUMNS, ...ID_COLUMNS];
  return new RecordBatch(Object.fromEntries(names.map((name, index) => [name, builders[index].finish(rows)])));
}
