// The first rows as Arrow data, for a draft spec. Nothing else takes types from values.
import {
  type Data,
  Field,
  Map_,
  makeData,
  Null,
  type RecordBatch,
  Schema,
  Struct,
  Utf8,
  vectorFromArray,
} from 'apache-arrow';
import { listsOf, offsetsOf } from '../../arrow/lists.ts';
import { recordBatchOf } from '../../arrow/record-batch-of.ts';
import { SerrateError } from '../../core/error.ts';
import type { OpenOptions } from '../part.ts';
import { exactRow, firstLines, isEntryList, isObject, type JsonObject, NUMBER_MARK } from './lines.ts';

const [FIRST_BYTES, MOST_BYTES] = [1 << 20, 64 << 20];
/** What lies deeper is left out. */
const MOST_DEPTH = 16;
/** Objects are maps where they have more keys between them than this, and several times as many as each has. */
const [MOST_FIXED_KEYS, KEY_SPREAD] = [16, 4];

const isMissing = (value: unknown): boolean =>
  value === null ||
  value === undefined ||
  value === '' ||
  (typeof value === 'object' && Object.keys(value).length === 0);

function textOf(value: unknown): string | null {
  if (typeof value === 'boolean') return value ? '1' : '0';
  return typeof value === 'string' && value !== '' ? value.slice(value.startsWith(NUMBER_MARK) ? 1 : 0) : null;
}

function leavesOf(values: readonly unknown[]): Data {
  const texts = values.map(textOf);
  const isText = (value: unknown): boolean => typeof value === 'string' && value !== '' && value[0] !== NUMBER_MARK;
  const isInt64 = (text: string): boolean => text.length < 21 && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
  const given = texts.filter((text) => text !== null);
  const areWhole = given.every((text) => /^-?\d+$/.test(text));
  if (given.length === 0) return makeData({ type: new Null(), length: values.length });
  if (values.some(isText) || (areWhole && !given.every(isInt64))) return vectorFromArray(texts, new Utf8()).data[0];
  return vectorFromArray(texts.map((text) => (text === null ? null : areWhole ? BigInt(text) : Number(text)))).data[0];
}

function structOf(objects: readonly JsonObject[], depth: number): Data<Struct> {
  const names = [...new Set(objects.flatMap(Object.keys))];
  const cellsOf = (name: string): unknown[] => objects.map((own) => (Object.hasOwn(own, name) ? own[name] : null));
  const children = names.map((name) => dataOf(cellsOf(name), depth + 1));
  const type = new Struct(names.map((name, at) => new Field(name, children[at].type, true)));
  return makeData({ type, length: objects.length, nullCount: 0, children });
}

function mapsOf(maps: readonly JsonObject[][], depth: number): Data {
  const child = structOf(maps.flat(), depth);
  const type = new Map_(new Field('entries', child.type) as Map_['children'][0]);
  const valueOffsets = offsetsOf(maps.map(({ length }) => length));
  return makeData({ type, length: maps.length, nullCount: 0, valueOffsets, child });
}

function areMaps(objects: readonly JsonObject[]): boolean {
  const keys = objects.flatMap(Object.keys);
  const distinct = [...new Set(keys)];
  const isSpread = distinct.length > Math.max(MOST_FIXED_KEYS, (KEY_SPREAD * keys.length) / objects.length);
  return isSpread || distinct.every((key) => /^\d+$/.test(key));
}

function dataOf(values: readonly unknown[], depth: number): Data {
  const given = values.filter((value) => !isMissing(value));
  if (depth > MOST_DEPTH || given.every((value) => typeof value !== 'object')) return leavesOf(values);
  if (given.every(isObject)) {
    const objects = values.map((value) => (isObject(value) ? value : {}));
    if (!areMaps(given)) return structOf(objects, depth);
    return mapsOf(
      objects.map((own) => Object.entries(own).map(([key, value]) => ({ key, value }))),
      depth,
    );
  }
  if (given.every(isEntryList)) {
    return mapsOf(
      values.map((own) => (Array.isArray(own) ? own.map(({ key, value }) => ({ key, value })) : [])),
      depth,
    );
  }
  if (!given.some(Array.isArray)) return leavesOf(values);
  const lists = values.map((value) => (isMissing(value) ? [] : Array.isArray(value) ? value : [value]));
  return listsOf(
    dataOf(lists.flat(), depth + 1),
    lists.map(({ length }) => length),
  );
}

/** Lines that are no objects are passed over. */
export async function sampleRows(
  peek: () => AsyncIterable<Uint8Array>,
  rows: number,
  file: string,
  { input: { missing = [] } }: OpenOptions,
): Promise<{ batches: RecordBatch[] }> {
  let head = await firstLines(peek(), FIRST_BYTES);
  for (
    let sizeBytes = 4 * FIRST_BYTES;
    !head.isWhole && head.lines.length < rows && sizeBytes <= MOST_BYTES;
    sizeBytes *= 4
  )
    head = await firstLines(peek(), sizeBytes);
  const lines = head.lines.filter((line) => line.trim() !== '').slice(0, rows);
  const objects = lines.map(exactRow).filter((row) => row !== undefined);
  if (objects.length === 0) {
    const message = 'none of the first lines is a JSON object of up to 16 MiB. Write one object a line.';
    throw new SerrateError('BAD_DATA', message, { file });
  }
  for (const object of missing.length > 0 ? objects : [])
    for (const [key, value] of Object.entries(object)) if (missing.includes(textOf(value) ?? '')) object[key] = null;
  const { type, children } = structOf(objects, 0);
  return { batches: [recordBatchOf(new Schema(type.children), children, objects.length)] };
}
