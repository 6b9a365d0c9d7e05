import { Data, type DataType, type Field, FixedSizeList, LargeList, List, Map_, Struct } from 'apache-arrow';
import { SerrateError } from '../core/error.ts';
import { LARGEST_INT32 } from '../core/limits.ts';
import { checkAttached } from './attached.ts';
import { bitmapOf, checkRange, copyBytes, INLINE_VIEW_BYTES, VIEW_BYTES } from './buffers.ts';
import { ownType } from './own-type.ts';
import { type AnyType, TYPE } from './types.ts';

/** Some items, each from one of several arrays of one type. A null source gives a null. */
export interface Picks {
  sources: (Data | null)[];
  items: number[];
}

type Numbers = Int32Array;
const LARGE_TYPES: readonly number[] = [TYPE.largeBinary, TYPE.largeUtf8, TYPE.largeList];

/** The type that `take` gives: dictionaries are decoded, as each source may have its own. */
export function takenType(type: AnyType): DataType {
  if (type.typeId === TYPE.dictionary) return takenType(type.dictionary);
  const fields = (type.children ?? []).map((field): Field => field.clone({ type: takenType(field.type) }));
  if (type.typeId === TYPE.list) return new List(fields[0]);
  if (type.typeId === TYPE.largeList) return new LargeList(fields[0]);
  if (type.typeId === TYPE.fixedSizeList) return new FixedSizeList(type.listSize, fields[0]);
  if (type.typeId === TYPE.map) return new Map_(fields[0] as Map_['children'][0]);
  return type.typeId === TYPE.struct ? new Struct(fields) : ownType(type);
}

export function canTake(type: AnyType): boolean {
  if (type.typeId === TYPE.dictionary) return canTake(type.dictionary);
  return type.typeId !== TYPE.union && (type.children ?? []).every((field) => canTake(field.type));
}

/** Follows dictionary indices, and turns null items into null sources. */
function resolve(picks: Picks): Picks {
  const { sources, items } = picks;
  if (sources.every((source) => source === null || (source.nullCount === 0 && !source.dictionary))) return picks;
  const resolved: Picks = { sources: [], items: [] };
  for (let at = 0; at < items.length; at++) {
    let source = sources[at];
    let item = items[at];
    if (source?.dictionary && source.getValid(item)) {
      item = Number(source.values[item]);
      const parts = source.dictionary.data;
      let part = 0;
      while (part + 1 < parts.length && item >= parts[part].length) item -= parts[part++].length;
      source = parts[part];
      checkRange(item, item + 1, source?.length ?? 0);
    }
    resolved.sources.push(source?.getValid(item) ? source : null);
    resolved.items.push(item);
  }
  return resolved;
}

/** The offsets of the picks in a new array. `lengthOf` gives the length of what a source's offsets point into. */
function takeOffsets({ sources, items }: Picks, lengthOf: (source: Data) => number): Int32Array {
  const offsets = new Int32Array(items.length + 1);
  for (let at = 0; at < items.length; at++) {
    const source = sources[at];
    const begin = source ? Number(source.valueOffsets[items[at]]) : 0;
    const end = source ? Number(source.valueOffsets[items[at] + 1]) : 0;
    if (source) checkRange(begin, end, lengthOf(source));
    if (offsets[at] + end - begin > LARGEST_INT32)
      throw new SerrateError('LIMIT', 'a column has over 2^31 bytes or values in one batch. Use smaller batches.');
    offsets[at + 1] = offsets[at] + end - begin;
  }
  return offsets;
}

function takeBytes({ sources, items }: Picks, offsets: Int32Array): Uint8Array {
  const bytes = new Uint8Array(offsets[items.length]);
  for (let at = 0; at < items.length; at++) {
    const source = sources[at];
    if (source === null) continue;
    const begin = Number(source.valueOffsets[items[at]]);
    copyBytes(source.values, begin, begin + offsets[at + 1] - offsets[at], bytes, offsets[at]);
  }
  return bytes;
}

function takeFixedWidth(type: AnyType, { sources, items }: Picks, stride: number): Numbers {
  const values: Numbers = new type.ArrayType(items.length * stride);
  for (let at = 0; at < items.length; at++) {
    const source = sources[at];
    if (source) checkRange(0, (items[at] + 1) * stride, source.values.length);
    for (let part = 0; source && part < stride; part++)
      values[at * stride + part] = source.values[items[at] * stride + part];
  }
  return values;
}

