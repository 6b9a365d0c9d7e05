import { Message, type RecordBatch, RecordBatchFileWriter, RecordBatchStreamWriter, type Schema } from 'apache-arrow';
import { checkAttached, detachedError } from './attached.ts';

/** Buffers of a record batch that are not written themselves, each with the pieces that take its place. */
export type StandIns = Map<ArrayBufferLike, Uint8Array[]>;

type Store = (pieces: readonly Uint8Array[]) => Promise<void>;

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

/** Writes Arrow IPC a record batch at a time, waiting for each to be stored. `store` gets views of its buffers. */
export class IpcWriter {
  readonly #writer: RecordBatchStreamWriter;
  readonly #pieces: Uint8Array[] = [];
  readonly #store: Store;

  constructor(form: 'file' | 'stream', schema: Schema, store: Store) {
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
    const pieces = this.#pieces.splice(0).flatMap((own) => standIns?.get(own.buffer) ?? [own]);
    // No piece is empty, unless its buffer was taken away meanwhile.
    await this.#store(pieces).finally(() => {
      if (pieces.some(({ length }) => length === 0)) throw detachedError();
    });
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
