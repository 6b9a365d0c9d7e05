import { Worker } from 'node:worker_threads';
import type { Failure, WorkerReply, WorkerRequest } from './protocol.ts';

/** Outlasts the pause between two files or epochs. Ending a worker is what gives its WebAssembly memory back. */
const IDLE_MS = 1000;

/** `lost`: the worker ended for the sake of another request, and this one may be tried on a new one. */
export type Outcome = WorkerReply | { lost: true } | { crash: Error };

interface Job {
  request: WorkerRequest;
  settle(outcome: Outcome): void;
}

function buffersOf(request: WorkerRequest): ArrayBuffer[] {
  const excerpt = request.kind === 'schema' ? request.excerpt : request.kind === 'next' ? request.scan : undefined;
  return excerpt?.parts.flatMap((part) => (part instanceof Uint8Array ? [part.buffer] : [])) ?? [];
}

/** One worker, which holds the process open only while it has work. It ends at its first failure, or once idle. */
export class Thread {
  isEnded = false;

  // The parent's flags, such as --input-type or --import, are not meant for this script.
  readonly #worker = new Worker(new URL('./worker.js', import.meta.url), { execArgv: [], name: 'serrate-parquet' });
  #queue: Job[] = [];
  #running: Job | undefined;
  #users = 0;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor() {
    this.#worker.on('message', (reply: WorkerReply) => ('failure' in reply ? this.#end(reply) : this.#finish(reply)));
    this.#worker.on('error', (crash) => this.#end({ crash }));
    this.#worker.on('exit', (code) => this.#end({ crash: new Error(`it exited with code ${code}`) }));
    this.#worker.unref();
  }

  get users(): number {
    return this.#users;
  }

  /** Keeps the worker until `release`. */
  acquire(): void {
    this.#users++;
    clearTimeout(this.#idleTimer);
  }

  release(): void {
    if (--this.#users === 0) this.#idleTimer = setTimeout(() => this.#end({ lost: true }), IDLE_MS).unref();
  }

  /** Requests are answered in order. Their buffers are transferred. */
  ask(request: WorkerRequest): Promise<Outcome> {
    if (this.isEnded) return Promise.resolve({ lost: true });
    return new Promise((settle) => {
      this.#queue.push({ request, settle });
      this.#startNext();
    });
  }

  /** Drops a cursor's waiting requests, as lost, and frees what the worker holds for it. */
  closeCursor(cursor: number): void {
    const isOwn = ({ request }: Job): boolean => request.kind === 'next' && request.cursor === cursor;
    for (const job of this.#queue.filter(isOwn)) job.settle({ lost: true });
    this.#queue = this.#queue.filter((job) => !isOwn(job));
    this.ask({ kind: 'close', cursor });
  }

  #startNext(): void {
    if (this.#running !== undefined) return;
    this.#running = this.#queue.shift();
    if (this.#running === undefined) {
      this.#worker.unref();
    } else {
      this.#worker.ref();
      this.#worker.postMessage(this.#running.request, buffersOf(this.#running.request));
    }
  }

  #finish(reply: WorkerReply): void {
    if (this.isEnded) return;
    this.#running?.settle(reply);
    this.#running = undefined;
    this.#startNext();
  }

  #end(outcome: { failure: Failure } | { lost: true } | { crash: Error }): void {
    if (this.isEnded) return;
    this.isEnded = true;
    this.#running?.settle(outcome);
    for (const job of this.#queue.splice(0)) job.settle({ lost: true });
    this.#worker.terminate();
  }
}

/** Ranks an empty slot after an unused thread, and before a used one. */
const UNSTARTED_LOAD = 0.5;

/** Shared by the process. A source with `threads` threads uses only the first that many. */
const slots: Thread[] = [];

/** Acquires the least used thread that is not in `taken`, starting one only where none that runs is free. */
export function acquireThread(threads: number, taken: readonly Thread[] = []): Thread {
  const loadOf = (slot: number): number => {
    const thread = slots[slot];
    if (thread === undefined || thread.isEnded) return UNSTARTED_LOAD;
    return taken.includes(thread) ? Number.POSITIVE_INFINITY : thread.users;
  };
  let best = 0;
  for (let slot = 1; slot < Math.min(threads, slots.length + 1); slot++) if (loadOf(slot) < loadOf(best)) best = slot;
  if (slots[best] === undefined || slots[best].isEnded) slots[best] = new Thread();
  slots[best].acquire();
  return slots[best];
}
