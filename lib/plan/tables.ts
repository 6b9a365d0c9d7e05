import type { Handle } from '../addon/handles.ts';
import type { ItemIndex } from '../addon/tables.ts';
import type { RawTable } from './raw-table.ts';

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
