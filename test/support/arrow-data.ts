// Builds one Arrow array from plain values. A type is a name from SCALAR_TYPES, `list<T>`, `largeList<T>`,
// `fixedList3<T>`, `map<K,V>` or `dictionary<index,T>`. The slot under each null holds junk, as the format allows, so a
// reader that ignores validity is caught.
import * as arrow from 'apache-arrow';

const { Field, makeData, ...typeClasses } = arrow;

export const INTEGER_TYPES = ['int8', 'int16', 'int32', 'int64', 'uint8', 'uint16', 'uint32', 'uint64'];
export const FLOAT_TYPES = ['float16', 'float32', 'float64'];
export const TEXT_TYPES = ['utf8', 'largeUtf8', 'utf8View', 'binary', 'largeBinary', 'binaryView'];
export const SCALAR_TYPES = ['null', 'bool', ...INTEGER_TYPES, ...FLOAT_TYPES, ...TEXT_TYPES];

const JUNK_TEXT = 'junk';
const JUNK_NUMBER = 77;
const VIEW_BYTES = 16;
const INLINE_BYTES = 12;

const scalarType = (name) => new typeClasses[name[0].toUpperCase() + name.slice(1)]();

function parse(typeName) {
  const [, kind = typeName, size, inner] = typeName.match(/^([a-zA-Z]+)(\d*)<(.*)>$/) ?? [];
  const [, first, second] = inner?.match(/^(\w+|\w+<\w+,\w+>),(.*)$/) ?? [];
  return { kind, size: Number(size || 1), inner, first, second };
}

function junkOf(typeName) {
  const { kind, size, inner, first, second } = parse(typeName);
  if (kind === 'map') return new Map([[junkOf(first), junkOf(second)]]);
  if (kind === 'dictionary') return junkOf(second);
  if (inner) return Array(size).fill(junkOf(inner));
  return TEXT_TYPES.includes(kind) ? JUNK_TEXT : JUNK_NUMBER;
}

function bitmapOf(flags) {
  const bitmap = new Uint8Array(Math.ceil(flags.length / 8));
  for (const [index, flag] of flags.entries()) if (flag) bitmap[index >> 3] |= 1 << (index & 7);
  return bitmap;
}

function offsetsOf(parts, typeName) {
  const offsets = new Int32Array(parts.length + 1);
  for (const [index, part] of parts.entries()) offsets[index + 1] = offsets[index] + part.length;
  return typeName.startsWith('large') ? BigInt64Array.from(offsets, BigInt) : offsets;
}

/** The bits of a value that float16 holds exactly. */
function halfOf(value) {
  if (value < 0) return 0x8000 | halfOf(-value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 0x7e00 : 0x7c00;
  const exponent = Math.max(Math.floor(Math.log2(value)), -14);
  return ((exponent + 14) << 10) + value * 2 ** (10 - exponent);
}

/** Long texts go to two buffers in turn. */
function viewsOf(texts) {
  const views = Buffer.alloc(texts.length * VIEW_BYTES);
  const buffers = [Buffer.alloc(0), Buffer.from(JUNK_TEXT)];
  for (const [index, text] of texts.entries()) {
    const at = index * VIEW_BYTES;
    views.writeInt32LE(text.length, at);
    text.copy(views, at + 4, 0, INLINE_BYTES);
    if (text.length <= INLINE_BYTES) continue;
    views.writeInt32LE(index % 2, at + 8);
    views.writeInt32LE(buffers[index % 2].length, at + 12);
    buffers[index % 2] = Buffer.concat([buffers[index % 2], text]);
  }
  return { views: new Uint8Array(views), variadicBuffers: buffers.map((buffer) => new Uint8Array(buffer)) };
}

function scalarParts(name, values) {
  const type = scalarType(name);
  if (name === 'bool') return { type, data: bitmapOf(values) };
  if (!TEXT_TYPES.includes(name)) {
    const convert = name.endsWith('int64') ? BigInt : name === 'float16' ? halfOf : Number;
    return { type, data: type.ArrayType.from(values, (value) => convert(value)) };
  }
  const texts = values.map((text) => Buffer.from(text));
  if (name.endsWith('View')) return { type, ...viewsOf(texts) };
  return { type, valueOffsets: offsetsOf(texts, name), data: new Uint8Array(Buffer.concat(texts)) };
}

function listParts({ kind, size, inner }, lists, lead) {
  const child = dataOf(inner, lists.flat(), lead);
  const item = new Field('item', child.type, true);
  if (kind === 'fixedList') return { type: new arrow.FixedSizeList(size, item), child };
  const type = kind === 'list' ? new arrow.List(item) : new arrow.LargeList(item);
  return { type, valueOffsets: offsetsOf(lists, kind), child };
}

function mapParts({ first, second }, maps, lead) {
  const keys = maps.map((map) => [...map.keys()]);
  const weights = maps.flatMap((map) => [...map.values()]);
  const children = [dataOf(first, keys.flat(), lead), dataOf(second, weights, lead)];
  const entry = new arrow.Struct([new Field('key', children[0].type), new Field('value', children[1].type, true)]);
  const child = makeData({ type: entry, length: weights.length, children });
  return { type: new arrow.Map_(new Field('entries', entry)), valueOffsets: offsetsOf(keys, 'map'), child };
}

/**
 * The dictionary comes in two parts, as after a delta. It starts with an unused entry that is neither a number nor an
 * id, where its type has one. Every other null is an index of a null entry.
 */
function dictionaryData({ first, second }, values, lead) {
  const entries = [FLOAT_TYPES.includes(second) ? Infinity : junkOf(second), ...new Set([null, ...values])];
  const places = new Map(entries.map((entry, place) => [entry, place]));
  const indices = values.map((value, at) => (value === null && at % 2 === 0 ? null : places.get(value)));
  const half = entries.length >> 1;
  const parts = [entries.slice(0, half), entries.slice(half)].map((part) => dataOf(second, part, lead));
  const { type, values: data, nullBitmap } = dataOf(first, indices);
  return makeData({
    type: new arrow.Dictionary(parts[0].type, type),
    length: values.length,
    data,
    nullBitmap: indices.includes(null) ? nullBitmap : undefined,
    dictionary: new arrow.Vector(parts),
  });
}

function unslicedData(typeName, values, lead) {
  const type = parse(typeName);
  const { length } = values;
  if (type.kind === 'null') return makeData({ type: new arrow.Null(), length });
  if (type.kind === 'dictionary') return dictionaryData(type, values, lead);
  const nullBitmap = values.includes(null) ? bitmapOf(values.map((value) => value !== null)) : undefined;
  const junk = junkOf(typeName);
  const slots = values.map((value) => value ?? junk);
  const nestedParts = type.kind === 'map' ? mapParts : listParts;
  return makeData({
    length,
    nullBitmap,
    ...(type.inner ? nestedParts(type, slots, lead) : scalarParts(typeName, slots)),
  });
}

/** One column. With `lead`, it and its children are slices that start that far into longer arrays. */
export function dataOf(typeName, values, lead = 0) {
  if (lead === 0) return unslicedData(typeName, values, lead);
  const margin = Array.from({ length: lead }, (_, index) => values.at(-1 - index) ?? null);
  return unslicedData(typeName, [...margin, ...values, ...margin], lead).slice(lead, values.length);
}
