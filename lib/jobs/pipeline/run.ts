import { addon } from '../../addon/addon.ts';
import { fromNative, isNativeError, type Names } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import type { ReadTuning, SplitSummary } from '../../addon/splits.ts';
import { SerrateError, warn } from '../../core/error.ts';
import { Loans } from '../../sources/arrow/loans.ts';
import { answerRequests } from '../../sources/parquet/requests.ts';
import type { Split, SplitData } from '../../sources/part.ts';
import { rowNameOf } from '../../sources/row-name.ts';
import type { StoredFile } from '../../storage/storage.ts';

export interface Progress {
  rows: number;
  /** Of the files as they are stored. */
  bytes: number;
  /** Where the size of every file is known. */
  totalBytes?: number;
  /** In its place where the rows have been counted: how many this pass will read. */
  totalRows?: number;
}

export interface RunOptions {
  inputs: readonly string[];
  threads: number;
  tuning: ReadTuning;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  totalBytes?: number;
  totalRows?: number;
  onSplit?(split: Split, summary: SplitSummary): void;
}

const PROGRESS_INTERVAL_MS = 100;
/** Splits that wait in the pipeline, so that it goes on while this thread is busy. Those that are pushed hold data. */
const SPLITS_AHEAD = 64;
/** For each thread of a GPU: the dozen short splits that it joins, for two blocks under way and one to come. */
const GPU_SPLITS_AHEAD = 48;
/** Enough requests at once to hide a remote store's latency. */
const LEAST_PUSHED_SPLITS = 4;
/** A service that prepares each answer takes longer than a store. */
const LEAST_SLOW_SPLITS = 8;
/** How much of one split is pushed ahead, in the pipeline's blocks for each thread. A GPU has twice as many. */
const BLOCKS_AHEAD = 8;

function checkRowCount(
  { rows, wantedRows, native: { firstRow = 0, filter }, file }: Split,
  summary: SplitSummary,
): void {
  const readRows = summary.endRow - firstRow;
  const isWhole = rows === undefined || readRows === rows || readRows >= (filter?.end ?? Infinity);
  if (isWhole && (wantedRows ?? summary.wantedRows) === summary.wantedRows) return;
  const message = 'the file has changed since its rows were counted. Read it again once it is complete.';
  throw new SerrateError('INCOMPATIBLE', message, { file });
}

/** Feeds splits to a native pipeline, puts file and column names into its errors, and ends it. */
export class Run {
  readonly pipeline: Handle<'pipeline'>;
  /** As of the last report. */
  rows = 0;
  badRows = 0;
  filteredRows = 0;

