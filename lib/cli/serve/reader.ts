import { describeBatch } from '../../batch/describe.ts';
import { layoutOfBatch, sizeBytesOf } from '../../batch/layout.ts';
import type { DeviceBatch } from '../../index.ts';
import { copiedBatch, keptBody, type Reply } from './batch-reply.ts';
import { type Dataset, openDataset } from './dataset.ts';
import { type DealtBatch, DealtPass, type WorkerInfo } from './dealt-pass.ts';

/** Waking both processes costs a tenth of what a batch of 1 MiB does, so a reply lends several small ones. */
const REPLY = { mostBytes: 4 << 20, mostBatches: 8 };

/** One connection's part in a pass. */
export class Reader {
  readonly #pass: DealtPass;
  readonly #worker: number;
  readonly #canMap: boolean;
  #hasState = false;
  #layout: Uint8Array | undefined;
  /** Python has copied it by the time that it asks for the next. */
  #onDevice: DeviceBatch | undefined;

  constructor(pass: DealtPass, { worker }: WorkerInfo, canMap: boolean) {
    this.#pass = pass;
    this.#worker = worker;
    this.#canMap = canMap;
  }

  static async join(dataset: Dataset, key: string, info: WorkerInfo, canMap: boolean): Promise<Reader> {
    const open = await openDataset(dataset);
    const pass = DealtPass.join(key, info, (resume, buffers) => open(resume, canMap ? buffers : undefined));
    return new Reader(pass, info, canMap);
  }

  /** The result lists batches, each of which has a body for `kept`. It is empty at the end. */
  async next(): Promise<Reply> {
    this.#onDevice?.release();
    const dealt = await this.#pass.next(this.#worker);
    if (dealt === undefined) return { result: [] };
    const { batch, place, stats } = dealt;
    const isFirst = !this.#hasState;
    const state = isFirst ? this.#pass.state : undefined;
    this.#hasState = true;
    if ('share' in batch) {
      this.#onDevice = batch as unknown as DeviceBatch;
      return { result: [{ place, stats, state, shared: this.#onDevice.share() }], bodies: [keptBody(batch.kept)] };
    }
    if (!this.#canMap) {
      const reply = copiedBatch(batch);
      return { ...reply, result: [{ place, stats, state, ...reply.result }] };
    }
    const result: object[] = [{ ...this.#lend(dealt), state, inodes: this.#pass.buffers.inodes }];
    const bodies = [keptBody(batch.kept)];
    // A pipe may be slow to give more.
    const fitting = isFirst || !this.#pass.state ? 1 : REPLY.mostBytes / sizeBytesOf(layoutOfBatch(batch));
    while (result.length < Math.min(fitting, REPLY.mostBatches)) {
      // A failure is given again for the next request.
      const more = await this.#pass.next(this.#worker).catch(() => undefined);
      if (more === undefined) break;
      result.push(this.#lend(more));
      bodies.push(keptBody(more.batch.kept));
    }
    return { result, bodies };
  }

  leave(): Promise<void> {
    this.#onDevice?.release();
    return this.#pass.leave(this.#worker);
  }

  /** A batch is described only where its arrays lie elsewhere than those of the one before. */
  #lend({ batch, place, stats }: DealtBatch): object {
    const layout = new Uint8Array(layoutOfBatch(batch).buffer);
    const isSame = this.#layout !== undefined && Buffer.compare(layout, this.#layout) === 0;
    this.#layout = layout;
    const file = this.#pass.buffers.lend(batch.dense.values.buffer as ArrayBuffer);
    return { place, stats, file, batch: isSame ? undefined : describeBatch(batch) };
  }
}
