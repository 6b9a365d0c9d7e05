import { addon } from '../addon/addon.ts';
import type { Handle } from '../addon/handles.ts';
import type { ItemIndex } from '../addon/tables.ts';
import { placesOf } from '../arrow/column-names.ts';

/** A table in the addon: a copy of some columns, as they were read and under the spec's names. */
export interface RawTable {
  handle: Handle<'table'>;
  names: readonly string[];
  /** The columns of its source that it does not hold. */
  unreadNames?: readonly string[];
  rows: number;
  /** Where it has one. */
  weightColumn?: string;
  /** Has the garbage collector count the table's memory. */
  claim: Handle<'claim'>;
}

/** A tree is a table of nodes with this column of their parents' keys, which is missing for the root alone. */
export const PARENT_COLUMN = 'tree_parent';
/** A tree may lack its level and weight columns. The root's level is 0. */
export const LEVEL_COLUMN = 'tree_level';
export const NODE_WEIGHT_COLUMN = 'tree_weight';
/** What errors call a sampler's table that came from no file. */
export const NAMELESS_TABLE = "the sampler's table";

/** The file of the first row, for errors about the whole table. */
export function fileOf({ handle }: RawTable): string | undefined {
  return addon().placeRow(handle, 0).file;
}

/** The most that any of these columns has. */
export function listLevelsInTable({ handle, names }: RawTable, columns: readonly string[]): number {
  const places = columns.flatMap((column) => placesOf(column, names));
  return Math.max(0, ...places.map((place) => addon().countListLevels(handle, place)));
}

/** What an encoder saves of its sampler. A tree's nodes are its `items`. */
export interface RawTables {
  items: RawTable;
  positives?: RawTable;
  hard?: RawTable;
}

/** A sampler's tables with their items and users numbered. Nothing here depends on a fit. */
export interface Tables extends ItemIndex {
  raw: RawTables;
  users: Handle<'users'>;
  userKeys: Handle<'vocabulary'>;
  /** How many rows of `positives` name an item of the table. */
  likedEdges: number;
}
