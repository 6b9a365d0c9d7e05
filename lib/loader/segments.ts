import type { Block, Split, Wanted } from '../formats/part.ts';

/** Some rows of a block: those from `begin` to `end`, less any with a 0 in `mask`, which covers the first of them. */
export interface Segment {
  block: Block;
  begin: number;
  end: number;
  mask?: Uint8Array;
  rows: number;
}

export function wholeSegment(block: Block): Segment {
  return { block, begin: 0, end: block.rows, rows: block.rows };
}

export function countRows(segments: readonly Segment[]): number {
  return segments.reduce((total, { rows }) => total + rows, 0);
}

/** How many of the block's rows, from `begin`, hold the segment's first `rows`. */
function spanOf({ mask = new Uint8Array() }: Segment, rows: number): number {
  let span = 0;
  let left = rows;
  for (; span < mask.length && left > 0; span++) left -= mask[span];
  return span + left;
}

function cutSegment(segment: Segment, rows: number): [Segment, Segment] {
  const { block, begin, end, mask } = segment;
  const span = spanOf(segment, rows);
  const rest = mask && span < mask.length ? mask.subarray(span) : undefined;
  return [
    { block, begin, end: begin + span, mask: mask?.subarray(0, span), rows },
    { block, begin: begin + span, end, mask: rest, rows: segment.rows - rows },
  ];
}

/** Successive runs of those sizes, and then all that is left. */
export function divide(segments: readonly Segment[], sizes: readonly number[]): Segment[][] {
  const runs: Segment[][] = [[]];
  let room = sizes[0] ?? Infinity;
  const closeFullRuns = (): void => {
    while (room === 0) room = sizes[runs.push([]) - 1] ?? Infinity;
  };
  for (let segment of segments) {
    for (closeFullRuns(); segment.rows > room; closeFullRuns()) {
      const [head, tail] = cutSegment(segment, room);
      runs[runs.length - 1].push(head);
      [segment, room] = [tail, 0];
    }
    runs[runs.length - 1].push(segment);
    room -= segment.rows;
  }
  while (runs.length <= sizes.length) runs.push([]);
  return runs;
}

/** Leaves out each of the first rows that has a 0 in `keeps`. */
export function without(segments: readonly Segment[], keeps: Uint8Array): Segment[] {
  let position = 0;
  const thin = (segment: Segment): Segment => {
    if (position >= keeps.length) return segment;
    const covered = Math.min(segment.rows, keeps.length - position);
    const mask = new Uint8Array(Math.max(spanOf(segment, covered), segment.mask?.length ?? 0)).fill(1);
    mask.set(segment.mask ?? []);
    let { rows } = segment;
    for (let at = 0, end = position + covered; position < end; at++) {
      if (mask[at] === 0) continue;
      mask[at] = keeps[position++];
      rows -= 1 - mask[at];
    }
    return { ...segment, mask, rows };
  };
  return segments.map(thin).filter(({ rows }) => rows > 0);
}

export function splitOf({ block, begin, end, mask, rows }: Segment, wanted: Wanted): Split {
  const split = block.split(wanted);
  if (rows === block.rows) return split;
  // Reading on to the block's own end also checks its count, and a gzip file's checksum.
  return { ...split, native: { ...split.native, filter: { begin, end: end === block.rows ? Infinity : end, mask } } };
}
