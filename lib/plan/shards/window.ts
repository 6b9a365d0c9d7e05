// The size of the default shuffle window. It follows from the source and the plan alone, so all ranks find the same.
import type { Block, Split, SplitData, Wanted } from '../../sources/part.ts';
import { splitOf } from './segments.ts';

/** Sixteen blocks are mixed at a time, in about 20 MB of Criteo rows. */
export const MOST_WINDOW_ROWS = 131072;
/** A few windows are in memory at once. Rows of up to 1 KiB keep the whole window. */
const WINDOW_BYTES = 128 << 20;
/** From the first block to the last, as a source may be sorted by the length of its rows. */
const SAMPLED_BLOCKS = 4;
const ROWS_A_BLOCK = 256;
export const SAMPLE_ROWS = SAMPLED_BLOCKS * ROWS_A_BLOCK;

/** A power of two, so that sources with much the same rows get the same window. */
export function windowRowsFor(rowBytes: number): number {
  return Math.min(MOST_WINDOW_ROWS, 2 ** Math.max(0, Math.floor(Math.log2(WINDOW_BYTES / rowBytes))));
}

/** Nothing, for a source that is no larger than the sample would be. */
export function sampleOfBlocks(blocks: readonly Block[], wanted: Wanted): Split[] {
  const filled = blocks.filter(({ rows }) => rows > 0);
  if (filled.reduce((total, { rows }) => total + rows, 0) <= SAMPLE_ROWS) return [];
  const count = Math.min(SAMPLED_BLOCKS, filled.length);
  return Array.from({ length: count }, (_, at) => {
    const block = filled[Math.floor((at * (filled.length - 1)) / Math.max(count - 1, 1))];
    const rows = Math.min(block.rows, ROWS_A_BLOCK);
    return splitOf({ block, begin: 0, end: rows, rows }, wanted);
  });
}

/** For a split that can be read only once: its first rows, and then all of it. What the first reads is kept for the second. */
export function sampleOfStream(split: Split): [sample: Split, whole: Split] {
  const native = { ...split.native, filter: { begin: 0, end: SAMPLE_ROWS } };
  if (split.data === undefined) return [{ ...split, native }, split];
  const data = split.data();
  const source: AsyncIterator<SplitData> | Iterator<SplitData> =
    Symbol.asyncIterator in data ? data[Symbol.asyncIterator]() : data[Symbol.iterator]();
  const taken: Promise<IteratorResult<SplitData>>[] = [];

  async function* sample(): AsyncIterable<SplitData> {
    for (;;) {
      const next = Promise.resolve(source.next());
      taken.push(next);
      const { done, value } = await next;
      if (done) return;
      yield 'rows' in value ? { ...value, onUsed: undefined } : value;
    }
  }
  const whole: AsyncIterableIterator<SplitData> = {
    [Symbol.asyncIterator]: () => whole,
    next: async () => taken.shift() ?? source.next(),
    return: async () => (await source.return?.()) ?? { done: true, value: undefined },
  };
  return [
    { ...split, native, data: sample },
    { ...split, data: () => whole },
  ];
}
