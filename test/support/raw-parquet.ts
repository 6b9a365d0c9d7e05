// Parquet files put together byte by byte, for forms that today's writers do not make. A Thrift struct is an object
// whose keys are field ids; a number is an i32, and a bigint an i64.
import { crc32 } from 'node:zlib';

export const TYPE = { boolean: 0, int32: 1, int64: 2, int96: 3, byteArray: 6 };
export const [REQUIRED, OPTIONAL, REPEATED] = [0, 1, 2];

function varint(value) {
  const rest = BigInt(value) >> 7n;
  return rest === 0n ? [Number(value)] : [Number(BigInt(value) & 127n) | 128, ...varint(rest)];
}

function typeOf(value) {
  if (typeof value === 'object') return Array.isArray(value) ? 9 : 12;
  return { number: 5, bigint: 6, string: 8, boolean: value ? 1 : 2 }[typeof value];
}

function thrift(value) {
  if (typeof value === 'boolean') return [];
  if (typeof value === 'string') return [...varint(Buffer.byteLength(value)), ...Buffer.from(value)];
  if (typeof value !== 'object') return varint((BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
  if (Array.isArray(value)) return [0xf0 | typeOf(value[0] ?? {}), ...varint(value.length), ...value.flatMap(thrift)];
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return [...fields.flatMap(([id, field]) => [typeOf(field), ...thrift(Number(id)), ...thrift(field)]), 0];
}

export const leaf = (name, repetition, type, more = {}) => [{ 1: type, 3: repetition, 4: name, ...more }];

/** `converted` is 1 for a map, 2 for its entries and 3 for a list. */
export function group(name, repetition, children, converted) {
  return [{ 3: repetition, 4: name, 5: children.length, 6: converted }, ...children.flat()];
}

export const int32s = (...values) => Buffer.from(Int32Array.from(values).buffer);

/** As runs of one each. */
export function levels(...values) {
  return Buffer.concat([int32s(2 * values.length), Buffer.from(values.flatMap((level) => [2, level]))]);
}

/** A data page of version 1. `header` adds to its PageHeader, and `details` to its DataPageHeader. */
export function page(count, parts, { header = {}, details = {}, hasChecksum = false } = {}) {
  const body = Buffer.concat(parts);
  const checksum = hasChecksum ? crc32(body) | 0 : undefined;
  const fields = { 1: 0, 2: body.length, 3: body.length, 4: checksum, 5: { 1: count, 2: 0, 3: 3, 4: 3, ...details } };
  return { count, bytes: Buffer.concat([Buffer.from(thrift({ ...fields, ...header })), body]) };
}

/** One row group. `chunks` has the pages of each leaf, and `footer` adds to the FileMetaData. */
export function rawParquet(columns, rows, chunks, { footer = {}, codec = 0 } = {}) {
  let offset = 4;
  const described = chunks.map((pages) => {
    const [count, size] = [(own) => own.count, (own) => own.bytes.length].map((of) =>
      BigInt(pages.reduce((total, own) => total + of(own), 0)),
    );
    offset += Number(size);
    return { 2: 0n, 3: { 4: codec, 5: count, 6: size, 7: size, 9: BigInt(offset) - size } };
  });
  const schema = group('schema', REQUIRED, columns);
  const metadata = thrift({ 1: 1, 2: schema, 3: BigInt(rows), 4: [{ 1: described, 3: BigInt(rows) }], ...footer });
  const pages = chunks.flat().map(({ bytes }) => bytes);
  const magic = Buffer.from('PAR1');
  return Buffer.concat([magic, ...pages, Buffer.from(metadata), int32s(metadata.length), magic]);
}
