import type { Data, RecordBatch, Schema, Vector } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import type { ArrayDescription, BatchDescription } from '../../addon/arrow.ts';
import { checkAttached } from '../../arrow/attached.ts';
import { COLUMN_CURE, hasColumn, LABEL_CURE, matchColumns } from '../../arrow/column-names.ts';
import { type AnyType, isSupported, listFormat, scalarFormat, TYPE } from '../../arrow/types.ts';
import { isBatchBuffer } from '../../batch/buffers.ts';
import { SerrateError } from '../../core/error.ts';

/**
 * `now`: used before JavaScript runs again. `later`: borrowed by other threads. `own`: likewise, but out of the caller's
 * reach. `copy`: never borrowed.
 */
export type Lending = 'now' | 'later' | 'own' | 'copy';

export interface LentBatch extends BatchDescription {
  /**
   * The buffers that the caller could take away, whose memory the addon pins while it reads. Even an empty list has it
   * allow for memory that another addon made, as the LZ4 codec's is.
   */
  borrowed: readonly ArrayBufferLike[];
}

const EMPTY = new Uint8Array(0);
/** Over all describers, as the addon knows a dictionary by its number across splits. */
let dictionaryCount = 0;

function copyOf<T extends ArrayBufferView>(view: T): T {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice() as ArrayBufferView as T;
}

/** No pin stops a resizable buffer from shrinking, or a batch's from being used again once it is released. */
function canBorrow(buffer: ArrayBufferLike): boolean {
  return !(buffer as ArrayBuffer).resizable && !isBatchBuffer(buffer);
}

function buffersOf(arrays: readonly ArrayDescription[], buffers = new Set<ArrayBufferLike>()): Set<ArrayBufferLike> {
  for (const [, , , validity, views, children, , dictionaryParts] of arrays) {
    if (validity !== undefined) buffers.add(validity.buffer);
    for (const view of views) if (view !== EMPTY) buffers.add(view.buffer);
    if (children !== undefined) buffersOf(children, buffers);
    if (dictionaryParts !== undefined) buffersOf(dictionaryParts, buffers);
  }
  return buffers;
}

/** Tells the addon where the buffers of some columns are, for record batch after record batch. */
export class ArrowDescriber {
  readonly #columns: readonly string[];
  readonly #labelColumns: readonly string[];
  readonly #lending: Lending;
  readonly #file: string | undefined;
  readonly #dictionaries = new WeakMap<Vector, [id: number, parts: ArrayDescription[]]>();
  #schema: Schema | undefined;
  #places: number[] = [];

  constructor(columns: readonly string[], labelColumns: readonly string[], lending: Lending, file?: string) {
    this.#columns = columns;
    this.#labelColumns = labelColumns;
    this.#lending = lending === 'later' && !addon().canBorrow() ? 'copy' : lending;
    this.#file = file;
  }

  /** Throws where a column is absent or of a type that cannot be read. */
  check(schema: Schema): void {
    if (schema === this.#schema) return;
    const file = this.#file;
    const names = schema.fields.map(({ name }) => name);
    const cure = (column: string): string => (hasColumn(column, this.#labelColumns) ? LABEL_CURE : COLUMN_CURE);
    this.#places = matchColumns(this.#columns, names, { file }, cure);
    for (const [input, place] of this.#places.entries()) {
      const { type } = schema.fields[place];
      if (isSupported(type)) continue;
      const message = `the type ${type} is not supported. Cast it to numbers or text, or to lists or maps of them.`;
      throw new SerrateError('BAD_DATA', message, { file, column: this.#columns[input] });
    }
    this.#schema = schema;
  }

  describe(batch: RecordBatch): LentBatch {
    this.check(batch.schema);
    const columns = this.#places.map((place, input) => {
      const data = batch.data.children[place];
      if (this.#lending !== 'own') checkAttached(data, { file: this.#file, column: this.#columns[input] });
      return this.#array(data);
    });
    const borrowed = this.#lending === 'later' ? [...buffersOf(columns)] : [];
    return { source: batch, rows: batch.numRows, columns, borrowed };
  }

  #lend<T extends ArrayBufferView>(view: T | undefined): T | Uint8Array {
    if (!ArrayBuffer.isView(view) || view.byteLength === 0) return EMPTY;
    if (this.#lending === 'now' || this.#lending === 'own') return view;
    return this.#lending === 'later' && canBorrow(view.buffer) ? view : copyOf(view);
  }

  /** apache-arrow slices every buffer but its bitmaps, to which `offset` applies. */
  #array(data: Data): ArrayDescription {
    const type = data.type as AnyType;
    const { length, offset = 0, nullBitmap } = data;
    const hasNulls = type.typeId !== TYPE.null && nullBitmap?.length > 0 && data.nullCount !== 0;
    const validity = hasNulls ? this.#lend(nullBitmap) : undefined;
    if (type.typeId === TYPE.dictionary) {
      const format = scalarFormat(type.indices) ?? '';
      return [format, length, offset, validity, [this.#lend(data.values)], [], ...this.#dictionary(data.dictionary)];
    }
    const format = scalarFormat(type);
    if (format !== undefined) {
      const isView = format[0] === 'v';
      const own = isView
        ? [data.values, ...data.variadicBuffers]
        : 'uUzZ'.includes(format)
          ? [data.valueOffsets, data.values]
          : [data.values];
      return [format, length, offset, validity, own.map((buffer) => this.#lend(buffer))];
    }
    const children = type.typeId === TYPE.map ? data.children[0].children : data.children;
    const nested = type.typeId === TYPE.map ? '+m' : (listFormat(type) ?? '');
    return [
      nested,
      length,
      offset,
      validity,
      [this.#lend(data.valueOffsets)],
      children.map((child) => this.#array(child)),
    ];
  }

  #dictionary(dictionary: Vector | undefined): [id: number, parts: ArrayDescription[]] {
    if (dictionary === undefined) return [0, []];
    const known = this.#dictionaries.get(dictionary) ?? [
      ++dictionaryCount,
      dictionary.data.map((part) => this.#array(part)),
    ];
    this.#dictionaries.set(dictionary, known);
    return known;
  }
}
