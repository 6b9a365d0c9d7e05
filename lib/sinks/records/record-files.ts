import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Records } from '../../addon/records.ts';
import { returnBuffer } from '../../batch/buffers.ts';
import type { Batch } from '../../batch/types.ts';
import type { StagedFile, StagedFolder } from '../../storage/storage.ts';
import { recordBytes } from './records.ts';

/** Some records, and the file in the export that they are appended to. */
export interface RecordRun {
  name: string;
  records: Records;
  /** Nothing more will come for the file. */
  isLast?: boolean;
}

/** Where the files go, and how many threads may serialise. */
interface RecordOutput {
  folder: StagedFolder;
  threads: number;
}

/** Fewer calls between zlib's thread and this one. */
const GZIP_OPTIONS = { chunkSize: 1 << 20 };

/** Serialises several batches at once, and appends their records to files in the order in which they came. */
export class RecordFiles {
  readonly #output: RecordOutput;
  readonly #isGzip: boolean;
  readonly #open = new Map<string, StagedFile>();
  /** One for each batch that is under way. */
  readonly #pendingWrites: Promise<void>[] = [];

  private constructor(output: RecordOutput, isGzip: boolean) {
    this.#output = output;
    this.#isGzip = isGzip;
  }

  /** Completes the files that `fill` wrote to. When it settles, no work is under way. */
  static async write<T>(output: RecordOutput, isGzip: boolean, fill: (files: RecordFiles) => Promise<T>): Promise<T> {
    const files = new RecordFiles(output, isGzip);
    try {
      const result = await fill(files);
      await files.#pendingWrites.at(-1);
      for (const name of [...files.#open.keys()]) await files.#commit(name);
      return result;
    } finally {
      await Promise.allSettled(files.#pendingWrites);
      await Promise.all([...files.#open.values()].map((file) => file.abort()));
    }
  }

  /** Waits only while too much is under way. It releases the batch. */
  async add(batch: Batch, runs: RecordRun[]): Promise<void> {
    const contents = runs.map(({ records }) => this.#bytesOf(records));
    const serialised = Promise.allSettled(contents).then(() => batch.release());
    const earlier = this.#pendingWrites.at(-1);
    const write = serialised.then(async () => {
      await earlier;
      for (const [at, run] of runs.entries()) await this.#append(run, await contents[at]);
    });
    write.catch(() => {}); // Its failure is thrown where it is awaited, later.
    this.#pendingWrites.push(write);
    if (this.#pendingWrites.length <= 2 * this.#output.threads) return;
    await this.#pendingWrites[0];
    this.#pendingWrites.shift();
  }

  /** Each run is a gzip member of its own, so that they are compressed in parallel. */
  async #bytesOf(records: Records): Promise<Uint8Array> {
    const bytes = await recordBytes(records, this.#output.threads);
    if (!this.#isGzip) return bytes;
    const compressed = await promisify(gzip)(bytes, GZIP_OPTIONS);
    returnBuffer(bytes.buffer as ArrayBuffer);
    return compressed;
  }

  async #append({ name, isLast }: RecordRun, bytes: Uint8Array): Promise<void> {
    const file = this.#open.get(name) ?? (await this.#output.folder.createFile(name));
    this.#open.set(name, file);
    await file.write(bytes);
    if (!this.#isGzip) returnBuffer(bytes.buffer as ArrayBuffer);
    if (isLast) await this.#commit(name);
  }

  async #commit(name: string): Promise<void> {
    await this.#open.get(name)?.commit();
    this.#open.delete(name);
  }
}