  readonly #options: RunOptions;
  readonly #dictionaries = addon().newDictionaries();
  readonly #loans = new Loans();
  readonly #names = new Map<number, Names>();
  /** The data being pushed, which is told at once when the run ends, even while it is waited on. */
  readonly #pumped = new Set<AsyncIterator<unknown>>();
  readonly #timer: NodeJS.Timeout | undefined;
  readonly #abort = (): void => this.#fail(this.#options.signal?.reason);
  readonly #checkLoans = (): void => this.#loans.check();
  readonly #received = <T>(result: T): T => {
    this.#guard(this.#checkLoans);
    return result;
  };
  readonly #refused = (error: unknown): never => {
    this.#guard(this.#checkLoans);
    this.check();
    throw this.#withNames(error);
  };
  #warnings = 0;
  /** Of the finished splits whose bytes the addon does not see. */
  #storedBytes = 0;
  #failure: { error: unknown } | undefined;
  #closing: Promise<void> | undefined;

  constructor(pipeline: Handle<'pipeline'>, splits: Iterable<Split>, options: RunOptions) {
    this.pipeline = pipeline;
    this.#options = options;
    if (options.onProgress)
      this.#timer = setInterval(() => this.#guard(() => this.report()), PROGRESS_INTERVAL_MS).unref();
    options.signal?.addEventListener('abort', this.#abort);
    if (options.signal?.aborted) this.#abort();
    this.#feed(splits).catch((error) => this.#fail(error));
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  /** Awaits an answer of the pipeline's. Where the run was stopped by a failure, that is thrown instead. */
  async settle<T>(answer: Promise<T>): Promise<T> {
    const result = await this.receive(answer);
    this.check();
    return result;
  }

  /** For an answer that must be freed, which is given even after a failure. Call `check` once it has an owner. */
  receive<T>(answer: Promise<T>): Promise<T> {
    return answer.then(this.#received, this.#refused);
  }

  check(): void {
    if (this.#failure !== undefined) throw this.#failure.error;
  }

  /** Updates the counts, warns of newly skipped rows and tells `onProgress`. */
  report(isFinal = false): void {
    const { rows, bytes, badRows, filteredRows, skipped } = addon().readProgress(this.pipeline, this.#warnings);
    this.rows = rows;
    this.badRows = badRows;
    this.filteredRows = filteredRows;
    this.#warnings += skipped.length;
    for (const error of skipped) warn(`skipped ${(this.#withNames(error) as Error).message}`);
    const { totalBytes, totalRows, onProgress } = this.#options;
    const read = isFinal ? (totalBytes ?? bytes) : Math.min(bytes + this.#storedBytes, totalBytes ?? Infinity);
    onProgress?.({ rows, bytes: read, totalBytes, ...(totalRows !== undefined && { totalRows }) });
  }

  /** Settles once no thread is working for it and nothing is borrowed. */
  close(): Promise<void> {
    clearInterval(this.#timer);
    this.#options.signal?.removeEventListener('abort', this.#abort);
    for (const iterator of this.#pumped) iterator.return?.().catch(() => {});
    addon().drop(this.#dictionaries);
    this.#closing ??= addon().closePipeline(this.pipeline);
    return this.#closing;
  }

  #withNames(error: unknown): unknown {
    const names = isNativeError(error) ? this.#names.get(error.split ?? -1) : undefined;
    return fromNative(error, { ...names, inputs: this.#options.inputs });
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    if (this.isClosed) return;
    this.#failure = { error: this.#withNames(error) };
    this.close();
  }

  #splitsAhead({ data, remote, isInMemory, isSlowToStart, native }: Split): number {
    const { tuning, threads } = this.#options;
    const isPushed = (data ?? remote) !== undefined && native.local === undefined;
    if (tuning.isOnGpu && (!isPushed || isInMemory)) return Math.max(SPLITS_AHEAD, GPU_SPLITS_AHEAD * threads);
    return isPushed ? Math.max(threads + 1, isSlowToStart ? LEAST_SLOW_SPLITS : LEAST_PUSHED_SPLITS) : SPLITS_AHEAD;
  }

  async #feed(splits: Iterable<Split>): Promise<void> {
    const { tuning, onSplit } = this.#options;
    const open: Promise<void>[] = [];
    let number = 0;
    for (const split of splits) {
      while (open.length >= this.#splitsAhead(split)) await open.shift();
      if (this.isClosed) return;
      const own = number++;
      this.#names.set(own, { file: split.file, cells: split.cells, placeOf: split.placeOf });
      const { channel, done } = addon().addSplit(
        this.pipeline,
        { rowName: rowNameOf(split.file), ...split.native, ...tuning, number: own },
        split.isInMemory ? this.#dictionaries : undefined,
      );
      const state = { isDone: false };
      const finish = (summary: SplitSummary | undefined): void => {
        state.isDone = true;
        if (summary === undefined) return;
        this.#storedBytes += split.storedBytes ?? 0;
        this.#guard(() => checkRowCount(split, summary));
        this.#guard(() => onSplit?.(split, summary));
        // Its skipped rows need its names.
        if (addon().readProgress(this.pipeline, this.#warnings).skipped.length === 0) this.#names.delete(own);
      };
      open.push(done.then(finish));
      if (split.data) this.#pump(this.#stoppable(split.data()), channel, state).catch((error) => this.#fail(error));
      if (split.remote) this.#serve(split.remote, channel);
    }
    addon().endSplits(this.pipeline);
  }

  async #serve(file: StoredFile, channel: Handle<'channel'>): Promise<void> {
    const stoppable = { ...file, stream: (begin?: number, end?: number) => this.#stoppable(file.stream(begin, end)) };
    for (;;) {
      const requests = await addon().nextRequests(channel);
      if (requests === undefined || this.isClosed) return;
      answerRequests(stoppable, channel, requests).catch((error) => this.#fail(error));
    }
  }

  async *#stoppable<Data>(data: AsyncIterable<Data> | Iterable<Data>): AsyncIterable<Data> {
    if (!(Symbol.asyncIterator in data)) return yield* data;
    const iterator = data[Symbol.asyncIterator]();
    this.#pumped.add(iterator);
    try {
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      this.#pumped.delete(iterator);
    }
  }

  async #pump(data: AsyncIterable<SplitData>, channel: Handle<'channel'>, state: { isDone: boolean }): Promise<void> {
    const { tuning, threads } = this.#options;
    const blocksOf = (item: SplitData): number =>
      Math.max(
        'rows' in item ? (item.rows - (item.begin ?? 0)) / tuning.blockRows : item.length / tuning.blockBytes,
        1 / BLOCKS_AHEAD,
      );
    const pushed: { used: Promise<void>; blocks: number }[] = [];
    let blocks = 0;
    for await (const item of data) {
      if (this.isClosed || state.isDone) return;
      const onUsed = 'rows' in item ? item.onUsed : undefined;
      const used = this.#loans.lend(item, () => addon().push(channel, item));
      pushed.push({ used: used.then(onUsed), blocks: blocksOf(item) });
      blocks += blocksOf(item);
      while (pushed.length > 1 && blocks - pushed[0].blocks >= BLOCKS_AHEAD * threads * (tuning.isOnGpu ? 2 : 1)) {
        blocks -= pushed[0].blocks;
        await pushed.shift()?.used;
      }
      if (this.isClosed || state.isDone) return;
    }
    addon().endChannel(channel);
  }
}
