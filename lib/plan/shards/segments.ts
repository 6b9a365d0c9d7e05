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

/** Pieces end to end. Only those that a slice reaches are made, and the latest is kept for the next slice. */
export function joined(pieces: number, startOf: (piece: number) => number, make: (piece: number) => Rows): Rows {
  let latest: { piece: number; rows: Rows } | undefined;
  return {
    count: startOf(pieces),
    *slice(begin, end) {
      for (let at = begin; at < end; ) {
        let piece = 0;
        for (let beyond = pieces; beyond - piece > 1; ) {
          const middle = Math.floor((piece + beyond) / 2);
          if (startOf(middle) <= at) piece = middle;
          else beyond = middle;
        }
        if (latest?.piece !== piece) latest = { piece, rows: make(piece) };
        const [start, stop] = [startOf(piece), Math.min(startOf(piece + 1), end)];
        yield* latest.rows.slice(at - start, stop - start);
        at = stop;
      }
    },
  };
}

export function rowsOf(blocks: readonly Block[]): Rows {
  const starts = [0];
  for (const [at, { rows }] of blocks.entries()) starts.push(starts[at] + rows);
  return joined(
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

/** A block that states no rows is in no share, yet must be read to be believed. So the ranks take those in turn. */
export function emptySegmentsFor(blocks: readonly Block[], rank: number, ranks: number): Segment[] {
  return blocks
    .filter(({ rows }) => rows === 0)
    .filter((_, at) => at % ranks === rank)
    .map((block) => ({ block, begin: 0, end: 0, rows: 0 }));
}

/** How many places hold the first `kept` rows that a mask keeps. It keeps all beyond its end. */
export function spanOf(mask: Uint8Array, kept: number): number {
  let span = 0;
  let left = kept;
  for (; span < mask.length && left > 0; span++) left -= mask[span];
  return span + left;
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
  const { mask: earlier = new Uint8Array() } = segment;
  const mask = new Uint8Array(Math.max(spanOf(earlier, keeps.length), earlier.length)).fill(1);
  mask.set(earlier);
  let { rows } = segment;
  for (let at = 0, position = 0; position < keeps.length; at++) {
    if (mask[at] === 0) continue;
    mask[at] = keeps[position++];
    rows -= 1 - mask[at];
  }
  return { ...segment, mask, rows };
}

export function splitOf({ block, begin, end, mask, rows }: Segment, wanted: Wanted): Split {
  const split = block.split(wanted);
  if (rows === block.rows) return split;
  // Reading on to the block's own end also checks its count, and a gzip file's checksum.
  return { ...split, native: { ...split.native, filter: { begin, end: end === block.rows ? Infinity : end, mask } } };
}
