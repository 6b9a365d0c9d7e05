import { availableParallelism } from 'node:os';
import { addon } from '../../addon/addon.ts';
import { callNative, fromNative, rethrowing } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import type { ReadTuning } from '../../addon/splits.ts';
import { mostSimd, readTuning, threadsFor } from '../../addon/tuning.ts';
import { SerrateError } from '../../core/error.ts';
import { graphOf } from '../../plan/graph.ts';
import type { Model } from '../../plan/model.ts';
import { labelColumnsOf, makePlan, type Plan, type Selection } from '../../plan/plan.ts';
import { withSharedInputs } from '../../plan/shared.ts';
import { dropStatistics } from '../fit/key-sums.ts';
import type { EncoderSettings } from '../options.ts';
import { dropJoins } from '../table/joins.ts';
import { dropTable } from '../table/table.ts';
import { demandsGpu, findGpu } from './devices.ts';
import { checkParity } from './parity.ts';
import { retainModel, whenReleased } from './ref-count.ts';

/** A server may ask for any subset of the features. */
const MOST_PLANS = 64;
/** The native memory of a short key, as reported to the garbage collector, which needs only the order of magnitude. */
const BYTES_PER_KEY = 26;
/** A statistic also has its sums and its values. */
const BYTES_PER_SUM = 100;

/** A compiled plan, and how to feed it. */
export interface Engine {
  engine: Handle<'engine'>;
  tuning: ReadTuning;
  threads: number;
}

interface OpenGpu {
  name: string;
  backend: Handle<'backend'>;
  isChecked: boolean;
}

/** A model on its processors: the tables, the check of the GPU, and the compiled plans. */
export class Runtime {
  readonly model: Model;
  readonly threads: number;
  /** The `device` option. */
  readonly wantedDevice: EncoderSettings['device'];

  readonly #cpu: Handle<'backend'>;
  readonly #claim: Handle<'claim'>;
  readonly #siblings = new Map<string, Runtime>();
  /** Under `auto`, opened by the first call for device output. */
  #gpu: OpenGpu | undefined;
  readonly #plans = new Map<string, Plan>();
  readonly #engines = new WeakMap<Plan, Handle<'engine'>>();
  #warmingCpu: Promise<void> | undefined;
  #warmingGpu: Promise<void> | undefined;
  #isClosed = false;

  constructor(model: Model, { device, threads }: EncoderSettings) {
    this.model = model;
    this.threads = threads ?? availableParallelism();
    this.wantedDevice = device;
    this.#cpu = addon().openBackend({ kind: 'cpu', simd: mostSimd() });
    const keys = [...model.vocabularies.values()].reduce((total, { keys }) => total + keys, 0);
    const sums = [...(model.statistics?.values() ?? [])].reduce((total, own) => total + own.sums, 0);
    this.#claim = addon().claimMemory(keys * BYTES_PER_KEY + sums * BYTES_PER_SUM);
    if (demandsGpu(device)) this.#openGpu();
  }

  get device(): string {
    return this.#gpu?.name ?? 'cpu';
  }

