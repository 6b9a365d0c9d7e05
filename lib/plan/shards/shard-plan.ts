import { addon } from '../../addon/addon.ts';
import type { BatchSinkOptions } from '../../addon/batches.ts';
import type { Block } from '../../sources/part.ts';
import { firstOrderOf, leftoverOf, type ShareProgress } from './leftover.ts';
import { batchesFrom, rowsAfter, stepsOf } from './schedule.ts';
import { concatenated, emptySegmentsFor, hasStoredRows, type Rows, rowsOf, runFor, type Segment } from './segments.ts';
import type { Stage, State } from './state.ts';

/** What is left for one rank to read, and how to cut it. */
export interface RankPlan {
  /** Worked out as they are taken. */
  segments: Iterable<Segment>;
  rows: number;
  batcher: Omit<BatchSinkOptions, 'batchRows'>;
  /** With several ranks, how many batches are left. */
  steps?: number;
  /** The rows of its share that `dropRemainder` leaves out, where that is known in advance. */
  droppedRows: number;
}

/** The third number of a random key, after seed and epoch. */
const RANDOM_STREAM = { blockOrder: 0, windowOrder: 1, draws: 2 };

export function drawKey({ seed, epoch }: Pick<State, 'seed' | 'epoch'>, rank: number): number[] {
  return [seed, epoch, RANDOM_STREAM.draws, rank];
}

export function windowKey({ seed, epoch }: State, stage: number, rank: number): number[] {
  return [seed, epoch, RANDOM_STREAM.windowOrder, stage, rank];
}

/** One rank has no steps to agree on, so it counts rows, and can fill a batch from beyond its skipped ones. */
function rowsRead(stage: Stage, shareRows: number, totalRows: number): number {
  if (stage.ranks === 1) return Math.min(stage.rows, shareRows);
  return rowsAfter(stage.steps, shareRows, stepsOf(totalRows, stage), stage);
}

function progressOf(dealt: Rows, state: State, number: number, rank: number): [share: Rows, progress: ShareProgress] {
  const stage = state.stages[number];
  const share = runFor(dealt, rank, stage.ranks);
  const readRows = rowsRead(stage, share.count, dealt.count);
  return [share, { readRows, windowRows: state.windowRows, key: windowKey(state, number, rank) }];
}

/** What all the ranks of a stage left, rank after rank. Shares have only two sizes, so any rank's start is a product. */
function unreadAfter(dealt: Rows, state: State, number: number): Rows {
  const stage = state.stages[number];
  const [shortRows, longShares] = [Math.floor(dealt.count / stage.ranks), dealt.count % stage.ranks];
  const [leftOfShort, leftOfLong] = [shortRows, shortRows + 1].map((rows) => rows - rowsRead(stage, rows, dealt.count));
  return concatenated(
    stage.ranks,
    (rank) => Math.min(rank, longShares) * leftOfLong + Math.max(rank - longShares, 0) * leftOfShort,
    (rank) => leftoverOf(...progressOf(dealt, state, number, rank)),
  );
}

/** The order does not depend on `where`, so one rank can follow it without counting the rows that pass. */
function orderedRows(blocks: readonly Block[], { seed, epoch, windowRows }: State): Rows {
  const filled = blocks.filter(hasStoredRows);
  if (windowRows === 0) return rowsOf(filled);
  return rowsOf(
    Array.from(addon().shuffledOrder([seed, epoch, RANDOM_STREAM.blockOrder], filled.length), (at) => filled[at]),
  );
}

/**
 * Replays a state to find what one rank of its last stage has still to read. Every rank works this out alone and gets
 * the same answer, as it depends only on the counts of the blocks and on the state. Of the earlier stages, it replays
 * only the ranks whose rows it inherits.
 */
export function planShard(blocks: readonly Block[], state: State, rank: number): RankPlan {
  const last = state.stages.length - 1;
  const stage = state.stages[last];
  let dealt = orderedRows(blocks, state);
  for (let number = 0; number < last; number++) dealt = unreadAfter(dealt, state, number);

  const [share, progress] = progressOf(dealt, state, last, rank);
  const left = leftoverOf(share, progress);
  function* segments(): Iterable<Segment> {
    yield* emptySegmentsFor(blocks, rank, stage.ranks);
    yield* left.slice(0, left.count);
  }
  const { readRows, windowRows, key } = progress;
  const firstOrder = firstOrderOf(share, progress);
  const batcher =
    windowRows === 0
      ? {}
      : { shuffle: { windowRows, key, firstWindow: Math.floor(readRows / windowRows), firstOrder } };
  const plan = { segments: segments(), rows: left.count, batcher, droppedRows: 0 };
  if (stage.ranks === 1) return plan;
  const steps = stepsOf(dealt.count, stage);
  return {
    ...plan,
    batcher: { ...batcher, ...batchesFrom(stage.steps, share.count, steps, stage) },
    steps: Math.max(steps - stage.steps, 0),
    droppedRows: share.count - rowsAfter(steps, share.count, steps, stage),
  };
}
