import { Message, type RecordBatch, RecordBatchFileWriter, RecordBatchStreamWriter, type Schema } from 'apache-arrow';
import { checkAttached } from './attached.ts';

/** Writes Arrow IPC a record batch at a time, waiting for each to be stored. */
export class IpcWriter {
  readonly #writer: RecordBatchFileWriter | RecordBatchStreamWriter;
  readonly #pieces: Uint8Array[] = [];
  readonly #store: (bytes: Uint8Array) => Promise<void>;

  constructor(form: 'file' | 'stream', schema: Schema, store: (bytes: Uint8Array) => Promise<void>) {
    this.#store = store;
    const pieces = this.#pieces;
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
    this.#writer = new Collecting().reset(undefined, schema);
  }

  async write(batch: RecordBatch): Promise<void> {
    checkAttached(batch.data);
    this.#writer.write(batch);
    await this.#flush();
  }

  async finish(): Promise<void> {
    this.#writer.finish();
    await this.#flush();
  }

  #flush(): Promise<void> {
    return this.#store(Buffer.concat(this.#pieces.splice(0)));
  }
}

/** A whole Arrow IPC stream, in memory. */
export async function ipcBytes(schema: Schema, batches: readonly RecordBatch[]): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  const writer = new IpcWriter('stream', schema, async (piece) => void pieces.push(piece));
  for (const batch of batches) await writer.write(batch);
  await writer.finish();
  return Buffer.concat(pieces);
}
