import { addon } from '../addon/addon.ts';
import type { Batch } from '../batch/types.ts';
import type { LoadSettings } from '../encoder/options.ts';
import { labelColumnsOf, type Selection } from '../encoder/plan.ts';
import type { Runtime } from '../encoder/runtime.ts';
import { SerrateError } from '../error.ts';
import type { Part } from '../formats/part.ts';
import { BatchStream } from './batch-stream.ts';
import { Run } from './run.ts';
import { closeParts, openSource, type Source, totalBytesOf } from './source.ts';

export interface LoaderStats {
  /** Handed over so far. */
  rows: number;
  batches: number;
  /** Skipped under `onBadRow`, among the rows read so far. */
  badRows: number;
  /** Left out under `dropRemainder`. */
  droppedRows: number;
  /** How long the consumer has waited for batches. */
  waitMs: number;
}

/** One pass over a source. */
export interface Loader extends AsyncIterable<Batch> {
  readonly stats: Readonly<LoaderStats>;
  /** The most rows that a batch can have. */
  readonly maxRows: number;
  /** Ends the loop, and frees threads and files. Leaving the loop does the same. */
  close(): Promise<void>;
}

export class SourceLoader implements Loader {
  readonly stats: LoaderStats = { rows: 0, batches: 0, badRows: 0, droppedRows: 0, waitMs: 0 };
  readonly maxRows: number;

  readonly #runtime: Runtime;
  readonly #source: Source;
  readonly #settings: LoadSettings;
  readonly #selection: Selection;
  #parts: Part[] = [];
  #run: Run | undefined;
  #isStarted = false;
  #isClosed = false;

  constructor(runtime: Runtime, source: Source, settings: LoadSettings) {
    this.#runtime = runtime;
    this.#source = source;
    this.#settings = settings;
    const { spec } = runtime.model;
    this.#selection = {
      features: settings.features,
      labelColumns: settings.mode === 'predict' ? undefined : labelColumnsOf(spec),
    };
    this.maxRows = settings.batchSize;
    runtime.planFor(this.#selection);
  }

  [Symbol.asyncIterator](): AsyncIterator<Batch> {
    if (this.#isStarted)
      throw new SerrateError('BAD_OPTION', 'a loader makes one pass. Call batches again for the next.');
    this.#isStarted = true;
    return this.#iterate();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([this.#run?.close(), closeParts(this.#parts.splice(0))]);
  }

  async #open(): Promise<BatchStream | undefined> {
    const runtime = this.#runtime;
    const { batchSize, onBadRow, prefetch, signal, onProgress, input, copy } = this.#settings;
    signal?.throwIfAborted();
    const plan = runtime.planFor(this.#selection);
    this.#parts = await openSource(this.#source, {
      ...plan.purpose,
      input: { ...runtime.model.spec.input, ...input },
      copy,
    });
    const splits = this.#parts.flatMap((part) => part.read(plan));
    await runtime.warm();
    if (this.#isClosed) return undefined;

    const { engine, tuning } = runtime.engineFor(plan, batchSize);
    const { threads } = runtime;
    const pipeline = addon().openBatcher(engine, { threads, skipsBadRows: onBadRow === 'skip', batchRows: batchSize });
    const totalBytes = totalBytesOf(this.#parts);
    this.#run = new Run(pipeline, splits, { inputs: plan.inputs, threads, tuning, signal, onProgress, totalBytes });
    return new BatchStream(this.#run, plan, prefetch ?? 2 * threads);
  }

  async *#iterate(): AsyncGenerator<Batch, void> {
    const { stats } = this;
    try {
      let waitStart = performance.now();
      const stream = this.#isClosed ? undefined : await this.#open();
      const run = this.#run;
      while (stream !== undefined && run !== undefined) {
        const delivered = await stream.next();
        stats.waitMs += performance.now() - waitStart;
        if (run.isClosed) return;
        if (delivered === undefined || delivered.sourceRows > delivered.batch.rows || stats.batches === 0) {
          run.report(delivered === undefined);
          stats.badRows = run.badRows;
        }
        if (delivered === undefined) return;
        stats.rows += delivered.batch.rows;
        stats.batches++;
        yield delivered.batch;
        waitStart = performance.now();
      }
    } finally {
      await this.close();
    }
  }
}
