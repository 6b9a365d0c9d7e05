// The Arrow types that columns are decoded as, where they differ from those that a file states.
import { Binary, DataType, Dictionary, Field, Int32, Utf8 } from 'apache-arrow';
import { TYPE } from '../../arrow/types.ts';
import type { SelectedColumn } from './excerpt.ts';
import { CHUNK_DETAILS, PAGE_COUNT } from './field-ids.ts';
import type { Chunk } from './footer.ts';
import { readInteger, readList, readStruct } from './thrift.ts';

const DICTIONARY_PAGE = 2;
/** PLAIN_DICTIONARY and RLE_DICTIONARY. */
const DICTIONARY_ENCODINGS = [2, 8];
/** Counts the indices and the dictionary, which crosses again with each record batch, so a large one gains nothing. */
const MOST_BYTES_A_VALUE = 2;

/** A writer turns to plain pages once a dictionary is full, and parquet-wasm would hash those to build another. */
function hasOnlyIndices({ details }: Chunk): boolean {
  if (!details.has(CHUNK_DETAILS.pageCounts)) return false;
  return readList(details.get(CHUNK_DETAILS.pageCounts))
    .map(readStruct)
    .filter((count) => readInteger(count.get(PAGE_COUNT.pageType)) !== DICTIONARY_PAGE)
    .every((count) => DICTIONARY_ENCODINGS.includes(readInteger(count.get(PAGE_COUNT.encoding))));
}

/** Asks for text as a dictionary where it is stored as a small one: no key is then copied or looked up twice. */
export function preferDictionary(selection: SelectedColumn): SelectedColumn {
  const { field, chunks } = selection;
  if (field.typeId !== TYPE.utf8 && field.typeId !== TYPE.binary) return selection;
  const [chunk] = chunks;
  if (chunk.plainBytes > MOST_BYTES_A_VALUE * chunk.values || !hasOnlyIndices(chunk)) return selection;
  return { ...selection, field: new Field(field.name, new Dictionary(field.type, new Int32()), field.nullable) };
}

function plainType(type: DataType): DataType {
  if (type.typeId === TYPE.utf8View) return new Utf8();
  if (type.typeId === TYPE.binaryView) return new Binary();
  if (DataType.isDictionary(type))
    return new Dictionary(plainType(type.dictionary), type.indices, type.id, type.isOrdered);
  return type.children?.length ? Object.create(type, { children: { value: type.children.map(withoutViews) } }) : type;
}

/** parquet-wasm states the view types that a writer recorded, but decodes such columns as plain text and bytes. */
export function withoutViews(field: Field): Field {
  return field.clone({ type: plainType(field.type) });
}
