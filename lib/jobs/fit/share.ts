import { emptySegmentsFor, rowsOf, runFor, splitOf } from '../../plan/shards/segments.ts';
import type { Part, Split, Wanted } from '../../sources/part.ts';
import { blocksOf, type RowCountOptions } from '../loader/blocks.ts';
import { isReadOnce, refuseReadOnce } from '../loader/pass.ts';

/** What one shard of a fit reads: whole parts, or else rows of them. */
export interface Share {
  parts: Part[];
  splits?(wanted: Wanted): Split[];
}

/** Each file goes to the shard that has the fewest bytes, the largest first. */
function filesFor(parts: readonly Part[], index: number, count: number): Part[] {
  const bytes = new Array<number>(count).fill(0);
  const own = new Set<Part>();
  for (const part of [...parts].sort((a, b) => (b.sizeBytes ?? 0) - (a.sizeBytes ?? 0))) {
    const shard = bytes.reduce((least, held, at) => (held < bytes[least] ? at : least), 0);
    bytes[shard] += part.sizeBytes ?? 0;
    if (shard === index) own.add(part);
  }
  return parts.filter((part) => own.has(part));
}

/** Whole files where there are enough, since cutting text means that every shard counts all of it first. */
export async function shareOf(
  parts: Part[],
  { index, count }: { index: number; count: number },
  counting: RowCountOptions,
): Promise<Share> {
  if (isReadOnce(parts)) refuseReadOnce('shard');
  const areFiles = parts.every(({ sizeBytes }) => sizeBytes !== undefined);
  if (areFiles && parts.length >= count) return { parts: filesFor(parts, index, count) };
  const blocks = (await blocksOf(parts, counting)).flat();
  const run = runFor(rowsOf(blocks), index, count);
  const own = [...emptySegmentsFor(blocks, index, count), ...run.slice(0, run.count)];
  return { parts: [], splits: (wanted) => own.map((segment) => splitOf(segment, wanted)) };
}
