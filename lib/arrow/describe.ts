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
  readonly #dictionaries = new WeakMap<Vector, Map<string | undefined, [id: number, parts: ArrayDescription[]]>>();

  /** `lend` gives a buffer itself, or a copy. */
  constructor(lend = (view: Uint8Array): Uint8Array => view) {
    this.#lend = lend;
  }

  /** As a feature reads it. `type` is what `inputType` gives for a path, and `steps` is the path below the column. */
  describeInput(data: Data, type: ArrayDescription, steps: readonly number[]): ArrayDescription {
    const [format, , , , , below = []] = type;
    if (format[0] !== '+') return this.describe(data, format);
    const children = format === '+m' ? data.children[0].children : [data.children[steps[0] ?? 0]];
    const described = below.map((own, at) => this.describeInput(children[at], own, steps.slice(1)));
    return [format, data.length, data.offset ?? 0, this.#validity(data), [this.#buffer(data.valueOffsets)], described];
  }

  /**
   * Any type but a union. apache-arrow slices every buffer but its bitmaps, to which `offset` applies. `given` replaces
   * the format of a scalar, or of a dictionary's entries.
   */
  describe(data: Data, given?: string): ArrayDescription {
    const type = data.type as AnyType;
    const { length, offset = 0 } = data;
    const validity = this.#validity(data);
    if (type.typeId === TYPE.dictionary) {
      const indices = [this.#buffer(data.values)];
      return [
        formatOf(type.indices),
        length,
        offset,
        validity,
        indices,
        [],
        ...this.#dictionary(data.dictionary, given),
      ];
    }
    const format = given ?? formatOf(type);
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

  #validity(data: Data): Uint8Array | undefined {
    const hasNulls = data.typeId !== TYPE.null && data.nullBitmap?.length > 0 && data.nullCount !== 0;
    return hasNulls ? this.#buffer(data.nullBitmap) : undefined;
  }

  #buffer(view: ArrayBufferView | undefined): Uint8Array {
    return ArrayBuffer.isView(view) && view.byteLength > 0 ? this.#lend(view as Uint8Array) : NO_BYTES;
  }

  #dictionary(dictionary: Vector | undefined, format?: string): [id: number, parts: ArrayDescription[]] {
    if (dictionary === undefined) return [0, []];
    const byFormat = this.#dictionaries.get(dictionary) ?? new Map();
    const known = byFormat.get(format) ?? [
      ++dictionaryCount,
      dictionary.data.map((part) => this.describe(part, format)),
    ];
    this.#dictionaries.set(dictionary, byFormat.set(format, known));
    return known;
  }
}
