import { type RecordBatch, type Schema, tableFromIPC } from 'apache-arrow';
import { SerrateError } from '../../core/error.ts';
import { checkUnchanged } from '../../storage/local.ts';
import { readRange } from '../../storage/ranges.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { failing } from '../../storage/system-error.ts';
import { withBuffers } from './decoded.ts';
import type { ExcerptPart } from './excerpt.ts';
import { acquireThread, type Outcome, type Thread } from './pool.ts';
import type { DecodeSizes, Excerpt } from './protocol.ts';

let cursorCount = 0;

/** A worker reads a local file itself. The bytes of any other are fetched first, so that no worker waits for them. */
async function excerptOf(stored: StoredFile, parts: readonly ExcerptPart[]): Promise<Excerpt> {
  const localPath = stored.stamp?.path;
  const fetched = parts.map((part) => {
    if (part instanceof Uint8Array) return part.slice();
    return localPath === undefined ? readRange(stored, part) : part;
  });
  return { parts: await Promise.all(fetched), localPath };
}

/** Damage is thrown as a plain Error. */
function ipcOf(outcome: Exclude<Outcome, { lost: true }>, file: string): Uint8Array<ArrayBuffer> | undefined {
  if ('crash' in outcome) {
    const message = `a Parquet worker stopped (${outcome.crash.message}). Check the free memory, and that parquet-wasm is installed.`;
    throw new SerrateError('IO', message, { file }, { cause: outcome.crash });
  }
  if (!('failure' in outcome)) return outcome.ipc;
  const { message, system } = outcome.failure;
  if (system === undefined) throw new Error(message);
  return failing('read it', file)(Object.assign(new Error(message), system));
}

/** The Arrow schema that parquet-wasm gives an excerpt. */
export async function decodeSchema(stored: StoredFile, parts: readonly ExcerptPart[]): Promise<Schema> {
  for (;;) {
    const excerpt = await excerptOf(stored, parts);
    const thread = acquireThread(1);
    const outcome = await thread.ask({ kind: 'schema', excerpt });
    thread.release();
    if (!('lost' in outcome)) return tableFromIPC(ipcOf(outcome, stored.path) ?? new Uint8Array()).schema;
  }
}

export interface CursorOptions {
  sizes: DecodeSizes;
  threads: number;
  /** Threads to avoid. */
  taken: readonly Thread[];
}

/**
 * Decodes an excerpt, a record batch for each call of `next`. Between calls it keeps no thread busy, so a loader that is
 * paused holds up no other. Where another file brings its worker down, it goes on in a new one.
 */
export class Cursor {
  thread: Thread;

  readonly #id = cursorCount++;
  readonly #stored: StoredFile;
  readonly #parts: readonly ExcerptPart[];
  readonly #options: CursorOptions;
  #rows = 0;
  #isOpen = false;
  #isClosed = false;

  constructor(stored: StoredFile, parts: readonly ExcerptPart[], options: CursorOptions) {
    this.#stored = stored;
    this.#parts = parts;
    this.#options = options;
    this.thread = acquireThread(options.threads, options.taken);
  }

  /** Undefined at the end. One call at a time. Throws once it is closed. */
  async next(): Promise<RecordBatch | undefined> {
    const { sizes, threads } = this.#options;
    for (;;) {
      this.#checkOpen();
      const excerpt = this.#isOpen ? undefined : await excerptOf(this.#stored, this.#parts);
      this.#checkOpen();
      this.#isOpen = true;
      const scan = excerpt && { ...excerpt, ...sizes, firstRow: this.#rows };
      const outcome = await this.thread.ask({ kind: 'next', cursor: this.#id, scan });
      await checkUnchanged(this.#stored);
      this.#checkOpen();
      if (!('lost' in outcome)) {
        const ipc = ipcOf(outcome, this.#stored.path);
        const batch = ipc && tableFromIPC(ipc).batches[0];
        this.#rows += batch?.numRows ?? 0;
        return batch && withBuffers(batch, [ipc.buffer]);
      }
      this.thread.release();
      this.thread = acquireThread(threads);
      this.#isOpen = false;
    }
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.thread.closeCursor(this.#id);
    this.thread.release();
  }

  #checkOpen(): void {
    if (!this.#isClosed) return;
    throw new SerrateError('IO', 'the file was closed while it was read. Open it again.', { file: this.#stored.path });
  }
}
