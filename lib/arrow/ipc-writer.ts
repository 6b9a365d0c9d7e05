import { Message, type RecordBatch, RecordBatchFileWriter, RecordBatchStreamWriter, type Schema } from 'apache-arrow';
import { checkAttached, detachedError } from './attached.ts';

/** Buffers of a record batch that are not written themselves, each with the pieces that take its place. */
export type StandIns = Map<ArrayBufferLike, Uint8Array[]>;

/** A smaller piece is quicker to copy beside its neighbours than to store by itself. */
const LEAST_BORROWED_BYTES = 64 << 10;

/** It adds views of what it writes to `pieces`. */
function collectingWriter(form: 'file' | 'stream', schema: Schema, pieces: Uint8Array[]): RecordBatchStreamWriter {
  // The library's own sink queues without bound, and gives no way to take only what is there.
  class Collecting extends (form === 'file' ? RecordBatchFileWriter : RecordBatchStreamWriter) {
    protected override _write(piece: ArrayBufferView): this {
      if (this._started && piece.byteLength > 0) {
        pieces.push(new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength));
        this._position += piece.byteLength;
      }
      return this;
    }

    // The library leaves the schema out of a file's stream, which the format requires and sequential readers need.
    protected override _writeSchema(own: Schema): this {
      super._writeSchema(own);
      return form === 'file' ? this._writeMessage(Message.from(own)) : this;
    }
  }
  return new Collecting().reset(undefined, schema);
}

/** Writes Arrow IPC a record batch at a time, waiting for each to be stored. Large buffers are stored where they lie. */
export class IpcWriter {
  readonly #writer: RecordBatchStreamWriter;
  readonly #pieces: Uint8Array[] = [];
  readonly #store: (bytes: Uint8Array) => Promise<void>;

  constructor(form: 'file' | 'stream', schema: Schema, store: (bytes: Uint8Array) => Promise<void>) {
    this.#store = store;
    this.#writer = collectingWriter(form, schema, this.#pieces);
  }

  async write(batch: RecordBatch, standIns?: StandIns): Promise<void> {
    checkAttached(batch.data);
    this.#writer.write(batch);
    await this.#flush(standIns);
  }

  async finish(): Promise<void> {
    this.#writer.finish();
    await this.#flush();
  }

  async #flush(standIns?: StandIns): Promise<void> {
    const runs: Uint8Array[][] = [[]];
    for (const piece of this.#pieces.splice(0).flatMap((own) => standIns?.get(own.buffer) ?? [own])) {
      if (piece.length < LEAST_BORROWED_BYTES) runs[runs.length - 1].push(piece);
      else runs.push([piece], []);
    }
    const joined = runs
      .filter(({ length }) => length > 0)
      .map((run) => (run[0].length < LEAST_BORROWED_BYTES ? Buffer.concat(run) : run[0]));
    // No piece is empty, unless its buffer was taken away meanwhile.
    const checkPieces = (): void => {
      if (joined.some(({ length }) => length === 0)) throw detachedError();
    };
    for (const piece of joined) await this.#store(piece).finally(checkPieces);
  }
}

/** A whole Arrow IPC stream, as views that borrow the record batches. */
export function streamPieces(schema: Schema, batches: Iterable<RecordBatch>): Uint8Array[] {
  const pieces: Uint8Array[] = [];
  const writer = collectingWriter('stream', schema, pieces);
  for (const batch of batches) writer.write(batch);
  writer.finish();
  return pieces;
}

/** What an IPC stream starts with. */
export function schemaMessage(schema: Schema): Buffer {
  const pieces: Uint8Array[] = [];
  collectingWriter('stream', schema, pieces);
  return Buffer.concat(pieces);
}
