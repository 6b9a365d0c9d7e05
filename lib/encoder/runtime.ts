import { availableParallelism } from 'node:os';
import { addon } from '../addon/addon.ts';
import { callNative, fromNative, rethrowing } from '../addon/errors.ts';
import { isSimdOff, readTuning } from '../addon/tuning.ts';
import type { Handle, ReadTuning } from '../addon/types.ts';
import { SerrateError, warn } from '../error.ts';
import { findGpu } from './devices.ts';
import { holding, whenUnheld } from './holds.ts';
import type { Model } from './model.ts';
import type { EncoderSettings } from './options.ts';
import { checkParity } from './parity.ts';
import { labelColumnsOf, makePlan, type Plan, type Selection } from './plan.ts';

/** Below this, launches and copies cost more than the CPU's whole work, so `auto` keeps the batch there. */
const FEWEST_GPU_ROWS = 2048;
/** A server may ask for any subset of the features. */
const MOST_PLANS = 64;

/** A model on its processors: the tables, the check of the GPU, and the compiled plans. */
export class Runtime {
  readonly model: Model;
  readonly threads: number;
  isWarm = false;

  readonly #isAuto: boolean;
  readonly #cpu: Handle<'backend'>;
  #gpu: { name: string; backend: Handle<'backend'>; isChecked: boolean } | undefined;
  readonly #plans = new Map<string, Plan>();
  readonly #engines = new WeakMap<Plan, { cpu?: Handle<'engine'>; gpu?: Handle<'engine'> }>();
  #warming: Promise<void> | undefined;
  #isClosed = false;

  constructor(model: Model, { device, threads }: EncoderSettings) {
    this.model = model;
    this.threads = threads ?? availableParallelism();
    this.#isAuto = device === 'auto';
    this.#cpu = addon().openBackend({ kind: 'cpu', portable: isSimdOff() });
    const gpu = findGpu(device);
    this.#gpu = gpu && { name: gpu.name, backend: addon().openBackend(gpu), isChecked: false };
  }

  get device(): string {
    return this.#gpu?.name ?? 'cpu';
  }

  checkOpen(): void {
    if (this.#isClosed) throw new SerrateError('BAD_OPTION', 'the encoder is closed. Load or create it again.');
  }

  /** Work that awaits anything goes through this, so that `close` cannot take its tables away. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.checkOpen();
    return holding(this.model, work);
  }

  planFor(selection: Selection): Plan {
    const { mode, features, labelColumns, absent, keptText, keepsRowNumbers, output } = selection;
    const key = JSON.stringify([mode, features, labelColumns, absent, keptText, keepsRowNumbers, output]);
    const plan = this.#plans.get(key) ?? makePlan(this.model, selection);
    if (this.#plans.set(key, plan).size > MOST_PLANS) this.#plans.delete(this.#plans.keys().next().value as string);
    return plan;
  }

  /** Builds the tables and checks the GPU, once and off the event loop. Without it, `engineFor` does so on this thread. */
  warm(): Promise<void> {
    this.#warming ??= this.#loadTables().then(() => {
      this.isWarm = true;
    });
    return this.#warming;
  }

  engineFor(plan: Plan, rows: number): { engine: Handle<'engine'>; tuning: ReadTuning } {
    this.#checkGpu();
    const gpu = this.#isAuto && rows < FEWEST_GPU_ROWS && !plan.isForDevice ? undefined : this.#gpu;
    if (plan.isForDevice && gpu === undefined) {
      const message =
        'output "device" needs an encoder on a GPU, and this one is on the CPU. Run "serrate doctor", or use output "host".';
      throw new SerrateError('DEVICE', message);
    }
    const engines = this.#engines.get(plan) ?? {};
    this.#engines.set(plan, engines);
    const side = gpu ? 'gpu' : 'cpu';
    engines[side] ??= callNative(() =>
      addon().compile(plan.outputs, gpu?.backend ?? this.#cpu, this.#cpu, plan.sampling),
    );
    return { engine: engines[side], tuning: readTuning(gpu !== undefined) };
  }

  /** Work under way finishes first, and a pipeline keeps what it needs by itself. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    whenUnheld(this.model, () => this.#free());
  }

  #free(): void {
    const engines = [...this.#plans.values()].flatMap((plan) => Object.values(this.#engines.get(plan) ?? {}));
    const { catalog, nulls, popularity } = this.model;
    const derived = [catalog, nulls, popularity?.handle, this.#cpu, this.#gpu?.backend];
    for (const handle of [...engines, ...this.#vocabularies(), ...derived]) if (handle) addon().drop(handle);
  }

  /** Those that plans look keys up in, the largest first. */
  #vocabularies(): Handle<'vocabulary'>[] {
    const { vocabularies, tables } = this.model;
    const own = [...vocabularies.values()].sort((a, b) => b.keys - a.keys).map(({ handle }) => handle);
    return [tables?.keys, tables?.leafKeys, tables?.userKeys, ...own].filter((handle) => handle !== undefined);
  }

  async #loadTables(): Promise<void> {
    const handles = this.#vocabularies();
    await addon().loadTables(this.#cpu, handles, this.threads).catch(rethrowing());
    const gpu = this.#gpu;
    if (gpu === undefined) return;
    await addon()
      .loadTables(gpu.backend, handles, 1, this.model.catalog)
      .catch((error) => this.#giveUpGpu(error, "cannot hold the encoder's tables"));
    this.#checkGpu();
  }

  #checkGpu(): void {
    const gpu = this.#gpu;
    if (gpu === undefined || gpu.isChecked) return;
    try {
      checkParity(
        this.planFor({ mode: 'train', labelColumns: labelColumnsOf(this.model.spec) }),
        gpu.backend,
        this.#cpu,
      );
      gpu.isChecked = true;
    } catch (error) {
      this.#giveUpGpu(error, 'failed its first check');
    }
  }

  #giveUpGpu(cause: unknown, failing: string): void {
    const error = fromNative(cause);
    if (!(error instanceof SerrateError) || error.code !== 'DEVICE') throw error;
    if (this.#gpu === undefined) return;
    const reason = `${this.#gpu.name} ${failing}: ${error.message}`;
    if (!this.#isAuto) throw new SerrateError('DEVICE', reason);
    warn(`Using the CPU, as ${reason}`);
    addon().drop(this.#gpu.backend);
    this.#gpu = undefined;
  }
}
