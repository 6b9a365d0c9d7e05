import { setImmediate } from 'node:timers/promises';
import { addon } from '../../addon/addon.ts';
import { callNative, fromNative } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import type { GivenColumn, RowFormatOptions } from '../../addon/row-formats.ts';
import { returnBuffer, takeBuffer } from '../../batch/buffers.ts';
import type { Store } from '../format-writer.ts';

/** How the addon writes some columns. */
export interface RowFormat {
  handle: Handle<'rowFormat'>;
  inputs: string[];
}

interface Group {
  handle: Handle<'rowGroup'>;
  format: RowFormat;
  rows: number;
}

/** Groups differ a little in size, so buffers come in steps that let the next group use them again. */
const BUFFER_STEP_BYTES = 1 << 18;

export function openRowFormat(options: RowFormatOptions): RowFormat {
  const inputs = options.fields.map(({ name }) => name);
  return { handle: callNative(() => addon().openRowFormat(options), { inputs }), inputs };
}

/**
 * Copies rows into groups, which the addon's threads encode while the caller goes on, and stores their bytes in order.
 * A group's failure is thrown by a later call. One call at a time.
 */
export class GroupQueue {
  readonly #store: Store;
  readonly #threads: number;
  readonly #mostSent: number;
  readonly #idle: Handle<'rowGroup'>[] = [];
  /** Each settles once its group and all before it are stored, or never will be. None rejects. */
  readonly #sent: Promise<void>[] = [];
  #filling: Group | undefined;
  #sentRows = 0;
  #failure: { error: unknown } | undefined;

  /** Beside the group that is being filled, `mostSent` may be in memory. */
  constructor(store: Store, threads: number, mostSent: number) {
    this.#store = store;
    this.#threads = threads;
    this.#mostSent = mostSent;
  }

  /** `describe` is called again after each wait, as the caller's buffers may have gone meanwhile. */
  async append(format: RowFormat, rows: number, describe: () => GivenColumn[]): Promise<void> {
    for (let begin = 0; begin < rows; ) {
      this.#check();
      this.#filling ??= { handle: this.#idle.pop() ?? addon().newRowGroup(), format, rows: 0 };
      const group = this.#filling;
      const taken = callNative(() => addon().appendRows(format.handle, group.handle, describe(), begin, rows), format);
      group.rows += taken.rows;
      begin += taken.rows;
      if (taken.isFull) await this.send();
      if (begin < rows) await setImmediate();
    }
  }

  /** Ends the group that is being filled. Waits while too many are under way. */
  async send(): Promise<void> {
    const group = this.#filling;
    if (group === undefined) return;
    this.#filling = undefined;
    this.#sent.push(this.#encodeAndStore(group, this.#sentRows, this.#sent.at(-1)));
    this.#sentRows += group.rows;
    if (this.#sent.length > this.#mostSent) await this.#sent.shift();
    this.#check();
  }

  /** Stores all the rows. */
  async finish(): Promise<void> {
    await this.send();
    await this.#free();
    this.#check();
  }

  discard(): Promise<void> {
    this.#failure ??= { error: new Error('the output was discarded') };
    return this.#free();
  }

  #check(): void {
    if (this.#failure !== undefined) throw this.#failure.error;
  }

  async #free(): Promise<void> {
    await this.#sent.at(-1);
    if (this.#filling !== undefined) this.#idle.push(this.#filling.handle);
    this.#filling = undefined;
    for (const handle of this.#idle.splice(0)) addon().drop(handle);
  }

  async #encode({ handle, format }: Group, firstRow: number): Promise<Uint8Array<ArrayBuffer>> {
    const roomBytes = await addon().prepareRows(format.handle, handle, firstRow, this.#threads);
    const buffer = new Uint8Array(takeBuffer(Math.ceil(roomBytes / BUFFER_STEP_BYTES) * BUFFER_STEP_BYTES));
    return buffer.subarray(0, await addon().writeRows(format.handle, handle, buffer, this.#threads));
  }

  /** Failures wait their turn too, so that the first in the file is the one that is thrown. */
  async #encodeAndStore(group: Group, firstRow: number, earlier: Promise<void> | undefined): Promise<void> {
    const [encoded] = await Promise.allSettled([this.#encode(group, firstRow), earlier]);
    try {
      if (encoded.status === 'rejected') throw encoded.reason;
      if (this.#failure === undefined) await this.#store([encoded.value]);
      returnBuffer(encoded.value.buffer);
    } catch (error) {
      this.#failure ??= { error: fromNative(error, group.format) };
    }
    this.#idle.push(group.handle);
  }
}
