// Counts the rows of each block that pass `where`, so that ranks can share them out and a pass can resume among them.

import { createHash } from 'node:crypto';
import { SerrateError } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import { storedFileOf } from '../../sources/file.ts';
import type { Block, Part, Split, Wanted } from '../../sources/part.ts';
import { sum } from '../sum.ts';
import { blocksOf, countSplits, type RowCountOptions } from './blocks.ts';
import { RowIndex } from './row-index.ts';

const NO_COLUMNS: Wanted = { inputs: [] };

/** The keys of the counts that were taken on trust from an index. */
const trusted = new WeakMap<Part, string>();

/** Only files and read sessions have one, as nothing would show a change in an Arrow table or a custom source. */
function keyOf(part: Part, blocks: readonly Block[]): string | undefined {
  const stored = storedFileOf(part);
  if ((stored ?? part.session) === undefined || part.where === undefined) return undefined;
  const { where, file, columns, folders = [], mark } = part;
  const reading = [where.key(), file, columns, [...folders], mark?.decimal, blocks.map(({ rows }) => rows)];
  const digest = createHash('sha256').update(JSON.stringify(reading)).digest('base64url');
  return `${part.counting?.key ?? stored?.stamp?.path ?? file} where ${digest}`;
}

/** Takes the blocks of each part, and gives them all with only those rows. What the index does not know is counted. */
export async function passingBlocks(
  parts: readonly Part[],
  blocks: readonly Block[][],
  counting: RowCountOptions,
): Promise<Block[]> {
  if (parts[0]?.where === undefined) return blocks.flat();
  const index = new RowIndex(counting.index);
  const counts = await mapFewAtOnce([...parts.entries()], async ([at, part]) => {
    const key = keyOf(part, blocks[at]);
    const found = key === undefined ? undefined : await index.findPassing(part, key);
    if (key !== undefined && found !== undefined) trusted.set(part, key);
    return { key, passing: found ?? [] };
  });

  const owners = new WeakMap<Split, number>();
  function* uncounted(): Iterable<Split> {
    for (const [at, { passing }] of counts.entries()) {
      for (const block of passing.length === 0 ? blocks[at] : []) {
        const split = block.split(NO_COLUMNS);
        owners.set(split, at);
        yield split;
      }
    }
  }
  await countSplits(
    uncounted(),
    (split, { wantedRows }) => {
      const at = owners.get(split) as number;
      const { key, passing } = counts[at];
      if (passing.push(wantedRows) === blocks[at].length && key) index.recordPassing(parts[at], key, passing);
    },
    index,
    counting,
  );
  return blocks.flatMap((own, at) =>
    own.map((block, number) => ({ ...block, rows: counts[at].passing[number], storedRows: block.rows })),
  );
}

/** The rows of all the parts that pass `where`. */
export async function countPassingRows(parts: readonly Part[], counting: RowCountOptions): Promise<number> {
  return sum(await passingBlocks(parts, await blocksOf(parts, counting), counting), ({ rows }) => rows);
}

/** After a block had other rows than were counted, drops its file's counts, so that the next pass takes them again. */
export async function forgetStalePassingCounts(
  error: unknown,
  parts: readonly Part[],
  counting: RowCountOptions,
): Promise<void> {
  if (!(error instanceof SerrateError) || error.code !== 'INCOMPATIBLE') return;
  const index = new RowIndex(counting.index);
  for (const part of parts) {
    const key = trusted.get(part);
    if (key !== undefined && part.file === error.file) index.recordPassing(part, key);
  }
  await index.save();
}
