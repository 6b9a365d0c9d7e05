import type { Data, DataType, Schema } from 'apache-arrow';
import type { BatchDescription } from '../../addon/arrow.ts';
import { namesOf } from '../../arrow/data.ts';
import { takenType } from '../../arrow/take.ts';
import { checkTakeable, type KeptColumn, placesToKeep, takeKept } from '../../batch/kept.ts';
import { SerrateError } from '../../core/error.ts';
import type { Split } from '../../sources/part.ts';

/** The kept columns of one record batch. Held batches are in source order by split, and then by serial. */
interface Held {
  split: number;
  serial: number;
  columns: Data[];
}

const isBefore = (a: Held, b: Held): boolean => a.split < b.split || (a.split === b.split && a.serial < b.serial);

/**
 * Keeps Arrow columns of any type. The addon never sees them: it passes each row's number through, and they are taken
 * from the record batches, which are held until no later batch can need them.
 */
export class KeptRows {
  readonly #names: readonly string[];
  readonly #window: { windowRows: number };
  readonly #held = new Map<number, Held>();
  /** The furthest record batch that had been drawn on when that many rows had been handed over. */
  readonly #marks: { position: number; furthest: Held }[] = [];
  readonly #places = new WeakMap<Schema, number[]>();
  /** The row and serial of each row. The blocks of one long record batch share them, as they share its columns. */
  readonly #pairs = new WeakMap<BatchDescription['columns'], Uint32Array>();
  #types: DataType[] | undefined;
  #splits = 0;
  #serials = 0;
  #position = 0;

  constructor(names: readonly string[], window: { windowRows: number }) {
    this.#names = names;
    this.#window = window;
  }

  /** The split with the row numbers as one more input. Splits must come in order. */
  numbered(split: Split): Split {
    const number = this.#splits++;
    const { begin: wantedBegin = 0, end: wantedEnd = Infinity } = split.native.filter ?? {};
    const hold = (description: BatchDescription, first: number, end: number): BatchDescription =>
      this.#hold(description, first, end, number, split.file);
    async function* data(): AsyncIterable<BatchDescription> {
      let passed = 0;
      for await (const description of (split.data?.() ?? []) as AsyncIterable<BatchDescription>) {
        const { rows, begin = 0 } = description;
        yield hold(description, begin + Math.max(wantedBegin - passed, 0), Math.min(begin + wantedEnd - passed, rows));
        passed += rows - begin;
      }
    }
    return { ...split, data };
  }

  /** For a rank with no rows of its own, whose empty batch must still have the columns. Reads one record batch. */
  async learnTypes(splits: Iterable<Split>): Promise<void> {
    for (const { data, file } of splits) {
      for await (const { source } of (data?.() ?? []) as AsyncIterable<BatchDescription>) {
        if (source !== undefined) return void this.#placesIn(source.schema, file);
      }
    }
  }

  /** The kept columns for a batch's row numbers. Batches must come in order. */
  take(numbers: Uint8Array, sourceRows: number): KeptColumn[] {
    const pairs = new Uint32Array(numbers.buffer, numbers.byteOffset, numbers.length / 4);
    const items: number[] = [];
    const held: Held[] = [];
    let furthest: Held | undefined;
    for (let at = 0; at < pairs.length; at += 2) {
      const own = this.#held.get(pairs[at + 1]) as Held;
      if (furthest === undefined || isBefore(furthest, own)) furthest = own;
      items.push(pairs[at]);
      held.push(own);
    }
    const columns = (this.#types ?? []).map((type, column): KeptColumn => {
      const sources = held.map(({ columns }) => columns[column]);
      return takeKept(this.#names[column], type, { sources, items });
    });
    this.#position += sourceRows;
    if (furthest !== undefined) this.#marks.push({ position: this.#position, furthest });
    // A row's window is over, and all earlier rows are out, one window after it was handed over.
    while (this.#marks.length > 0 && this.#marks[0].position + this.#window.windowRows <= this.#position) {
      const [mark] = this.#marks.splice(0, 1);
      for (const other of this.#held.values()) if (isBefore(other, mark.furthest)) this.#held.delete(other.serial);
    }
    return columns;
  }

  /** Numbers the rows from `first` to `end`, which no other split wants. */
  #hold(description: BatchDescription, first: number, end: number, split: number, file?: string): BatchDescription {
    const { source, rows } = description;
    const serial = this.#serials++ % 2 ** 31;
    if (source !== undefined) {
      const columns = this.#placesIn(source.schema, file).map((place) => source.data.children[place]);
      if (first < end) this.#held.set(serial, { split, serial, columns });
    }
    const pairs = this.#pairs.get(description.columns) ?? new Uint32Array(2 * (source?.numRows ?? rows));
    this.#pairs.set(description.columns, pairs);
    for (let row = first; row < end; row++) {
      pairs[2 * row] = row;
      pairs[2 * row + 1] = serial;
    }
    return { ...description, columns: [...description.columns, ['l', rows, 0, undefined, [pairs]]] };
  }

  #placesIn(schema: Schema, file: string | undefined): number[] {
    const known = this.#places.get(schema);
    if (known !== undefined) return known;
    const places = placesToKeep(this.#names, namesOf(schema), file);
    const types = places.map((place) => takenType(schema.fields[place].type));
    this.#types ??= types;
    for (const [at, type] of types.entries()) {
      const place = { file, column: this.#names[at] };
      checkTakeable(type, place);
      if (String(type) === String(this.#types[at])) continue;
      throw new SerrateError(
        'BAD_DATA',
        `it is ${type} here and ${this.#types[at]} elsewhere. A kept column needs one type.`,
        place,
      );
    }
    this.#places.set(schema, places);
    return places;
  }
}
