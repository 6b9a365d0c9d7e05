/** @import { Encoder, LoaderState } from 'serrate' */
import { setImmediate } from 'node:timers/promises';
import { readCheckpoint, writeCheckpoint } from './checkpoint.mjs';
import { Model } from './model.mjs';

/** The model learns on the event loop, so a request may wait for one batch. */
const BATCH_SIZE = 256;

/** A model, and how far its training has got. */
export class Trainer {
  rows = 0;
  epoch = 0;
  isTraining = false;

  #encoder;
  #path;
  /** @type {LoaderState | undefined} */
  #resume;

  /**
   * @param {Encoder} encoder
   * @param {string} path Of the checkpoint.
   */
  constructor(encoder, path) {
    this.#encoder = encoder;
    this.#path = path;
    this.model = new Model(encoder);
  }

  /** Goes back to the checkpoint, if there is one. */
  async restore() {
    const checkpoint = await readCheckpoint(this.#path);
    if (checkpoint === undefined) return;
    if (checkpoint.weights.length !== this.model.weights.length)
      throw new Error(`${this.#path} was trained with another encoder. Delete it to start again.`);
    this.model.weights.set(checkpoint.weights);
    this.model.squares.set(checkpoint.squares);
    this.rows = checkpoint.rows;
    this.epoch = checkpoint.epoch;
    this.#resume = checkpoint.loader;
  }

  /**
   * Once `signal` is aborted, it writes a checkpoint and throws the signal's reason.
   * @param {string[]} source
   * @param {{ epochs: number, batchesPerCheckpoint: number, signal: AbortSignal }} options
   */
  async train(source, { epochs, batchesPerCheckpoint, signal }) {
    this.isTraining = true;
    while (this.epoch < epochs) {
      const loader = this.#encoder.batches(source, {
        mode: 'train',
        batchSize: BATCH_SIZE,
        epoch: this.epoch,
        resume: this.#resume,
        signal,
      });
      try {
        for await (const batch of loader) {
          this.model.train(batch);
          this.rows += batch.rows;
          batch.release();
          if (loader.stats.batches % batchesPerCheckpoint === 0) await this.#save(loader.state());
          // The next batch may be ready at once, and requests need a turn of the event loop.
          await setImmediate();
        }
      } catch (error) {
        if (signal.aborted) await this.#save(loader.state());
        throw error;
      }
      this.epoch++;
      await this.#save(undefined);
    }
    this.isTraining = false;
  }

  /** @param {LoaderState | undefined} loader */
  async #save(loader) {
    this.#resume = loader;
    const { weights, squares } = this.model;
    await writeCheckpoint(this.#path, { weights, squares, rows: this.rows, epoch: this.epoch, loader });
  }
}
