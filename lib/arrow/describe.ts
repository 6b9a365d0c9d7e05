import { Data, type DataType, type Vector } from 'apache-arrow';
import type { ArrayDescription } from '../addon/arrow.ts';
import { ownType } from './own-type.ts';
import { type AnyType, listFormat, scalarFormat, TYPE } from './types.ts';

/** Stands for an absent or empty buffer. */
export const NO_BYTES = new Uint8Array(0);
/** Over all describers, as the addon knows a dictionary by its number across splits. */
let dictionaryCount = 0;

/** A map is a list of structs, and a time or a decimal is a fixed number of bytes. */
export function formatOf(type: DataType): string {
  const format = scalarFormat(type as AnyType) ?? listFormat(type as AnyType);
  if (format !== undefined) return format;
  if (type.typeId === TYPE.map) return '+l';
  if (type.typeId === TYPE.struct) return '+s';
  const { stride, ArrayType } = new Data(ownType(type), 0, 0);
  return `w:${stride * ArrayType.BYTES_PER_ELEMENT}`;
}

/** A type that has no dictionaries, as an array of no items. */
export function describeType(type: DataType): ArrayDescription {
  return [formatOf(type), 0, 0, undefined, [], type.children?.map((field) => describeType(field.type))];
}

/** Tells the addon where the buffers of arrays are. A dictionary that several share is described once. */
export class ArrayDescriber {
  readonly #lend: (view: Uint8Array) => Uint8Array;
  readonly #dictionaries = new WeakMap<Vector, [id: number, parts: ArrayDescription[]]>();

  /** `lend` gives a buffer itself, or a copy. */
  constructor(lend = (view: Uint8Array): Uint8Array => view) {
    this.#lend = lend;
  }

  /** As a feature reads it: a map has its keys and values for children. */
  describeInput(data: Data): ArrayDescription {
    const described = this.describe(data);
    if (data.typeId !== TYPE.map) return described;
    const [, length, offset, validity, buffers, children] = described;
    return ['+m', length, offset, validity, buffers, children?.[0][5]];
  }

  /** Any type but a union. apache-arrow slices every buffer but its bitmaps, to which `offset` applies. */
  describe(data: Data): ArrayDescription {
    const type = data.type as AnyType;
    const { length, offset = 0, nullBitmap } = data;
    const hasNulls = type.typeId !== TYPE.null && nullBitmap?.length > 0 && data.nullCount !== 0;
    const validity = hasNulls ? this.#buffer(nullBitmap) : undefined;
    if (type.typeId === TYPE.dictionary) {
      const indices = [this.#buffer(data.values)];
      return [formatOf(type.indices), length, offset, validity, indices, [], ...this.#dictionary(data.dictionary)];
    }
    const format = formatOf(type);
    if (format[0] === '+') {
      const children = data.children.map((child) => this.describe(child));
      return [format, length, offset, validity, [this.#buffer(data.valueOffsets)], children];
    }
    const own =
      format[0] === 'v'
        ? [data.values, ...data.variadicBuffers]
        : 'uUzZ'.includes(format)
          ? [data.valueOffsets, data.values]
          : [data.values];
    return [format, length, offset, validity, own.map((buffer) => this.#buffer(buffer))];
  }

  #buffer(view: ArrayBufferView | undefined): Uint8Array {
    return ArrayBuffer.isView(view) && view.byteLength > 0 ? this.#lend(view as Uint8Array) : NO_BYTES;
  }

  #dictionary(dictionary: Vector | undefined): [id: number, parts: ArrayDescription[]] {
    if (dictionary === undefined) return [0, []];
    const known = this.#dictionaries.get(dictionary) ?? [
      ++dictionaryCount,
      dictionary.data.map((part) => this.describe(part)),
    ];
    this.#dictionaries.set(dictionary, known);
    return known;
  }
}
