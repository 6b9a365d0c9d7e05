import { addon } from '../../addon/addon.ts';
import { returnBuffer, takeBuffer } from '../../batch/buffers.ts';
import { deviceBatchOf, download } from '../../batch/device.ts';
import {
  type BatchShape,
  batchOf,
  inputRowsOf,
  type KeptArrays,
  keptArraysOf,
  sizeBytesOf,
  sourceRowsOf,
} from '../../batch/layout.ts';
import type { Batch } from '../../batch/types.ts';
import type { Run } from './run.ts';

export interface Delivered {
  batch: Batch;
  /** Before sampling. */
  inputRows: number;
  /** With the bad rows that were skipped. */
  sourceRows: number;
  sizeBytes: number;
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
  readonly #device: string;
  readonly #prefetch: () => number;
  readonly #requests: Promise<Delivered | undefined>[] = [];
  #requested = 0;
  #bufferBytes = 0;

  /** With no `prefetch`, two batches a thread are made ahead, or fewer where they are large. */
  constructor(
    run: Run,
    shape: BatchShape,
    { threads, device = 'cpu' }: { threads: number; device?: string },
    prefetch?: number,
  ) {
    this.#device = device;
    this.#run = run;
    this.#shape = shape;
    const fitting = (): number =>
      this.#bufferBytes === 0 ? 1 : Math.floor((threads * AHEAD_BYTES_PER_THREAD) / this.#bufferBytes);
    this.#prefetch = () => prefetch ?? Math.max(1, Math.min(2 * threads, fitting()));
  }

  /** Undefined at the end, or once the run is closed. One call at a time. */
  async next(): Promise<Delivered | undefined> {
    while (this.#requests.length <= this.#prefetch()) {
      const request = this.#shape.isForDevice
        ? this.#requestOnDevice(this.#requested++)
        : this.#request(this.#requested++);
      request.catch(() => {}); // It is thrown when its turn comes.
      this.#requests.push(request);
    }
    const delivered = await this.#requests.shift();
    if (this.#run.isClosed) delivered?.batch.release();
    this.#run.check();
    return this.#run.isClosed ? undefined : delivered;
  }

  /** Once the run is closed: releases the batches that were made ahead. */
  async discard(): Promise<void> {
    for (const request of await Promise.allSettled(this.#requests.splice(0))) {
      if (request.status === 'fulfilled') request.value?.batch.release();
    }
  }

  #delivered(
    batch: Batch,
    layout: Float64Array,
    read: (offsetBytes: number, sizeBytes: number) => Uint8Array,
  ): Delivered {
    const kept = keptArraysOf(this.#shape, layout, read);
    return {
      batch,
      inputRows: inputRowsOf(batch),
      sourceRows: sourceRowsOf(layout),
      sizeBytes: sizeBytesOf(layout),
      kept,
    };
  }

  async #requestOnDevice(number: number): Promise<Delivered | undefined> {
    const result = await this.#run.receive(addon().requestBatch(this.#run.pipeline, number));
    if (result === undefined) return undefined;
    this.#bufferBytes = sizeBytesOf(result.layout);
    const read = (offsetBytes: number, sizeBytes: number): Uint8Array =>
      download(result, offsetBytes, new Uint8Array(sizeBytes));
    return this.#delivered(deviceBatchOf(this.#shape, result, this.#device), result.layout, read);
  }

  async #request(number: number): Promise<Delivered | undefined> {
    for (let leastBytes = 0; ; ) {
      const buffer = takeBuffer(Math.max(this.#bufferBytes, leastBytes));
      const answer = await this.#run.settle(addon().requestBatch(this.#run.pipeline, number, new Uint8Array(buffer)));
      if (typeof answer === 'object') {
        // One outsized batch must not set the size for good.
        if (2 * sizeBytesOf(answer) < this.#bufferBytes) this.#bufferBytes = Math.ceil(this.#bufferBytes / SLACK);
        const read = (offsetBytes: number, sizeBytes: number): Uint8Array =>
          new Uint8Array(buffer, offsetBytes, sizeBytes);
        return this.#delivered(batchOf(this.#shape, answer, buffer), answer, read);
      }
      returnBuffer(buffer);
      if (answer === undefined) return undefined;
      leastBytes = answer;
      const isFirstSize = this.#bufferBytes === 0;
      if (answer > this.#bufferBytes) this.#bufferBytes = isFirstSize ? answer : Math.ceil(answer * SLACK);
    }
  }
}
