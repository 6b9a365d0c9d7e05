import type { ArrayDescription } from '../../addon/arrow.ts';
import { detachedError } from '../../arrow/attached.ts';
import { SerrateError } from '../../core/error.ts';
import type { SplitData } from '../part.ts';
import type { LentBatch } from './description.ts';

type Borrowed = LentBatch['borrowed'];

const isDetached = ({ byteLength }: ArrayBufferLike): boolean => byteLength === 0;

/** Enough to see a column refilled, at a cost that does not follow its length. */
const SAMPLED_ROWS = 8;

const pastStructs = (array: ArrayDescription): ArrayDescription =>
  array[0] === '+s' && array[5]?.length ? pastStructs(array[5][0]) : array;

/** The values or offsets of a few rows of each of the caller's columns, and of text the last byte. */
function sampleOf({ rows, columns, borrowed }: LentBatch): unknown[] {
  const sample: unknown[] = [];
  const callers = new Set(borrowed);
  for (const [format, , , , views] of columns.map(pastStructs)) {
    const [first, bytes] = views as Uint8Array[];
    if (format === 'b' || first === undefined || !callers.has(first.buffer)) continue;
    for (let step = 0; step < SAMPLED_ROWS; step++) {
      const row = Math.floor((step * rows) / SAMPLED_ROWS);
      sample.push(first[row], format.length === 1 && bytes?.[Number(first[row + 1]) - 1]);
    }
  }
  return sample;
}

function overwrittenError(): SerrateError {
  const message =
    'an Arrow buffer was written to before Serrate had finished with it. ' +
    'Give each record batch buffers of its own, or pass batches or encode "copy: true".';
  return new SerrateError('BAD_DATA', message);
}

/**
 * The caller's buffers that one pipeline is reading. Their memory outlives a transfer, but its new owner may write to
 * it, so nothing that was made from it afterwards can be trusted. Nor can what was made from one that was refilled.
 */
export class Loans {
  /** How many pushes use each list, as the blocks of one record batch share theirs. */
  readonly #open = new Map<Borrowed, number>();
  #failure: (() => SerrateError) | undefined;

  /** `push` hands the data to the addon, and settles once that has finished with it. */
  lend(data: SplitData, push: () => Promise<void>): Promise<void> {
    const { borrowed = [] } = data as Partial<LentBatch>;
    if (borrowed.length === 0) return push();
    if (borrowed.some(isDetached)) throw detachedError();
    const sample = sampleOf(data as LentBatch);
    const used = push();
    this.#open.set(borrowed, (this.#open.get(borrowed) ?? 0) + 1);
    return used.then(() => {
      this.#end(borrowed);
      if (sampleOf(data as LentBatch).some((value, at) => !Object.is(value, sample[at])))
        this.#failure ??= overwrittenError;
    });
  }

  /** Throws if a buffer was taken away or refilled while it was lent. Call it on each of the pipeline's answers. */
  check(): void {
    for (const borrowed of this.#open.keys()) if (borrowed.some(isDetached)) this.#failure ??= detachedError;
    if (this.#failure) throw this.#failure();
  }

  #end(borrowed: Borrowed): void {
    if (borrowed.some(isDetached)) this.#failure ??= detachedError;
    const count = (this.#open.get(borrowed) ?? 1) - 1;
    if (count > 0) this.#open.set(borrowed, count);
    else this.#open.delete(borrowed);
  }
}