  /** The same model on other processors. It is closed with this one. */
  on(settings: EncoderSettings): Runtime {
    this.checkOpen();
    const { device, threads } = settings;
    if (device === this.wantedDevice && threads === this.threads) return this;
    const key = `${device} ${threads}`;
    const sibling = this.#siblings.get(key) ?? new Runtime(this.model, settings);
    // The tables are counted once.
    addon().drop(sibling.#claim);
    this.#siblings.set(key, sibling);
    return sibling;
  }

  checkOpen(): void {
    if (this.#isClosed) throw new SerrateError('BAD_OPTION', 'the encoder is closed. Load or create it again.');
  }

  /** Work that awaits anything goes through this, so that `close` cannot take its tables away. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.checkOpen();
    return retainModel(this.model, work);
  }

  planFor(selection: Selection): Plan {
    const { mode, isTraining, features, labelColumns, absent, kept, output, sharedInputs } = selection;
    const key = JSON.stringify([mode, isTraining, features, labelColumns, absent, kept, output, sharedInputs]);
    const plan = this.#plans.get(key) ?? makePlan(this.model, selection);
    if (this.#plans.set(key, plan).size > MOST_PLANS) this.#plans.delete(this.#plans.keys().next().value as string);
    return plan;
  }

  /**
   * Builds the tables, and readies the GPU if the plan or every plan needs it, once and off the event loop. Without
   * it, `engineFor` does so on this thread.
   */
  async warm(plan?: Plan): Promise<void> {
    this.#warmingCpu ??= addon().loadTables(this.#cpu, this.#vocabularies(), this.threads).catch(rethrowing());
    await this.#warmingCpu;
    if (!this.#needsGpu(plan) || this.#gpu?.isChecked) return;
    this.#warmingGpu ??= this.#warmGpu().finally(() => {
      this.#warmingGpu = undefined;
    });
    await this.#warmingGpu;
  }

  engineFor(plan: Plan): Engine {
    const gpu = this.#needsGpu(plan) ? this.#checkedGpu() : undefined;
    const compile = (): Handle<'engine'> =>
      addon().compile(withSharedInputs(graphOf(plan), plan.sharedInputs), gpu?.backend ?? this.#cpu, this.#cpu);
    const engine = this.#engines.get(plan) ?? callNative(compile);
    this.#engines.set(plan, engine);
    const tuning = readTuning(gpu !== undefined);
    return { engine, tuning, threads: threadsFor(tuning, this.threads) };
  }

  /** Work under way finishes first, and a pipeline keeps what it needs by itself. */
  close(): void {
    if (this.#isClosed) return;
    for (const runtime of [this, ...this.#siblings.values()]) runtime.#isClosed = true;
    whenReleased(this.model, () => this.#free());
  }

  #free(): void {
    for (const runtime of [this, ...this.#siblings.values()]) runtime.#freeProcessors();
    const { catalog, nulls, popularity, tables } = this.model;
    for (const table of Object.values(tables?.raw ?? {})) if (table) dropTable(table);
    dropJoins(this.model);
    dropStatistics(this.model.statistics);
    for (const handle of [...this.#vocabularies(), catalog, nulls, popularity?.handle])
      if (handle) addon().drop(handle);
  }

  #freeProcessors(): void {
    if (this.#gpu) addon().freeIdleMemory(this.#gpu.backend);
    const engines = [...this.#plans.values()].map((plan) => this.#engines.get(plan));
    for (const handle of [...engines, this.#cpu, this.#gpu?.backend, this.#claim]) if (handle) addon().drop(handle);
  }

  /** Those that plans look keys up in, the largest first. */
  #vocabularies(): Handle<'vocabulary'>[] {
    const { vocabularies, tables } = this.model;
    const own = [...vocabularies.values()].sort((a, b) => b.keys - a.keys).map(({ handle }) => handle);
    const summed = [...(this.model.statistics?.values() ?? [])].map(({ vocabulary }) => vocabulary);
    return [...summed, tables?.keys, tables?.leafKeys, tables?.userKeys, ...own].filter(
      (handle) => handle !== undefined,
    );
  }

  /** For host batches a GPU would take the trainer's memory and pay two crossings, so `auto` leaves it alone. */
  #needsGpu(plan: Plan | undefined): boolean {
    return demandsGpu(this.wantedDevice) || plan?.isForDevice === true;
  }

  #openGpu(): OpenGpu {
    if (this.wantedDevice === 'cpu') {
      const message = 'output "device" needs a GPU, and device is "cpu". Leave device out, or use output "host".';
      throw new SerrateError('DEVICE', message);
    }
    if (this.#gpu === undefined) {
      const gpu = findGpu(this.wantedDevice);
      this.#gpu = { name: gpu.name, backend: callNative(() => addon().openBackend(gpu)), isChecked: false };
    }
    return this.#gpu;
  }

  async #warmGpu(): Promise<void> {
    const gpu = this.#openGpu();
    const { catalog, joins = [] } = this.model;
    const load = async (): Promise<void> => {
      await addon().loadTables(gpu.backend, this.#vocabularies(), 1, catalog);
      for (const { index } of joins) await addon().loadJoin(gpu.backend, index);
    };
    await load().catch((error) => this.#refuseGpu(gpu, error, "cannot hold the encoder's tables"));
    this.#checkedGpu();
  }

  #checkedGpu(): OpenGpu {
    const gpu = this.#openGpu();
    if (gpu.isChecked) return gpu;
    try {
      const plan = this.planFor({ mode: 'train', labelColumns: labelColumnsOf(this.model.spec) });
      checkParity(plan, gpu.backend, this.#cpu);
    } catch (error) {
      this.#refuseGpu(gpu, error, 'failed its first check');
    }
    gpu.isChecked = true;
    return gpu;
  }

  /** Under `auto` the encoder goes on giving host batches, and holds nothing on the GPU. */
  #refuseGpu(gpu: OpenGpu, cause: unknown, failing: string): never {
    const error = fromNative(cause);
    if (!(error instanceof SerrateError) || error.code !== 'DEVICE') throw error;
    if (this.wantedDevice === 'auto' && this.#gpu === gpu && !gpu.isChecked) {
      addon().drop(gpu.backend);
      this.#gpu = undefined;
    }
    throw new SerrateError('DEVICE', `${gpu.name} ${failing}: ${error.message}`);
  }
}