/** Long texts are copied to one new buffer, so that the result neither holds on to its sources' nor is written with them. */
function takeViews(type: AnyType, picks: Picks): [views: Numbers, texts: Uint8Array] {
  const views = takeFixedWidth(type, picks, VIEW_BYTES);
  const words = new Int32Array(views.buffer);
  const texts: Uint8Array[] = [];
  let sizeBytes = 0;
  for (const [at, source] of picks.sources.entries()) {
    const [length, , buffer, offset] = words.subarray(4 * at, 4 * at + 4);
    if (source === null || length <= INLINE_VIEW_BYTES) continue;
    checkRange(offset, offset + length, source.variadicBuffers[buffer]?.length ?? 0);
    texts.push(source.variadicBuffers[buffer].subarray(offset, offset + length));
    words.set([0, sizeBytes], 4 * at + 2);
    sizeBytes += length;
  }
  return [views, new Uint8Array(Buffer.concat(texts))];
}

/** The picked items as one new array. `type` is a `takenType`. Damaged buffers are a RangeError. */
export function take(type: AnyType, picks: Picks): Data {
  for (const source of new Set(picks.sources)) if (source !== null) checkAttached(source);
  return takeAttached(type, picks);
}

function takeAttached(type: AnyType, given: Picks): Data {
  const picks = resolve(given);
  const { sources, items } = picks;
  const { length } = items;
  const nullCount = sources.filter((source) => source === null).length;
  const validity = nullCount > 0 ? bitmapOf(length, (at) => sources[at] !== null) : undefined;
  const make = (offsets?: unknown, values?: unknown, children: Data[] = [], variadic: Uint8Array[] = []): Data =>
    new Data(type, 0, length, nullCount, [offsets, values, validity] as never, children, undefined, variadic);
  const widened = (offsets: Int32Array): Int32Array | BigInt64Array =>
    LARGE_TYPES.includes(type.typeId) ? BigInt64Array.from(offsets, BigInt) : offsets;
  const below: Picks = { sources: [], items: [] };
  const pickBelow = (source: Data | null, begin: number, end: number): void => {
    for (let item = begin; item < end; item++) {
      below.sources.push(source?.children[0] ?? null);
      below.items.push(item);
    }
  };

  switch (type.typeId as number) {
    case TYPE.null:
      return new Data(type, 0, length, length);
    case TYPE.bool: {
      const bitOf = (source: Data, bit: number): boolean => ((source.values[bit >> 3] >> (bit & 7)) & 1) === 1;
      return make(
        undefined,
        bitmapOf(length, (at) => sources[at] !== null && bitOf(sources[at], sources[at].offset + items[at])),
      );
    }
    case TYPE.binary:
    case TYPE.utf8:
    case TYPE.largeBinary:
    case TYPE.largeUtf8: {
      const offsets = takeOffsets(picks, ({ values }) => values.length);
      return make(widened(offsets), takeBytes(picks, offsets));
    }
    case TYPE.binaryView:
    case TYPE.utf8View: {
      const [views, texts] = takeViews(type, picks);
      return make(undefined, views, [], [texts]);
    }
    case TYPE.list:
    case TYPE.largeList:
    case TYPE.map: {
      const offsets = takeOffsets(picks, ({ children }) => children[0].length);
      for (const [at, source] of sources.entries())
        if (source)
          pickBelow(source, Number(source.valueOffsets[items[at]]), Number(source.valueOffsets[items[at] + 1]));
      return make(widened(offsets), undefined, [takeAttached(type.children[0].type, below)]);
    }
    case TYPE.fixedSizeList:
      for (const [at, source] of sources.entries())
        pickBelow(source, items[at] * type.listSize, (items[at] + 1) * type.listSize);
      return make(undefined, undefined, [takeAttached(type.children[0].type, below)]);
    case TYPE.struct: {
      const childAt = (field: Field, at: number): Data =>
        takeAttached(field.type, { sources: sources.map((source) => source?.children[at] ?? null), items });
      return make(undefined, undefined, type.children.map(childAt));
    }
    default:
      return make(undefined, takeFixedWidth(type, picks, make().stride));
  }
}
