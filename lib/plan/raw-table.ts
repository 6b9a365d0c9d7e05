import type { RecordBatch } from 'apache-arrow';
import type { Dialect } from '../addon/splits.ts';
import type { RowLines } from './row-lines.ts';

/** Some rows of a table, all from one file and of one schema. */
export interface Segment {
  /** An Arrow IPC file, in batches of at most 64 MiB. It is both what is kept in memory and what is saved. */
  bytes: Uint8Array;
  /** Views of bytes that were read from a folder, which apache-arrow's own reader would trust. */
  batches?: RecordBatch[];
  rows: number;
  /** For errors: where the rows came from, and the place of the first in that file. */
  file?: string;
  firstRow: number;
  /** For errors in a text file. They are not saved, as a table that is saved has passed every check. */
  lines?: RowLines;
  /** For columns that were cells of a text file. */
  decimal?: Dialect['decimal'];
}

/** A copy of the columns that a sampler uses, as they were read and under the spec's names. */
export interface RawTable {
  segments: Segment[];
  /** Where it has one. */
  weightColumn?: string;
}

/** A tree is a table of nodes with this column of their parents' keys, which is missing for the root alone. */
export const PARENT_COLUMN = 'tree_parent';
/** Optional in a tree, as is the next. The root's level is 0. */
export const LEVEL_COLUMN = 'tree_level';
export const NODE_WEIGHT_COLUMN = 'tree_weight';
