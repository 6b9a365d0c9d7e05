import { warn } from '../../core/error.ts';
import { type Batch, SerrateError } from '../../index.ts';
import type { LoaderStats, SourceLoader } from '../../jobs/loader/loader.ts';
import type { Place } from '../../plan/shards/position.ts';
import { SharedBuffers } from './shared-buffers.ts';

/** How far a rank had got with a worker's last batch. */
export interface Progress extends Place {
  /** A loader's state, as JSON, of any step of the same pass. Empty before the first. */
  loader: string;
  /** The worker that took that batch, or -1. */
  last: number;
}

/** Which of a DataLoader's workers joins a pass, and where it resumes. With no workers, it is worker 0 of 1. */
export interface WorkerInfo {
  worker: number;
  workers: number;
  resume?: Progress;
  /** Whether each worker brings its own `resume`, of which the latest counts. */
  isOwnResume: boolean;
}

export interface DealtBatch {
  batch: Batch;
  place: Place;
  stats: LoaderStats;
}

type Open = (resume: Progress | undefined, buffers: SharedBuffers) => SourceLoader;

const passes = new Map<string, DealtPass[]>();
/** The read sessions of the iterations that still expect a worker, whose rows must come in the same order. */
const keptSessions = new Map<string, { sessions: SourceLoader['sessions']; served: Set<number> }>();

/**
 * One pass of a rank, whose batches go to its DataLoader's workers in turn. So their order is that of one reader.
 * A worker that comes after all the others have left gets a pass of its own, which deals it the same batches.
 */
export class DealtPass {
  readonly buffers = new SharedBuffers();
  /** The loader's state as JSON, once there is a batch. Empty for a source that can be read only once. */
  state: string | undefined;

  readonly #key: string;
  readonly #open: Open;
  /** Undefined until it has joined. */
  readonly #workers: (WorkerInfo | undefined)[];
  /** Undefined once its worker has left. */
  readonly #queues: (DealtBatch[] | undefined)[];
  readonly #ready: Promise<void>;
  #setReady = (): void => {};
  #running: { loader: SourceLoader; batches: AsyncIterator<Batch> } | undefined;
  #nextWorker = 0;
  #dealing: Promise<void> | undefined;
  #isEnded = false;

  /** The workers of one iteration have the same `key`. */
  static join(key: string, info: WorkerInfo, open: Open): DealtPass {
    const known = passes.get(key) ?? [];
    const pass = known.find((own) => own.#workers[info.worker] === undefined) ?? new DealtPass(key, info.workers, open);
    if (!known.includes(pass)) passes.set(key, [...known, pass]);
    pass.#workers[info.worker] = info;
    if (!info.isOwnResume || !pass.#workers.includes(undefined)) pass.#setReady();
    return pass;
  }

  private constructor(key: string, workers: number, open: Open) {
    this.#key = key;
    this.#open = open;
    this.#workers = Array.from({ length: workers }, () => undefined);
    this.#queues = Array.from({ length: workers }, () => []);
    this.#ready = new Promise((resolve) => {
      this.#setReady = resolve;
    });
  }

  /** Undefined at the end. A failure reaches each worker after the batches that came before it. */
  async next(worker: number): Promise<DealtBatch | undefined> {
    while (this.#queues[worker]?.length === 0 && !this.#isEnded) {
      this.#dealing ??= this.#deal().then(() => {
        this.#dealing = undefined;
      });
      await this.#dealing;
    }
    return this.#queues[worker]?.shift();
  }

  async leave(worker: number): Promise<void> {
    this.#discard(worker);
    if (this.#workers.some((info, at) => info !== undefined && this.#queues[at] !== undefined)) return;
    const others = (passes.get(this.#key) ?? []).filter((own) => own !== this);
    if (others.length > 0) passes.set(this.#key, others);
    else passes.delete(this.#key);
    for (const at of this.#queues.keys()) this.#discard(at);
    this.#keepSessions();
    this.#end();
    await this.#running?.loader.close();
    this.buffers.close();
  }

  #keepSessions(): void {
    const { sessions = this.#running?.loader.sessions, served = new Set<number>() } = keptSessions.get(this.#key) ?? {};
    for (const info of this.#workers) if (info !== undefined) served.add(info.worker);
    if (sessions === undefined || served.size === this.#workers.length) keptSessions.delete(this.#key);
    else keptSessions.set(this.#key, { sessions, served });
  }

  #discard(worker: number): void {
    for (const { batch } of this.#queues[worker] ?? []) batch.release();
    this.#queues[worker] = undefined;
  }

  #end(): void {
    const skipped = this.#isEnded ? 0 : (this.#running?.loader.stats.badRows ?? 0);
    if (skipped > 0) warn(`the pass skipped ${skipped} bad ${skipped === 1 ? 'row' : 'rows'}.`);
    this.#isEnded = true;
  }

  #start(): { loader: SourceLoader; batches: AsyncIterator<Batch> } {
    const resumes = this.#workers.flatMap((info) => info?.resume ?? []).sort((a, b) => b.taken - a.taken);
    const [latest] = resumes;
    if (latest !== undefined && latest.taken - resumes[resumes.length - 1].taken >= this.#workers.length) {
      const message = "the workers' states are of batches that were taken out of turn. Keep in_order=True.";
      throw new SerrateError('INCOMPATIBLE', message);
    }
    this.#nextWorker = ((latest?.last ?? -1) + 1) % this.#workers.length;
    const loader = this.#open(latest?.loader ? latest : undefined, this.buffers);
    loader.useSessions(keptSessions.get(this.#key)?.sessions);
    return { loader, batches: loader[Symbol.asyncIterator]() };
  }

  async #deal(): Promise<void> {
    await this.#ready;
    if (this.#isEnded) return;
    this.#running ??= this.#start();
    const { loader, batches } = this.#running;
    const { done, value: batch } = await batches.next();
    if (done) return this.#end();
    // With workers, such a source is refused: one that came late would find it empty.
    this.state ??= loader.isReadOnce && this.#workers.length === 1 ? '' : JSON.stringify(loader.state());
    const queue = this.#queues[this.#nextWorker];
    this.#nextWorker = (this.#nextWorker + 1) % this.#workers.length;
    if (queue === undefined) batch.release();
    else queue.push({ batch, place: loader.place, stats: { ...loader.stats } });
  }
}
