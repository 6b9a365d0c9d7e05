import { addon } from '../addon/addon.ts';
import { returnBuffer, takeBuffer } from '../batch/buffers.ts';
import {
  type BatchShape,
  batchOf,
  inputRowsOf,
  type KeptArrays,
  keptArraysOf,
  sizeBytesOf,
  sourceRowsOf,
} from '../batch/layout.ts';
import type { Batch } from '../batch/types.ts';
import type { Run } from './run.ts';

export interface Delivered {
  batch: Batch;
  /** Before sampling. */
  inputRows: number;
  /** With the bad rows that were skipped. */
  sourceRows: number;
  kept: KeptArrays[];
}

/** Jagged batches differ in size, so buffers are this much larger than the last need. */
const SLACK = 1.125;
/** More would cost page faults and gain no speed. */
const AHEAD_BYTES_PER_THREAD = 32 << 20;

/** Pulls batches from a run in order. Buffers are allocated here ahead of need, and filled on the addon's threads. */
export class BatchStream {
  readonly #run: Run;
  readonly #shape: BatchShape;
  readonly #prefetch: () => number;
  readonly #requests: Promise<Delivered | undefined>[] = [];
  #requested = 0;
  #bufferBytes = 0;

  /** With no `prefetch`, two batches a thread are made ahead, or fewer where they are large. */
  constructor(run: Run, shape: BatchShape, threads: number, prefetch?: number) {
    this.#run = run;
    this.#shape = shape;
    const fitting = (): number =>
      this.#bufferBytes === 0 ? 1 : Math.floor((threads * AHEAD_BYTES_PER_THREAD) / this.#bufferBytes);
    this.#prefetch = () => prefetch ?? Math.max(1, Math.min(2 * threads, fitting()));
  }

  /** Undefined at the end, or once the run is closed. One call at a time. */
  async next(): Promise<Delivered | undefined> {
    while (this.#requests.length <= this.#prefetch()) {
      const request = this.#request(this.#requested++);
      request.catch(() => {}); // It is thrown when its turn comes.
      this.#requests.push(request);
    }
    const delivered = await this.#requests.shift();
    this.#run.check();
    return this.#run.isClosed ? undefined : delivered;
  }

  async #request(number: number): Promise<Delivered | undefined> {
    for (let leastBytes = 0; ; ) {
      const buffer = takeBuffer(Math.max(this.#bufferBytes, leastBytes));
      const answer = await this.#run.settle(addon().requestBatch(this.#run.pipeline, number, new Uint8Array(buffer)));
      if (typeof answer === 'object') {
        // One outsized batch must not set the size for good.
        if (2 * sizeBytesOf(answer) < this.#bufferBytes) this.#bufferBytes = Math.ceil(this.#bufferBytes / SLACK);
        const batch = batchOf(this.#shape, answer, buffer);
        return {
          batch,
          inputRows: inputRowsOf(batch),
          sourceRows: sourceRowsOf(answer),
          kept: keptArraysOf(this.#shape, answer, buffer),
        };
      }
      returnBuffer(buffer);
      if (answer === undefined) return undefined;
      leastBytes = answer;
      const isFirstSize = this.#bufferBytes === 0;
      if (answer > this.#bufferBytes) this.#bufferBytes = isFirstSize ? answer : Math.ceil(answer * SLACK);
    }
  }
}
