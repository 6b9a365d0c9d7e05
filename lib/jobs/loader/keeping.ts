import { type Keep, type KeptColumn, keptText, placesToKeep } from '../../batch/kept.ts';
import { SerrateError } from '../../core/error.ts';
import type { Selection } from '../../plan/plan.ts';
import type { Part, Split } from '../../sources/part.ts';
import type { Delivered } from '../pipeline/batch-stream.ts';
import { KeptRows } from './kept-rows.ts';

/** How a pass carries its kept columns from the source to the batches. */
export interface Keeping {
  selection: Pick<Selection, 'keptText' | 'keepsRowNumbers'>;
  /** What Arrow parts must read besides the inputs. */
  columns?: readonly string[];
  prepare(split: Split): Split;
  /** Stands in for `prepare` on a rank that has a step to take and no rows. */
  learnTypes?(splits: Iterable<Split>): Promise<void>;
  take(delivered: Delivered): KeptColumn[];
}

const NOTHING: Keeping = { selection: {}, prepare: (split) => split, take: () => [] };

/** The window's size is read as batches are taken, so it may be settled later. */
export function keepingFor(keep: Keep | undefined, parts: readonly Part[], window: { windowRows: number }): Keeping {
  const filled = parts.filter(({ columns }) => columns !== undefined);
  if (keep === undefined || filled.length === 0) return NOTHING;
  const names = [...new Set(keep === 'all' ? filled[0].columns : keep)];
  if (names.length === 0 && keep === 'all') {
    throw new SerrateError('BAD_OPTION', 'keep: "all" needs the names of the columns. Give the source its `columns`.');
  }
  if (names.length === 0) return NOTHING;
  // A later file's extra column would otherwise be left out without a word.
  const wider =
    keep === 'all' ? filled.find(({ columns = [] }) => columns.length > (filled[0].columns?.length ?? 0)) : undefined;
  if (wider)
    throw new SerrateError('BAD_DATA', 'it has more columns than the first file. List the columns to keep.', {
      file: wider.file,
    });

  const texts = filled.filter(({ delimiter }) => delimiter !== undefined);
  if (texts.length === filled.length) {
    return {
      ...NOTHING,
      selection: { keptText: names },
      take: ({ kept }) => names.map((name, at) => keptText(name, kept[at])),
    };
  }
  if (texts.length > 0)
    throw new SerrateError('BAD_OPTION', 'keep cannot mix text files with typed ones. Read them apart.');
  // Every rank checks every part, so that all of them fail, and before any row is read.
  for (const { columns, file } of filled) if (columns?.length) placesToKeep(names, columns, file);
  const rows = new KeptRows(names, window);
  return {
    selection: { keepsRowNumbers: true },
    columns: names,
    prepare: (split) => rows.numbered(split),
    learnTypes: (splits) => rows.learnTypes(splits),
    take: ({ kept, sourceRows }) => rows.take(kept[0].bytes, sourceRows),
  };
}
