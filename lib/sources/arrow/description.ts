import type { Data, Field, RecordBatch, Schema } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import type { ArrayDescription, BatchDescription } from '../../addon/arrow.ts';
import { checkAttached } from '../../arrow/attached.ts';
import { COLUMN_CURE, hasColumn, LABEL_CURE } from '../../arrow/column-names.ts';
import { inputType, resolveColumns } from '../../arrow/column-paths.ts';
import { ArrayDescriber, NO_BYTES } from '../../arrow/describe.ts';
import { isBatchBuffer } from '../../batch/buffers.ts';
import type { KeptSchema } from '../../batch/kept-schema.ts';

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

function copyOf(view: Uint8Array): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
}

/** No pin stops a resizable buffer from shrinking, or a batch's from being used again once it is released. */
function canBorrow(buffer: ArrayBufferLike): boolean {
  return !(buffer as ArrayBuffer).resizable && !isBatchBuffer(buffer);
}

function buffersOf(arrays: readonly ArrayDescription[], buffers = new Set<ArrayBufferLike>()): Set<ArrayBufferLike> {
  for (const { 3: validity, 4: views, 5: children, 7: dictionaryParts } of arrays) {
    if (validity !== undefined) buffers.add(validity.buffer);
    for (const view of views) if (view !== NO_BYTES) buffers.add(view.buffer);
    if (children !== undefined) buffersOf(children, buffers);
    if (dictionaryParts !== undefined) buffersOf(dictionaryParts, buffers);
  }
  return buffers;
}

/** Record batches that were parsed apart have equal schemas of their own. This misses nested and marked fields. */
function isSameField(one: Field, other: Field): boolean {
  if (one.name !== other.name || one.metadata?.size || other.metadata?.size) return false;
  if (one.type.constructor !== other.type.constructor) return false;
  for (const key in one.type) if (one.type[key] !== other.type[key]) return false;
  return true;
}

/** Tells the addon where the buffers of some columns are, for record batch after record batch. */
export class BatchDescriber {
  readonly #columns: readonly string[];
  readonly #labelColumns: readonly string[];
  readonly #lending: Lending;
  readonly #file: string | undefined;
  readonly #arrays = new ArrayDescriber((view) => this.#lend(view));
  #schema: Schema | undefined;
  #inputs: { place: number; steps: number[]; type: ArrayDescription }[] = [];

  constructor(columns: readonly string[], labelColumns: readonly string[], lending: Lending, file?: string) {
    this.#columns = columns;
    this.#labelColumns = labelColumns;
    this.#lending = lending === 'later' && !addon().canBorrow() ? 'copy' : lending;
    this.#file = file;
  }

  /** Throws where a column is absent or of a type that cannot be read. */
  check(schema: Schema): void {
    if (schema === this.#schema) return;
    const { fields } = schema;
    const known = this.#schema?.fields;
    if (known?.length === fields.length && fields.every((field, at) => isSameField(field, known[at]))) return;
    const cure = (column: string): string => (hasColumn(column, this.#labelColumns) ? LABEL_CURE : COLUMN_CURE);
    this.#inputs = resolveColumns(this.#columns, fields, { file: this.#file }, cure).map((path) => ({
      place: path[0],
      steps: path.slice(1),
      type: inputType(fields[path[0]], path),
    }));
    this.#schema = schema;
  }

  describe(batch: RecordBatch, kept?: KeptSchema): LentBatch {
    this.check(batch.schema);
    // Many paths may lead into one struct, which is checked whole.
    const checked: Data[] = [];
    const columns = this.#inputs.map(({ place, steps, type }, input) => {
      checked[place] ??= this.#attached(batch.data.children[place], this.#columns[input]);
      return this.#arrays.describeInput(checked[place], type, steps);
    });
    const inputs = { rows: batch.numRows, columns, borrowed: this.#borrowedBy(columns) };
    return kept ? this.withKept(inputs, kept.names, kept.columnsIn(batch, this.#file)) : inputs;
  }

  /** Adds arrays of any type, as the last columns. */
  withKept(batch: BatchDescription & Partial<LentBatch>, names: readonly string[], arrays: Data[]): LentBatch {
    const kept = arrays.map((data, at) => this.#arrays.describe(this.#attached(data, names[at])));
    const borrowed = [...(batch.borrowed ?? []), ...this.#borrowedBy(kept)];
    return { ...batch, columns: [...batch.columns, ...kept], keptColumns: kept.length, borrowed };
  }

  #attached(data: Data, column: string): Data {
    if (this.#lending !== 'own') checkAttached(data, { file: this.#file, column });
    return data;
  }

  #borrowedBy(arrays: ArrayDescription[]): ArrayBufferLike[] {
    return this.#lending === 'later' ? [...buffersOf(arrays)] : [];
  }

  #lend(view: Uint8Array): Uint8Array {
    if (this.#lending === 'now' || this.#lending === 'own') return view;
    return this.#lending === 'later' && canBorrow(view.buffer) ? view : copyOf(view);
  }
}
