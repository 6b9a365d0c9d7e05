import { addon } from '../../addon/addon.ts';
import type { Block, Split, Wanted } from '../../sources/part.ts';
import { shareStart } from './schedule.ts';

/** Some rows of a block: those from `begin` to `end`, less any with a 0 in `mask`, which covers the first of them. */
export interface Segment {
  block: Block;
  begin: number;
  end: number;
  mask?: Uint8Array;
  rows: number;
}

/** Rows in some order, of which any run can be found without working out the others. */
export interface Rows {
  readonly count: number;
  slice(begin: number, end: number): Iterable<Segment>;
}

/** Runs of rows, end to end. Only those that a slice reaches are made, and the latest is kept for the next slice. */
export function concatenated(runs: number, startOf: (run: number) => number, make: (run: number) => Rows): Rows {
  let latest: { run: number; rows: Rows } | undefined;
  return {
    count: startOf(runs),
    *slice(begin, end) {
      for (let at = begin; at < end; ) {
        let run = 0;
        for (let beyond = runs; beyond - run > 1; ) {
          const middle = Math.floor((run + beyond) / 2);
          if (startOf(middle) <= at) run = middle;
          else beyond = middle;
        }
        if (latest?.run !== run) latest = { run, rows: make(run) };
        const [start, stop] = [startOf(run), Math.min(startOf(run + 1), end)];
        yield* latest.rows.slice(at - start, stop - start);
        at = stop;
      }
    },
  };
}

export function rowsOf(blocks: readonly Block[]): Rows {
  const starts = [0];
  for (const [at, { rows }] of blocks.entries()) starts.push(starts[at] + rows);
  return concatenated(
    blocks.length,
    (at) => starts[at],
    (at) => ({ count: blocks[at].rows, slice: (begin, end) => [{ block: blocks[at], begin, end, rows: end - begin }] }),
  );
}

/** One rank's run of the rows. */
export function runFor(rows: Rows, rank: number, ranks: number): Rows {
  const start = shareStart(rank, rows.count, ranks);
  return {
    count: shareStart(rank + 1, rows.count, ranks) - start,
    slice: (begin, end) => rows.slice(start + begin, start + end),
  };
}

export function hasStoredRows({ rows, storedRows = rows }: Block): boolean {
  return storedRows > 0;
}

/** A block that claims no rows is in no share, but must be read to check that claim. The ranks take those in turn. */
export function emptySegmentsFor(blocks: readonly Block[], rank: number, ranks: number): Segment[] {
  return blocks
    .filter((block) => !hasStoredRows(block))
    .filter((_, at) => at % ranks === rank)
    .map((block) => ({ block, begin: 0, end: 0, rows: 0 }));
}

/** Leaves out each of the first rows that has a 0 in `keeps`. */
export function* without(segments: Iterable<Segment>, keeps: Uint8Array): Iterable<Segment> {
  let position = 0;
  for (const segment of segments) {
    const own = keeps.subarray(position, position + segment.rows);
    position += own.length;
    const thinned = own.length === 0 ? segment : thin(segment, own);
    if (thinned.rows > 0) yield thinned;
  }
}

function thin(segment: Segment, keeps: Uint8Array): Segment {
  const { mask, droppedRows } = addon().combineMasks(segment.mask ?? new Uint8Array(), keeps);
  return { ...segment, mask, rows: segment.rows - droppedRows };
}

export function splitOf({ block, begin, end, mask, rows }: Segment, wanted: Wanted): Split {
  const countsPassing = block.storedRows !== undefined;
  const split = { ...block.split(wanted), ...(countsPassing && { wantedRows: rows }) };
  if (rows === block.rows) return split;
  // Reading on to the block's own end also checks its count, and a gzip file's checksum.
  const filter = { begin, end: end === block.rows ? Infinity : end, mask, countsPassing };
  return { ...split, native: { ...split.native, filter } };
}
