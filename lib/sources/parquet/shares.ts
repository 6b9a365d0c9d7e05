// A row group is decoded by several workers at once, each with a share of its columns. Even one huge row group then
// uses every thread, with only a record batch or two of it in memory.
import type { SelectedColumn } from './excerpt.ts';
import type { DecodeSizes } from './protocol.ts';

/** What a value costs beside its stored bytes, in time and in memory: about one int64. */
const VALUE_BYTES = 8;
/** A few milliseconds of decoding. Less does not repay the messages. */
const LEAST_SHARE_BYTES = 1 << 20;
/** The size to aim at for a record batch, over all its columns. */
const BATCH_BYTES = 16 << 20;
/** A multiple of the pipeline's block, and enough that a record batch costs little beside its rows. */
const MOST_BATCH_ROWS = 16_384;

/** Each window reads all of a share's stored pages again, so it is a few times their size, within these bounds. */
const WINDOW = { timesStored: 3, leastBytes: 64 << 20, mostBytes: 256 << 20 };

export function storedBytesOf(share: readonly SelectedColumn[]): number {
  return share.flatMap(({ chunks }) => chunks).reduce((total, { begin, end }) => total + end - begin, 0);
}

function weightOf({ chunks }: SelectedColumn): number {
  return chunks.reduce((total, { plainBytes, values }) => total + plainBytes + VALUE_BYTES * values, 0);
}

function totalWeightOf(selections: readonly SelectedColumn[]): number {
  return selections.reduce((total, selection) => total + weightOf(selection), 0);
}

/** At most `threads` shares of about equal weight, each in file order. */
export function sharesOf(selections: readonly SelectedColumn[], threads: number): SelectedColumn[][] {
  const count = Math.min(threads, selections.length, Math.ceil(totalWeightOf(selections) / LEAST_SHARE_BYTES));
  const shares = Array.from({ length: Math.max(count, 1) }, () => ({ weight: 0, members: new Set<SelectedColumn>() }));
  for (const selection of selections.toSorted((a, b) => weightOf(b) - weightOf(a))) {
    const lightest = shares.reduce((best, share) => (share.weight < best.weight ? share : best));
    lightest.weight += weightOf(selection);
    lightest.members.add(selection);
  }
  return shares
    .filter(({ members }) => members.size > 0)
    .map(({ members }) => selections.filter((selection) => members.has(selection)));
}

/** A power of two, the same at any thread count. */
export function batchRowsOf(selections: readonly SelectedColumn[], rows: number): number {
  const fitting = (BATCH_BYTES * rows) / Math.max(totalWeightOf(selections), 1);
  return Math.min(2 ** Math.floor(Math.log2(Math.max(fitting, 1))), MOST_BATCH_ROWS);
}

export function decodeSizesOf(share: readonly SelectedColumn[], rows: number, batchRows: number): DecodeSizes {
  const weight = Math.max(totalWeightOf(share), 1);
  const mostBytes = Math.min(Math.max(WINDOW.timesStored * storedBytesOf(share), WINDOW.leastBytes), WINDOW.mostBytes);
  const windows = Math.ceil(weight / mostBytes);
  const windowRows = batchRows * Math.ceil(rows / windows / batchRows);
  return { rows, batchRows, windowRows, windowBytes: Math.ceil(weight / windows) };
}
