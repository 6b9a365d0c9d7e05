import type { LoadSettings } from '../encoder/options.ts';
import { SerrateError } from '../error.ts';
import type { Part, Split, Wanted } from '../formats/part.ts';
import { blocksOf, type Counting } from './blocks.ts';
import type { RunOptions } from './run.ts';
import { type Segment, splitOf } from './segments.ts';
import { planShard, type RankPlan, windowKey } from './shard-plan.ts';
import { totalBytesOf } from './source.ts';
import { checkSameParts, type State } from './state.ts';

/** What one pass reads. */
export interface Pass extends Omit<RankPlan, 'segments' | 'rows'> {
  splits: Iterable<Split>;
  totals: Pick<RunOptions, 'totalBytes' | 'totalRows'>;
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

/** A plain pass reads the parts as they come. Any other needs their blocks, for which text must be counted. */
export async function planPass(
  parts: Part[],
  wanted: Wanted,
  state: State,
  settings: LoadSettings,
  counting: Counting,
): Promise<Pass> {
  const { shard, resume } = settings;
  const { windowRows } = state;
  if (isReadOnce(parts) && (shard ?? resume) !== undefined) refuseReadOnce(shard ? 'shard' : 'resume');
  checkSameParts(state, parts);
  // Every rank checks every part, so that all of them fail, and before any row is read.
  const splits = parts.flatMap((part) => part.read(wanted));
  if (isReadOnce(parts) || ((shard?.count ?? 1) === 1 && resume === undefined && windowRows === 0)) {
    const batcher = windowRows === 0 ? {} : { shuffle: { windowRows, key: windowKey(state, 0, 0) } };
    return { splits, batcher, droppedRows: 0, totals: { totalBytes: totalBytesOf(parts) } };
  }
  const { segments, rows, ...plan } = planShard(await blocksOf(parts, counting), state, shard?.index ?? 0);
  return { ...plan, splits: splitsOf(segments, wanted), totals: { totalRows: rows } };
}
