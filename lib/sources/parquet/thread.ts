import { Worker } from 'node:worker_threads';
import type { Failure, Reply, Request } from './protocol.ts';

/** Outlasts the pause between two files or epochs. Ending a worker is what gives its WebAssembly memory back. */
const IDLE_MS = 1000;

/** `lost`: the worker ended for the sake of another request, and this one may be tried on a new one. */
export type Outcome = Reply | { lost: true } | { crash: Error };

interface Job {
  request: Request;
  settle(outcome: Outcome): void;
}

function buffersOf(request: Request): ArrayBuffer[] {
  const excerpt = request.kind === 'schema' ? request.excerpt : request.kind === 'next' ? request.scan : undefined;
  return excerpt?.pieces.flatMap((piece) => (piece instanceof Uint8Array ? [piece.buffer] : [])) ?? [];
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
    this.#worker.on('message', (reply: Reply) => ('failure' in reply ? this.#end(reply) : this.#finish(reply)));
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

  /** Requests are answered in turn. The buffers that one holds are transferred. */
  ask(request: Request): Promise<Outcome> {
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

  #finish(reply: Reply): void {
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
