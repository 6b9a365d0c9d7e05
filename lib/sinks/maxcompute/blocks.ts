import { text } from 'node:stream/consumers';
import type { RecordBatch, Schema } from 'apache-arrow';
import { z } from 'zod';
import { streamPieces } from '../../arrow/ipc-writer.ts';
import { SerrateError } from '../../core/error.ts';
import type { TableClient } from '../../storage/maxcompute/client.ts';
import type { WriteSession } from './write-session.ts';

/** A block is held until the service has it, so that it can be sent again. */
const BLOCK_BYTES = 64 << 20;
/** What a record batch costs beside its buffers. */
const COLUMN_BYTES = 512;
const replySchema = z.object({ CommitMessage: z.string() });

/** Sends one rank's rows to a write session, a block while the next fills. */
export class Blocks {
  readonly #client: TableClient;
  readonly #session: WriteSession;
  readonly #schema: Schema;
  readonly #ranks: number;
  /** The service's commit message for each block, which names the attempt that succeeded. */
  readonly #receipts: string[] = [];
  #nextNumber: number;
  #batches: RecordBatch[] = [];
  #sizeBytes = 0;
  #sending: Promise<void> | undefined;

  constructor(client: TableClient, session: WriteSession, schema: Schema, shard: { index: number; count: number }) {
    this.#client = client;
    this.#session = session;
    this.#schema = schema;
    this.#ranks = shard.count;
    this.#nextNumber = shard.index;
  }

  /** It keeps the record batch. */
  async add(batch: RecordBatch): Promise<void> {
    this.#batches.push(batch);
    this.#sizeBytes += batch.data.byteLength + COLUMN_BYTES * batch.numCols;
    if (this.#sizeBytes >= BLOCK_BYTES) await this.#flush();
  }

  /** Gives what the commit needs. */
  async finish(): Promise<string[]> {
    if (this.#batches.length > 0) await this.#flush();
    await this.#sending;
    return this.#receipts;
  }

  async #flush(): Promise<void> {
    await this.#sending;
    const { mostBlocks } = this.#session;
    if (this.#nextNumber >= mostBlocks) {
      const message = `one write takes ${mostBlocks} blocks of ${BLOCK_BYTES >> 20} MiB, shared among its ranks. Write to several partitions.`;
      throw new SerrateError('LIMIT', message, { file: this.#client.path.file });
    }
    this.#sending = this.#send(this.#nextNumber, streamPieces(this.#schema, this.#batches));
    // The next flush reports a failure.
    this.#sending.catch(() => {});
    this.#nextNumber += this.#ranks;
    this.#batches = [];
    this.#sizeBytes = 0;
  }

  async #send(number: number, pieces: Uint8Array[]): Promise<void> {
    const steps = ['sessions', this.#session.id, 'data'];
    const { CommitMessage } = await this.#client.retrying('send its rows', async (failures) => {
      const query = { block_number: number, attempt_number: failures };
      return replySchema.parse(JSON.parse(await text(await this.#client.askStorage({ steps, query, pieces }))));
    });
    this.#receipts.push(CommitMessage);
  }
}
