import { SerrateError } from '../../core/error.ts';
import { shareStart, stepsOf } from '../../plan/shards/schedule.ts';
import { type Segment, splitOf } from '../../plan/shards/segments.ts';
import { planShard, type RankPlan, windowKey } from '../../plan/shards/shard-plan.ts';
import { checkSameParts, digestParts, type State } from '../../plan/shards/state.ts';
import { sampleOfBlocks, sampleOfStream, windowRowsFor } from '../../plan/shards/window.ts';
import type { Block, Part, Split, Wanted } from '../../sources/part.ts';
import { totalBytesOf } from '../../sources/source.ts';
import type { LoadSettings } from '../options.ts';
import type { RunOptions } from '../pipeline/run.ts';
import { blocksOf, indexedSplits, type RowCountOptions } from './blocks.ts';
import { passingBlocks } from './passing.ts';
import { type PlannedSource, rowBytesOf } from './row-bytes.ts';

/** What one pass reads. */
export interface Pass extends Omit<RankPlan, 'segments' | 'rows'> {
  splits: Iterable<Split>;
  totals: Pick<RunOptions, 'totalBytes' | 'totalRows'>;
  /** Where it is known in advance. */
  filteredRows?: number;
}

export function isReadOnce(parts: readonly Part[]): boolean {
  return parts.some(({ identity }) => identity === undefined);
}

export function refuseReadOnce(what: string): never {
  throw new SerrateError(
    'BAD_OPTION',
    `${what} needs a source that can be read again. Use files, a Table or a custom source.`,
  );
}

function* splitsOf(segments: Iterable<Segment>, wanted: Wanted): Iterable<Split> {
  for (const segment of segments) yield splitOf(segment, wanted);
}

/** A batch of no rows has no mean loss, and a rank that skipped it would leave the others waiting. */
function checkEveryRankHasRows(blocks: readonly Block[], { stages: [stage] }: State): void {
  const rows = blocks.reduce((total, block) => total + block.rows, 0);
  if (rows >= stepsOf(rows, stage) * stage.ranks) return;
  const cure = rows < stage.ranks ? 'Use fewer ranks.' : 'Raise batchSize, or set dropRemainder.';
  const cause = `${rows} rows in batches of ${stage.batchSize} leave some of ${stage.ranks} ranks a batch of no rows to train on.`;
  throw new SerrateError('BAD_OPTION', `${cause} ${cure}`);
}

/** Some blocks are never read, and others by two ranks, so the rows that `where` leaves out are dealt evenly. */
function filteredShareOf(blocks: readonly Block[], { index, count } = { index: 0, count: 1 }): number {
  const filtered = blocks.reduce((total, { rows, storedRows = rows }) => total + storedRows - rows, 0);
  return shareStart(index + 1, filtered, count) - shareStart(index, filtered, count);
}

/**
 * A plain pass reads the parts as they come. Any other needs their blocks, for which text must be counted. This also
 * completes the state with what only the source can tell.
 */
export async function planPass(
  source: PlannedSource,
  wanted: Wanted,
  state: State,
  settings: LoadSettings,
  counting: RowCountOptions,
): Promise<Pass> {
  const { parts } = source;
  const { shard, resume, mode } = settings;
  if (isReadOnce(parts) && (shard ?? resume) !== undefined) refuseReadOnce(shard ? 'shard' : 'resume');
  const digests = await digestParts(parts);
  checkSameParts(state, digests, parts);
  const isShuffled = state.windowRows > 0;
  if (state.parts === null && isShuffled && parts.some((part) => part.counting?.restartBytes)) state.cutsGzip = true;
  Object.assign(state, digests);
  const settleWindow = async (sample: Split[]): Promise<void> => {
    state.windowRows = windowRowsFor(await rowBytesOf(source, sample));
    delete state.isWindowProvisional;
  };
  // Every rank checks every part, so that all of them fail, and before any row is read.
  const whole = parts.map((part) => part.read(wanted));
  const readsAll = (shard?.count ?? 1) === 1 && resume === undefined;
  if (isReadOnce(parts) || (readsAll && !isShuffled)) {
    // The window's sample may not depend on the index.
    const indexed = isShuffled ? undefined : await indexedSplits(parts, wanted, counting);
    const splits = parts.flatMap((part, at) => indexed?.get(part) ?? whole[at]);
    if (state.isWindowProvisional && splits.length > 0) {
      const [sample, first] = sampleOfStream(splits[0]);
      splits[0] = first;
      await settleWindow([sample]);
    }
    const { windowRows } = state;
    const batcher = windowRows === 0 ? {} : { shuffle: { windowRows, key: windowKey(state, 0, 0) } };
    return { splits, batcher, droppedRows: 0, totals: { totalBytes: totalBytesOf(parts) } };
  }
  const stored = await blocksOf(parts, counting, { keepsGzipWhole: isShuffled && !state.cutsGzip });
  // One that reads every row need not know in advance which of them pass.
  const isCounted = settings.where === undefined || !readsAll;
  const blocks = isCounted ? await passingBlocks(parts, stored, counting) : stored.flat();
  if (mode === 'train' && resume === undefined) checkEveryRankHasRows(blocks, state);
  if (state.isWindowProvisional) await settleWindow(sampleOfBlocks(stored.flat(), wanted));
  const { segments, rows, ...plan } = planShard(blocks, state, shard?.index ?? 0);
  const splits = splitsOf(segments, wanted);
  if (!isCounted) return { ...plan, splits, totals: { totalBytes: totalBytesOf(parts) } };
  return { ...plan, splits, totals: { totalRows: rows }, filteredRows: filteredShareOf(blocks, shard) };
}
