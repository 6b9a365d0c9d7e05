import { addon } from '../addon/addon.ts';
import type { BatcherOptions } from '../addon/types.ts';
import type { Block } from '../formats/part.ts';
import { batchesFrom, rowsAfter, sharesOf, stepsOf } from './schedule.ts';
import { countRows, divide, type Segment, wholeSegment, without } from './segments.ts';
import type { Stage, State } from './state.ts';

/** What is left for one rank to read, and how to cut it. */
export interface RankPlan {
  segments: Segment[];
  batcher: Omit<BatcherOptions, 'batchRows'>;
  /** With several ranks, how many batches are left. */
  steps?: number;
  /** The rows of its share that `dropRemainder` leaves out, where that is known in advance. */
  droppedRows: number;
}

/** The third number of a random key, after seed and epoch. */
const PURPOSE = { blockOrder: 0, windowOrder: 1, draws: 2 };

export function drawKey({ seed, epoch }: Pick<State, 'seed' | 'epoch'>, rank: number): number[] {
  return [seed, epoch, PURPOSE.draws, rank];
}

export function windowKey({ seed, epoch }: State, stage: number, rank: number): number[] {
  return [seed, epoch, PURPOSE.windowOrder, stage, rank];
}

/** What a rank has left of its share after some rows, which under a shuffle are scattered over a window. */
function remainder(
  share: Segment[],
  read: number,
  windowRows: number,
  key: number[],
): Pick<RankPlan, 'segments' | 'batcher'> {
  if (windowRows === 0) return { segments: divide(share, [read])[1], batcher: {} };
  const firstWindow = Math.floor(read / windowRows);
  const shuffle = { windowRows, key, firstWindow };
  const [, rest] = divide(share, [firstWindow * windowRows]);
  if (read % windowRows === 0) return { segments: rest, batcher: { shuffle } };

  const order = addon().shuffledOrder([...key, firstWindow], Math.min(windowRows, countRows(rest)));
  const unread = order.subarray(read % windowRows);
  const keeps = new Uint8Array(order.length);
  for (const row of unread) keeps[row] = 1;
  const placeAmongKept = new Uint32Array(order.length);
  for (let row = 1; row < order.length; row++) placeAmongKept[row] = placeAmongKept[row - 1] + keeps[row - 1];
  const firstOrder = unread.map((row) => placeAmongKept[row]);
  return { segments: without(rest, keeps), batcher: { shuffle: { ...shuffle, firstOrder } } };
}

function planRank(share: Segment[], totalRows: number, stage: Stage, windowRows: number, key: number[]): RankPlan {
  const rows = countRows(share);
  // One rank has no steps to agree on, so it can fill a batch from beyond its skipped rows.
  if (stage.ranks === 1) return { ...remainder(share, Math.min(stage.rows, rows), windowRows, key), droppedRows: 0 };
  const steps = stepsOf(totalRows, stage);
  const { segments, batcher } = remainder(share, rowsAfter(stage.steps, rows, steps, stage), windowRows, key);
  return {
    segments,
    batcher: { ...batcher, ...batchesFrom(stage.steps, rows, steps, stage) },
    steps: Math.max(steps - stage.steps, 0),
    droppedRows: rows - rowsAfter(steps, rows, steps, stage),
  };
}

/**
 * Replays a state to find what one rank of its last stage has still to read. Every rank works this out alone and gets
 * the same answer, as it depends only on the counts of the blocks and on the state.
 */
export function planShard(blocks: readonly Block[], state: State, rank: number): RankPlan {
  const { seed, epoch, windowRows, stages } = state;
  const order =
    windowRows === 0 ? blocks.keys() : addon().shuffledOrder([seed, epoch, PURPOSE.blockOrder], blocks.length);
  let unread = Array.from(order, (at) => wholeSegment(blocks[at]));
  for (let number = 0; ; number++) {
    const rows = countRows(unread);
    const shares = divide(unread, sharesOf(rows, stages[number].ranks)).slice(0, -1);
    const plan = (own: number): RankPlan =>
      planRank(shares[own], rows, stages[number], windowRows, windowKey(state, number, own));
    if (number === stages.length - 1) return plan(rank);
    unread = shares.flatMap((_, own) => plan(own).segments);
  }
}
