import { SerrateError } from '../../core/error.ts';
import { type Range, readRange } from '../../storage/ranges.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { CHUNK, CHUNK_DETAILS, FILE, KEY_VALUE, ROW_GROUP, SCHEMA_ELEMENT } from './field-ids.ts';
import { readInteger, readList, readStruct, readText, type Struct, THRIFT, type Value } from './thrift.ts';

export const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
/** The footer's length and the magic. */
const TRAILER_BYTES = 8;
/** Holds most footers, so that one request does. */
const TAIL_BYTES = 64 << 10;
/** Far above any real footer: a larger length is damage, and is not allocated. */
const MOST_FOOTER_BYTES = 512 << 20;
export const ARROW_SCHEMA_KEY = 'ARROW:schema';

/** A top-level column: its subtree of the schema, and the chunks [firstChunk, endChunk) of each row group. */
export interface Column {
  elements: Value[];
  firstChunk: number;
  endChunk: number;
}

export interface RowGroup {
  firstRow: number;
  rows: number;
  chunks: Value | undefined;
}

export interface Footer {
  columns: Column[];
  rowGroups: RowGroup[];
  /** The Arrow types that its writer recorded, as base64. */
  arrowSchema: string | undefined;
  /** Where the pages end. */
  dataEnd: number;
}

/** The pages of one leaf column in one row group. */
export interface Chunk extends Range {
  details: Struct;
  values: number;
  plainBytes: number;
}

function columnsOf([root, ...elements]: Value[]): Column[] {
  const childCountOf = (element: Struct): number =>
    element.has(SCHEMA_ELEMENT.childCount) ? readInteger(element.get(SCHEMA_ELEMENT.childCount)) : 0;
  const columns: Column[] = [];
  let at = 0;
  let chunks = 0;
  for (let left = childCountOf(readStruct(root)); left > 0; left--) {
    const [first, firstChunk] = [at, chunks];
    for (let open = 1; open > 0; open--) {
      const element = readStruct(elements[at++]);
      const children = childCountOf(element);
      open += children;
      if (children === 0 && element.has(SCHEMA_ELEMENT.type)) chunks++;
    }
    columns.push({ elements: elements.slice(first, at), firstChunk, endChunk: chunks });
  }
  if (at !== elements.length) throw new Error('its schema is not one tree');
  return columns;
}

function rowGroupsOf(file: Struct): RowGroup[] {
  let total = 0;
  const rowGroups = readList(file.get(FILE.rowGroups)).map((value) => {
    const group = readStruct(value);
    const rows = readInteger(group.get(ROW_GROUP.rows));
    if (rows < 0 || !Number.isSafeInteger(total + rows)) throw new Error(`a row group claims ${rows} rows`);
    total += rows;
    return { firstRow: total - rows, rows, chunks: group.get(ROW_GROUP.chunks) };
  });
  const stated = readInteger(file.get(FILE.rows));
  if (total !== stated) throw new Error(`its footer counts ${stated} rows, and ${total} in its row groups`);
  return rowGroups.filter(({ rows }) => rows > 0);
}

function arrowSchemaOf(file: Struct): string | undefined {
  const pairs = file.has(FILE.keyValues) ? readList(file.get(FILE.keyValues)).map(readStruct) : [];
  const value = pairs.find((pair) => readText(pair.get(KEY_VALUE.key)) === ARROW_SCHEMA_KEY)?.get(KEY_VALUE.value);
  return value && readText(value);
}

/** Damage is thrown as a plain Error. Row groups with no rows are left out. */
export async function readFooter(stored: StoredFile, sizeBytes: number): Promise<Footer> {
  const tailBegin = Math.max(0, sizeBytes - TAIL_BYTES);
  const tail = Buffer.from((await readRange(stored, { begin: tailBegin, end: sizeBytes })).buffer);
  const magic = tail.subarray(-MAGIC.length).toString('latin1');
  if (magic === ENCRYPTED_MAGIC) {
    const message = 'encrypted Parquet is not supported. Write the file without encryption.';
    throw new SerrateError('BAD_DATA', message, { file: stored.path });
  }
  if (magic !== MAGIC || sizeBytes < MAGIC.length + TRAILER_BYTES) throw new Error('it does not end with a footer');
  const end = sizeBytes - TRAILER_BYTES;
  const footerBytes = tail.readUInt32LE(end - tailBegin);
  const begin = end - footerBytes;
  if (begin < MAGIC.length || footerBytes > MOST_FOOTER_BYTES)
    throw new Error(`its footer claims ${footerBytes} bytes`);
  const bytes =
    begin < tailBegin
      ? await readRange(stored, { begin, end })
      : new Uint8Array(tail.subarray(begin - tailBegin, end - tailBegin));
  const file = readStruct({ type: THRIFT.struct, bytes });
  const columns = columnsOf(readList(file.get(FILE.schema)));
  return { columns, rowGroups: rowGroupsOf(file), arrowSchema: arrowSchemaOf(file), dataEnd: begin };
}

function chunkOf(value: Value | undefined, dataEnd: number): Chunk {
  const chunk = readStruct(value);
  if (chunk.has(CHUNK.filePath) && readText(chunk.get(CHUNK.filePath)) !== '')
    throw new Error('its pages are in another file');
  const details = readStruct(chunk.get(CHUNK.details));
  const numberAt = (id: number): number => readInteger(details.get(id));
  const dataOffset = numberAt(CHUNK_DETAILS.dataOffset);
  // Some writers give 0 for "no dictionary".
  const dictionaryOffset = details.has(CHUNK_DETAILS.dictionaryOffset) ? numberAt(CHUNK_DETAILS.dictionaryOffset) : 0;
  const begin = dictionaryOffset > 0 ? Math.min(dictionaryOffset, dataOffset) : dataOffset;
  const end = begin + numberAt(CHUNK_DETAILS.storedBytes);
  const [values, plainBytes] = [CHUNK_DETAILS.values, CHUNK_DETAILS.plainBytes].map(numberAt);
  if (begin < MAGIC.length || end < begin || end > dataEnd) throw new Error('a column lies outside the file');
  if (values < 0 || plainBytes < 0) throw new Error('a column has a negative size');
  return { begin, end, details, values, plainBytes };
}

/** The chunks of each of these columns. */
export function chunksOf(footer: Footer, group: RowGroup, places: readonly number[]): Chunk[][] {
  const chunks = readList(group.chunks);
  if (chunks.length !== footer.columns.at(-1)?.endChunk) throw new Error('a row group does not match the schema');
  return places.map((place) => {
    const { firstChunk, endChunk } = footer.columns[place];
    return chunks.slice(firstChunk, endChunk).map((chunk) => chunkOf(chunk, footer.dataEnd));
  });
}
