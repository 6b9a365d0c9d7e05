import { addon } from '../addon/addon.ts';
import { returnBuffer, takeBuffer } from '../batch/buffers.ts';
import { type BatchShape, batchOf, type KeptArrays, keptArraysOf, sizeBytesOf, sourceRowsOf } from '../batch/layout.ts';
import type { Batch } from '../batch/types.ts';
import type { Run } from './run.ts';

export interface Delivered {
  batch: Batch;
  /** With the bad rows that were skipped. */
  sourceRows: number;
  kept: KeptArrays[];
}

/** Jagged batches differ in size, so buffers are this much larger than the last need. */
const SLACK = 1.125;

/** Pulls batches from a run in order. Buffers are allocated here ahead of need, and filled on the addon's threads. */
export class BatchStream {
  readonly #run: Run;
  readonly #shape: BatchShape;
  readonly #prefetch: number;
  readonly #requests: Promise<Delivered | undefined>[] = [];
  #requested = 0;
  #bufferBytes: number;

  constructor(run: Run, shape: BatchShape, prefetch: number, expectedBytes = 0) {
    this.#run = run;
    this.#shape = shape;
    this.#prefetch = prefetch;
    this.#bufferBytes = expectedBytes;
  }

  /** Undefined at the end, or once the run is closed. One call at a time. */
  async next(): Promise<Delivered | undefined> {
    while (this.#requests.length <= this.#prefetch) {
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
        return {
          batch: batchOf(this.#shape, answer, buffer),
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
