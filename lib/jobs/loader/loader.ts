import { setImmediate } from 'node:timers/promises';
import { addon } from '../../addon/addon.ts';
import type { ListLevels } from '../../arrow/list-levels.ts';
import type { Buffers } from '../../batch/buffers.ts';
import { handOver } from '../../batch/device.ts';
import { keptText, withKept } from '../../batch/kept.ts';
import { withListLevels } from '../../batch/layout.ts';
import type { Batch } from '../../batch/types.ts';
import { unlessAborted } from '../../core/abort.ts';
import { SerrateError } from '../../core/error.ts';
import { computedAmong, refuseToKeep } from '../../plan/computed-columns.ts';
import { optionalColumnsOf } from '../../plan/optional-columns.ts';
import { labelColumnsOf, type Plan, type Selection } from '../../plan/plan.ts';
import { mostRows } from '../../plan/sampling.ts';
import { advance, type Place, placeOf, startingState, stepsTaken } from '../../plan/shards/position.ts';
import { stepsOf } from '../../plan/shards/schedule.ts';
import { drawKey } from '../../plan/shards/shard-plan.ts';
import { type LoaderState, type State, writeState } from '../../plan/shards/state.ts';
import { listLevelsThrough } from '../../plan/terms.ts';
import type { Part } from '../../sources/part.ts';
import { absentFrom, listLevelsIn } from '../../sources/part-columns.ts';
import { closeParts } from '../../sources/source.ts';
import type { InputOptions } from '../../spec/input-schema.ts';
import type { Source } from '../../spec/source.ts';
import { warnOfLeaks } from '../encoder/leaks.ts';
import type { Runtime } from '../encoder/runtime.ts';
import type { LoadSettings } from '../options.ts';
import { BatchStream, type StreamedBatch } from '../pipeline/batch-stream.ts';
import { Run } from '../pipeline/run.ts';
import { openSourceWhere, parseWhere, type Where } from '../where.ts';
import { blameStaleCount, type RowCountOptions } from './blocks.ts';
import { readTypes, resolveKeep, wantedFor } from './keep.ts';
import { isReadOnce, planPass, refuseReadOnce } from './pass.ts';
import { countPassingRows, forgetStalePassingCounts } from './passing.ts';
import { PassResources, weakly } from './resources.ts';

export interface LoaderStats {
  /** Handed over so far, before any sampling. */
  rows: number;
  batches: number;
  /** Skipped under `onBadRow`, among the rows read so far. */
  badRows: number;
  /** Left out by `where`. Known by the end of the pass, when the counts of all ranks add up to the source's. */
  filteredRows: number;
  /** Left out of this rank's share under `dropRemainder`. Known by the end of the pass. */
  droppedRows: number;
  /** How long the consumer has waited for batches. */
  waitMs: number;
}

/** One pass over a source. */
export interface Loader<Item = Batch> extends AsyncIterable<Item> {
  readonly stats: Readonly<LoaderStats>;
  /** The most rows that a batch, or its items, can have after sampling. */
  readonly maxRows: number;
  /** Where to resume from, counting the batches handed over so far. */
  state(): LoaderState;
  /** Ends the loop, and frees threads and files. Leaving the loop does the same, and so does dropping its iterator. */
  close(): Promise<void>;
}

/** A pass that has started. */
interface RunningPass {
  run: Run;
  stream: BatchStream;
  plan: Plan;
  keptNames: readonly string[];
  listLevels: ListLevels;
  /** Where ranks must agree on it. */
  steps?: number;
  /** Where it is known in advance. */
  filteredRows?: number;
}

/** Made apart from the loader, so that a pipeline which holds it does not keep the loader from being collected. */
function keepingFirst<T>(items: T[]): (item: T) => void {
  return (item) => {
    items[0] ??= item;
  };
}

export class SourceLoader implements Loader {
  readonly stats: LoaderStats = { rows: 0, batches: 0, badRows: 0, filteredRows: 0, droppedRows: 0, waitMs: 0 };
  readonly maxRows: number;

  readonly #runtime: Runtime;
  readonly #source: Source;
  readonly #settings: LoadSettings;
  readonly #selection: Selection;
  readonly #where: Where | undefined;
  readonly #state: State;
  /** Its `stop` is aborted by `close`, or by the caller's signal. */
  readonly #resources = new PassResources();
  readonly #buffers: Buffers | undefined;
  #whereDigest: string | undefined;
  #isReadOnce = false;
  #isStarted = false;

