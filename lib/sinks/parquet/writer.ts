import { makeData, RecordBatch, type Schema, Struct, vectorFromArray } from 'apache-arrow';
import type * as Wasm from 'parquet-wasm';
import { ipcBytes } from '../../arrow/ipc-writer.ts';
import type { RowWriter, Store } from '../format-writer.ts';

/** A row group is held in memory until it is full, and is the unit that readers share out and shuffle. */
const GROUP_ROWS = 1 << 17;
const GROUP_BYTES = 64 << 20;

/**
 * parquet-wasm pulls record batches as its output is drained, which bounds memory. It checks no schemas, and frees
 * its memory only at the end of its input, so even a failed file is run to its end.
 */
export class ParquetWriter implements RowWriter {
  readonly #wasm: typeof Wasm;
  readonly #schema: Schema;
  readonly #input: WritableStreamDefaultWriter<Wasm.RecordBatch>;
  readonly #drained: Promise<void>;
  #isEmpty = true;
  #isDiscarded = false;
  #failure: unknown;

  static async open(schema: Schema, store: Store): Promise<ParquetWriter> {
    return new ParquetWriter(await import('parquet-wasm'), schema, store);
  }

  private constructor(wasm: typeof Wasm, schema: Schema, store: Store) {
    this.#wasm = wasm;
    this.#schema = schema;
    let control: TransformStreamDefaultController;
    const { readable, writable } = new TransformStream({ start: (controller) => (control = controller) });
    this.#input = writable.getWriter();
    this.#drained = this.#drain(readable, store).catch((error) => {
      this.#failure ??= error;
      control.error(error);
    });
  }

  async write(batch: RecordBatch): Promise<void> {
    this.#isEmpty = false;
    const table = this.#wasm.Table.fromIPCStream(await ipcBytes(this.#schema, [batch]));
    const [copy] = table.recordBatches();
    table.free();
    await this.#input.write(copy).catch(async (cause) => {
      // The library cancels its input without a reason, which the drain then learns.
      await this.#drained;
      this.#failure ??= new Error('the Parquet encoder stopped early', { cause });
    });
    if (this.#failure !== undefined) throw this.#failure;
  }

  async finish(): Promise<void> {
    if (this.#isEmpty) await this.write(this.#emptyBatch());
    await this.#end();
    if (this.#failure !== undefined) throw this.#failure;
  }

  discard(): Promise<void> {
    this.#isDiscarded = true;
    return this.#end();
  }

  /** The library takes its schema from the first record batch. */
  #emptyBatch(): RecordBatch {
    const { fields } = this.#schema;
    const children = fields.map(({ type }) => vectorFromArray([], type).data[0]);
    return new RecordBatch(this.#schema, makeData({ type: new Struct(fields), length: 0, children }));
  }

  async #end(): Promise<void> {
    // Closing fails only where the input is closed already, or after a failure that is recorded.
    await Promise.allSettled([this.#input.close(), this.#drained]);
  }

  async #drain(batches: ReadableStream, store: Store): Promise<void> {
    const { WriterPropertiesBuilder, Compression, transformParquetStream } = this.#wasm;
    const properties = new WriterPropertiesBuilder()
      .setCompression(Compression.SNAPPY)
      .setMaxRowGroupSize(GROUP_ROWS)
      .setMaxRowGroupBytes(GROUP_BYTES)
      .build();
    for await (const chunk of await transformParquetStream(batches, properties)) {
      if (this.#isDiscarded || this.#failure !== undefined) continue;
      await store(chunk).catch((error) => {
        this.#failure = error;
      });
    }
  }
}
