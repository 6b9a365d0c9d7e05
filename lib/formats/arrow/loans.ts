import type { BatchDescription } from '../../addon/types.ts';
import { detachedError } from './attached.ts';
import type { LentBatch } from './description.ts';

type Borrowed = LentBatch['borrowed'];

const isDetached = ({ byteLength }: ArrayBufferLike): boolean => byteLength === 0;

/**
 * The caller's buffers that one pipeline is reading. Their memory outlives a transfer, but its new owner may write to
 * it, so nothing that was made from it afterwards can be trusted.
 */
export class Loans {
  /** With a count, as the blocks of one record batch share their list. */
  readonly #open = new Map<Borrowed, number>();
  #isBroken = false;

  /** `push` hands the piece to the addon, and settles once that has finished with it. */
  lend(piece: Uint8Array | BatchDescription, push: () => Promise<void>): Promise<void> {
    const { borrowed = [] } = piece as Partial<LentBatch>;
    if (borrowed.length === 0) return push();
    if (borrowed.some(isDetached)) throw detachedError();
    const used = push();
    this.#open.set(borrowed, (this.#open.get(borrowed) ?? 0) + 1);
    return used.then(() => this.#end(borrowed));
  }

  /** Throws if a buffer was taken away while it was lent. Call it on each of the pipeline's answers. */
  check(): void {
    for (const borrowed of this.#open.keys()) this.#isBroken ||= borrowed.some(isDetached);
    if (this.#isBroken) throw detachedError();
  }

  #end(borrowed: Borrowed): void {
    this.#isBroken ||= borrowed.some(isDetached);
    const count = (this.#open.get(borrowed) ?? 1) - 1;
    if (count > 0) this.#open.set(borrowed, count);
    else this.#open.delete(borrowed);
  }
}
