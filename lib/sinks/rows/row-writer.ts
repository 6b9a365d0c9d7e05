import type { Schema } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import type { GivenColumn } from '../../addon/row-formats.ts';
import { checkAttached } from '../../arrow/attached.ts';
import { ArrayDescriber } from '../../arrow/describe.ts';
import { type Column, rowSlicesOf } from '../column.ts';
import type { RowWriter, Store } from '../format-writer.ts';
import { GroupQueue, openRowFormat, type RowFormat } from './group-queue.ts';
import { arrowSchemaText } from './parquet-schema.ts';
import { rowFieldOf } from './row-fields.ts';

export interface RowSettings {
  format: 'parquet' | 'csv' | 'jsonl';
  escapeFormulas: boolean;
  threads: number;
}

/** All threads share a Parquet row group's columns, so one is encoded while the one before is stored. */
const MOST_SENT_ROW_GROUPS = 2;
/** A thread takes a group of text whole. Beyond this many, storing them sets the pace. */
const MOST_SENT_TEXT_GROUPS = 32;

export function textQueue(store: Store, threads: number): GroupQueue {
  return new GroupQueue(store, threads, Math.min(2 * threads, MOST_SENT_TEXT_GROUPS));
}

/** Parquet, CSV or JSON Lines, which the addon encodes. */
export class NativeRowWriter implements RowWriter {
  escapedCells = 0;

  readonly #store: Store;
  readonly #isText: boolean;
  readonly #format: RowFormat;
  readonly #queue: GroupQueue;
  readonly #describer = new ArrayDescriber();
  #head: Promise<void> | undefined;

  constructor(schema: Schema, store: Store, { format, escapeFormulas, threads }: RowSettings) {
    const fields = schema.fields.map((field) => rowFieldOf(field));
    this.#store = store;
    this.#isText = format !== 'parquet';
    this.#format = openRowFormat(
      format === 'parquet'
        ? { format, fields, arrowSchema: arrowSchemaText(schema) }
        : { format, fields, escapeFormulas },
    );
    this.#queue = this.#isText ? textQueue(store, threads) : new GroupQueue(store, threads, MOST_SENT_ROW_GROUPS);
  }

  async write(columns: readonly Column[]): Promise<void> {
    await this.#storeHead();
    for (const { rows, places } of rowSlicesOf(columns)) {
      await this.#queue.append(this.#format, rows, () =>
        places.map(([chunk, first], at): GivenColumn => {
          const { name: column, interleaving } = columns[at];
          checkAttached(chunk, { column });
          return [this.#describer.describe(chunk), first, interleaving?.run ?? 0, interleaving?.stride ?? 0];
        }),
      );
    }
    // Whoever reads a pipe gets each write's lines without waiting for the next.
    if (this.#isText) await this.#queue.send();
  }

  /** The rows that follow start another group. */
  endGroup(): Promise<void> {
    return this.#queue.send();
  }

  async finish(): Promise<void> {
    const { handle } = this.#format;
    await this.#storeHead();
    await this.#queue.finish();
    await this.#store([callNative(() => addon().tailOfRows(handle))]);
    this.escapedCells = addon().countEscapedCells(handle);
    addon().drop(handle);
  }

  async discard(): Promise<void> {
    await this.#queue.discard();
    addon().drop(this.#format.handle);
  }

  #storeHead(): Promise<void> {
    this.#head ??= this.#store([addon().headOfRows(this.#format.handle)]);
    return this.#head;
  }
}