  constructor(runtime: Runtime, source: Source, settings: LoadSettings, buffers?: Buffers) {
    runtime.checkOpen();
    this.#buffers = buffers;
    this.#runtime = runtime;
    this.#source = source;
    this.#settings = settings;
    const labelColumns = settings.mode === 'predict' ? undefined : labelColumnsOf(runtime.model.spec);
    this.#selection = { mode: settings.mode, features: settings.features, labelColumns, output: settings.output };
    this.#where = parseWhere(settings.where, runtime.model.spec);
    this.#state = startingState(settings, () => this.#digestWhere());
    this.maxRows = mostRows(runtime.model, runtime.planFor(this.#selection).sampling, settings.batchSize);
  }

  [Symbol.asyncIterator](): AsyncIterator<Batch> {
    if (this.#isStarted)
      throw new SerrateError('BAD_OPTION', 'a loader makes one pass. Call batches again for the next.');
    this.#isStarted = true;
    return this.#resources.closeAfter(this.#iterate());
  }

  state(): LoaderState {
    if (this.#isReadOnce) refuseReadOnce('state()');
    return writeState({ ...this.#state, ...(this.#where && { where: this.#digestWhere() }) });
  }

  get isReadOnce(): boolean {
    return this.#isReadOnce;
  }

  /** The position in the pass: all that differs between its states. */
  get place(): Place {
    return placeOf(this.#state);
  }

  /** The read sessions of its MaxCompute tables, once it has begun. A loader that is given them has the same batches. */
  get sessions(): State['sessions'] {
    return this.#state.sessions;
  }

  useSessions(sessions: State['sessions']): void {
    if (sessions !== undefined) this.#state.sessions ??= sessions;
  }

  /** Counts the batches instead of making them, and closes the loader. An upper bound where one rank skips bad rows. */
  countSteps(): Promise<number | undefined> {
    const count = async (): Promise<number | undefined> => {
      const parts = await this.#openParts();
      if (isReadOnce(parts)) return undefined;
      const counting = { ...this.#counting, signal: this.#settings.signal };
      return stepsOf(await countPassingRows(parts, counting), this.#state.stages[0]);
    };
    return this.#runtime.use(count).finally(() => this.close());
  }

  /** Computed on first use, as that may read a whole joined table. */
  #digestWhere(): string | undefined {
    this.#whereDigest ??= this.#where?.digest(this.#runtime.model, this.#input);
    return this.#whereDigest;
  }

  close(): Promise<void> {
    return this.#resources.close();
  }

  get #counting(): RowCountOptions {
    return { index: this.#settings.index, threads: this.#runtime.threads, signal: this.#resources.stop.signal };
  }

  get #input(): InputOptions {
    return { ...this.#runtime.model.spec.input, ...this.#settings.input };
  }

  async #openParts(): Promise<Part[]> {
    const { copy, keep, index, shard, mode } = this.#settings;
    const { keepsBareEnd, sessions, parts: digests } = this.#state;
    const sharing = { saved: sessions ?? (digests ? {} : undefined), index, ranks: shard?.count, purpose: mode };
    const opening = { input: this.#input, copy, keep, keepsBareEnd, sharing };
    const parts = await openSourceWhere(
      this.#source,
      { ...this.#runtime.planFor(this.#selection).opening, ...opening },
      { where: this.#where, model: this.#runtime.model, signal: this.#resources.stop.signal },
    );
    this.#resources.parts = [...parts];
    return parts;
  }

  async #open(): Promise<RunningPass | undefined> {
    const runtime = this.#runtime;
    const settings = this.#settings;
    const resources = this.#resources;
    const stopped = resources.stop.signal;
    const { batchSize, signal, onProgress, keep } = settings;
    const parts = await this.#openParts();
    if (stopped.aborted) return closeParts(parts).then(() => undefined);
    this.#isReadOnce = isReadOnce(parts);

    if (parts.some(({ columns }) => columns)) refuseToKeep(await absentFrom(parts, computedAmong(runtime.model, keep)));
    const kept = resolveKeep(keep, parts, this.#input.absentColumns === 'missing');
    const absent = await absentFrom(parts, optionalColumnsOf(runtime.model));
    const plan = runtime.planFor({ ...this.#selection, absent, kept: kept.names });
    await warnOfLeaks(runtime.model, plan, parts, { isTraining: settings.mode === 'train', where: settings.where });
    const schemas = parts.flatMap(({ schema }) => schema ?? []);
    const wanted = wantedFor(plan.inputs, kept);
    const hidesTypes = schemas.length === 0 && parts.every(({ file }) => file === undefined);
    if (hidesTypes) wanted.onSchema = keepingFirst(schemas);
    const source = { runtime, plan, parts, signal: stopped };
    const pass = await planPass(source, wanted, this.#state, settings, this.#counting);
    if ((kept.keptSchema || hidesTypes) && pass.steps && pass.totals.totalRows === 0) await readTypes(parts, wanted);
    this.stats.droppedRows = pass.droppedRows;
    await runtime.warm(plan);
    if (stopped.aborted) return undefined;

    const { engine, ...feeding } = runtime.engineFor(plan);
    const cutting = { ...pass.batcher, batchRows: batchSize, countsBadRows: settings.shard !== undefined };
    const draws = { drawKey: drawKey(this.#state, settings.shard?.index ?? 0), step: stepsTaken(this.#state) };
    const pipeline = addon().openBatchSink(engine, {
      ...cutting,
      ...draws,
      threads: feeding.threads,
      skipsBadRows: settings.onBadRow === 'skip',
    });
    const run = new Run(pipeline, pass.splits, {
      ...pass.totals,
      inputs: plan.inputs,
      ...feeding,
      signal,
      onProgress: onProgress && weakly(onProgress),
    });
    resources.run = run;
    resources.stream = new BatchStream(
      run,
      plan,
      { threads: feeding.threads, device: runtime.device, keptSchema: kept.keptSchema, buffers: this.#buffers },
      settings.prefetch,
    );
    // A GPU starts at the first request. Rows that are in memory are pushed before that, so its first blocks are full.
    if (feeding.tuning.isOnGpu) await setImmediate();
    const listLevels = listLevelsThrough(plan.outputs, listLevelsIn(parts, schemas));
    const { steps, filteredRows } = pass;
    return { run, stream: resources.stream, plan, keptNames: kept.names, listLevels, steps, filteredRows };
  }

  /** Opening may wait on a pipe or a server for as long as they like, so a stop does not wait for it. */
  async #openUnlessStopped(): Promise<RunningPass | undefined> {
    const { signal } = this.#settings;
    signal?.throwIfAborted();
    const { stop } = this.#resources;
    if (stop.signal.aborted) return undefined;
    const abort = (): void => stop.abort();
    signal?.addEventListener('abort', abort);
    try {
      return await unlessAborted(
        this.#runtime.use(() => this.#open()),
        stop.signal,
      ).catch((error) => (stop.signal.aborted ? undefined : Promise.reject(error)));
    } finally {
      signal?.removeEventListener('abort', abort);
      signal?.throwIfAborted();
    }
  }

  /** Whether a batch is what `dropRemainder` leaves out. */
  #isRemainder({ inputRows, sourceRows }: StreamedBatch, { steps }: RunningPass): boolean {
    const { dropRemainder, shard, batchSize } = this.#settings;
    if (steps !== undefined) return this.stats.batches >= steps;
    return dropRemainder && (shard ? sourceRows : inputRows) < batchSize;
  }

  async #next(running: RunningPass): Promise<Batch | undefined> {
    const { run, stream, steps } = running;
    const { stats } = this;
    let streamed = await stream.next();
    // Reading on to the end still finds a bad row or a damaged file among the dropped rows.
    for (; streamed !== undefined && this.#isRemainder(streamed, running); streamed = await stream.next()) {
      if (steps === undefined) stats.droppedRows += streamed.inputRows;
      else stats.droppedRows -= streamed.sourceRows - streamed.inputRows;
      streamed.batch.release();
    }
    if (run.isClosed) return void streamed?.batch.release();
    return handOver(streamed?.batch, () => this.#finishBatch(streamed, running));
  }

  /** Completes a batch and counts it. With none, the pass has ended. */
  #finishBatch(streamed: StreamedBatch | undefined, running: RunningPass): Batch | undefined {
    const { run, plan, keptNames, listLevels } = running;
    const { stats } = this;
    if (streamed === undefined || streamed.sourceRows > streamed.inputRows || stats.batches === 0) {
      run.report(streamed === undefined);
      stats.badRows = run.badRows;
      stats.filteredRows = running.filteredRows ?? run.filteredRows;
    }
    if (streamed === undefined) return undefined;
    const kept = streamed.unpacked ?? keptNames.map((name, at) => keptText(name, streamed.kept[at]));
    const batch = withKept(withListLevels(streamed.batch, listLevels), plan, kept, this.#settings.debug);
    advance(this.#state, streamed.sourceRows);
    stats.rows += streamed.inputRows;
    stats.batches++;
    return batch;
  }

  async *#iterate(): AsyncGenerator<Batch, void> {
    try {
      let waitStart = performance.now();
      const running = await this.#openUnlessStopped();
      while (running !== undefined) {
        const batch = await this.#next(running);
        this.stats.waitMs += performance.now() - waitStart;
        if (batch === undefined) return;
        yield batch;
        waitStart = performance.now();
      }
    } catch (error) {
      await this.#resources.run?.close();
      await forgetStalePassingCounts(error, this.#resources.parts, this.#counting);
      await blameStaleCount(error, this.#resources.parts, this.#counting);
    } finally {
      await this.close();
    }
  }
}
