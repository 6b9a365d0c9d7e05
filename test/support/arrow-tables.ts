// Builds Arrow data from plain values. A type is a name from LEAF_TYPES, or `list<name>`. The slot under each null
// holds junk, as the format allows, so a reader that ignores validity is caught.
import {
  Field,
  Float32,
  Float64,
  Int32,
  Int64,
  List,
  makeData,
  Null,
  RecordBatch,
  Schema,
  Struct,
  Table,
  Utf8,
} from 'apache-arrow';

const LEAF_TYPES = { utf8: Utf8, int32: Int32, int64: Int64, float32: Float32, float64: Float64, null: Null };
const JUNK_TEXT = 'junk';
const JUNK_NUMBER = 77;

function validityOf(values) {
  if (!values.includes(null)) return undefined;
  const bitmap = new Uint8Array(Math.ceil(values.length / 8));
  for (const [index, value] of values.entries()) if (value !== null) bitmap[index >> 3] |= 1 << (index & 7);
  return bitmap;
}

function offsetsOf(parts) {
  const offsets = new Int32Array(parts.length + 1);
  for (const [index, part] of parts.entries()) offsets[index + 1] = offsets[index] + part.length;
  return offsets;
}

function unslicedData(typeName, values, lead) {
  const common = { length: values.length, nullBitmap: validityOf(values) };
  const itemType = typeName.match(/^list<(.*)>$/)?.[1];
  if (itemType) {
    const lists = values.map((list) => list ?? [itemType === 'utf8' ? JUNK_TEXT : JUNK_NUMBER]);
    const child = dataOf(itemType, lists.flat(), lead);
    const type = new List(new Field('item', child.type, true));
    return makeData({ ...common, type, valueOffsets: offsetsOf(lists), child });
  }
  const type = new LEAF_TYPES[typeName]();
  if (typeName === 'null') return makeData({ type, length: values.length });
  if (typeName === 'utf8') {
    const texts = values.map((text) => Buffer.from(text ?? JUNK_TEXT));
    return makeData({ ...common, type, valueOffsets: offsetsOf(texts), data: new Uint8Array(Buffer.concat(texts)) });
  }
  const convert = typeName === 'int64' ? BigInt : Number;
  return makeData({ ...common, type, data: type.ArrayType.from(values, (value) => convert(value ?? JUNK_NUMBER)) });
}

/** One column. With `lead`, it and its children are slices that start that far into longer arrays. */
export function dataOf(typeName, values, lead = 0) {
  if (lead === 0) return unslicedData(typeName, values, lead);
  const margin = Array.from({ length: lead }, (_, index) => values.at(-1 - index) ?? null);
  return unslicedData(typeName, [...margin, ...values, ...margin], lead).slice(lead, values.length);
}

/** A record batch of `[name, data]` pairs. */
export function recordBatchOf(columns) {
  const fields = columns.map(([name, data]) => new Field(name, data.type, true));
  const children = columns.map(([, data]) => data);
  const struct = makeData({ type: new Struct(fields), length: children[0].length, children });
  return new RecordBatch(new Schema(fields), struct);
}

/** A table of the columns in `types` (name → type), with a new chunk at each row number in `cuts`. */
export function tableOf(types, rows, { cuts = [], lead = 0 } = {}) {
  const bounds = [0, ...cuts.map((cut) => Math.min(cut, rows.length)).sort((a, b) => a - b), rows.length];
  const chunks = bounds.slice(1).map((end, index) => {
    const cellsOf = (name) => rows.slice(bounds[index], end).map((row) => row[name]);
    return recordBatchOf(Object.entries(types).map(([name, type]) => [name, dataOf(type, cellsOf(name), lead)]));
  });
  return new Table(chunks[0].schema, chunks);
}

/** A table whose one column is `x`. */
export function columnOf(type, values, layout) {
  const rows = values.map((x) => ({ x }));
  return tableOf({ x: type }, rows, layout);
}
