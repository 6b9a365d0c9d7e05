// An excerpt is a Parquet file of its own, made of some columns of one row group: their pages as they are, under a new
// footer. A worker then needs no state and no other byte, and columns are picked by place, whatever their names hold.
import { type Field, Schema, Table, tableToIPC } from 'apache-arrow';
import { joinRanges, type Range } from '../../storage/ranges.ts';
import { CHUNK, CHUNK_DETAILS, FILE, KEY_VALUE, ROW_GROUP, SCHEMA_ELEMENT } from './field-ids.ts';
import { ARROW_SCHEMA_KEY, type Chunk, type Column, MAGIC } from './footer.ts';
import { integerOf, listOf, structOf, THRIFT, textOf, type Value } from './thrift.ts';

/** Bytes at hand, or a range of the real file. */
export type ExcerptPart = Uint8Array<ArrayBuffer> | Range;

/** A column of one row group, and the Arrow field to read it as. */
export interface SelectedColumn {
  column: Column;
  field: Field;
  chunks: Chunk[];
}

/** The details that hold wherever the pages lie. */
const COPIED_DETAILS: readonly number[] = [
  CHUNK_DETAILS.type,
  CHUNK_DETAILS.encodings,
  CHUNK_DETAILS.path,
  CHUNK_DETAILS.codec,
  CHUNK_DETAILS.values,
  CHUNK_DETAILS.plainBytes,
  CHUNK_DETAILS.storedBytes,
];

/** A reader starts at the data offset, and takes a dictionary page where it finds one. */
function movedChunk({ details }: Chunk, offset: number): Value {
  const copied = [...details].filter(([id]) => COPIED_DETAILS.includes(id));
  return structOf([
    [CHUNK.fileOffset, integerOf(offset)],
    [CHUNK.details, structOf([...copied, [CHUNK_DETAILS.dataOffset, integerOf(offset)]])],
  ]);
}

function excerptParts(
  columns: readonly Column[],
  arrowSchema: string | undefined,
  { rows, rowGroups, pages }: { rows: number; rowGroups: Value[]; pages: Range[] },
): ExcerptPart[] {
  const root = structOf([
    [SCHEMA_ELEMENT.name, textOf('schema')],
    [SCHEMA_ELEMENT.childCount, integerOf(columns.length, THRIFT.i32)],
  ]);
  const pairOf = (value: string): Value =>
    structOf([
      [KEY_VALUE.key, textOf(ARROW_SCHEMA_KEY)],
      [KEY_VALUE.value, textOf(value)],
    ]);
  const { bytes } = structOf([
    [FILE.version, integerOf(1, THRIFT.i32)],
    [FILE.schema, listOf([root, ...columns.flatMap(({ elements }) => elements)])],
    [FILE.rows, integerOf(rows)],
    [FILE.rowGroups, listOf(rowGroups)],
    [FILE.keyValues, listOf(arrowSchema === undefined ? [] : [pairOf(arrowSchema)])],
  ]);
  const magic = (): Uint8Array<ArrayBuffer> => new TextEncoder().encode(MAGIC);
  const length = Buffer.alloc(Uint32Array.BYTES_PER_ELEMENT);
  length.writeUInt32LE(bytes.length);
  return [magic(), ...pages, new Uint8Array(Buffer.concat([bytes, length, magic()]))];
}

/** The schema alone. */
export function schemaExcerpt(columns: readonly Column[], arrowSchema: string | undefined): ExcerptPart[] {
  return excerptParts(columns, arrowSchema, { rows: 0, rowGroups: [], pages: [] });
}

export function rowGroupExcerpt(selections: readonly SelectedColumn[], rows: number): ExcerptPart[] {
  const chunks = selections.flatMap((selection) => selection.chunks);
  let offset = MAGIC.length;
  const moved = chunks.map((chunk) => {
    const begin = offset;
    offset += chunk.end - chunk.begin;
    return movedChunk(chunk, begin);
  });
  const rowGroup = structOf([
    [ROW_GROUP.chunks, listOf(moved)],
    [ROW_GROUP.plainBytes, integerOf(offset)],
    [ROW_GROUP.rows, integerOf(rows)],
  ]);
  const schema = tableToIPC(new Table(new Schema(selections.map(({ field }) => field)), []), 'stream');
  const columns = selections.map(({ column }) => column);
  const contents = { rows, rowGroups: [rowGroup], pages: joinRanges(chunks, 0) };
  return excerptParts(columns, Buffer.from(schema).toString('base64'), contents);
}
