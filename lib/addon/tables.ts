import type { BatchDescription } from './arrow.ts';
import type { Handle } from './handles.ts';
import type { KeyType } from './vocabularies.ts';

/** native/table/item_index.h describes it. */
export interface ItemIndex {
  index: Handle<'itemIndex'>;
  keys: Handle<'vocabulary'>;
  leafKeys?: Handle<'vocabulary'>;
  firstRows: Uint32Array;
  parents: Uint32Array;
  levelStarts: Uint32Array;
}

export interface TableCalls {
  /** The ids are the first column. Here and below, an error's row is counted over all the batches. */
  indexItems(
    batches: BatchDescription[],
    columns: { weight?: number; parent?: number; level?: number; keyType: KeyType },
  ): Promise<ItemIndex>;
  newUsers(): { users: Handle<'users'>; keys: Handle<'vocabulary'> };
  /** The columns are the user, the item and perhaps a weight. One call at a time, before `keys` is used. Gives the count of edges kept. */
  readEdges(
    users: Handle<'users'>,
    items: Handle<'vocabulary'>,
    batches: BatchDescription[],
    rule: { userType: KeyType; itemType: KeyType; hasWeights: boolean; isHard: boolean },
  ): Promise<number>;
  /** Uses `index` and `users` up. The engine is the CPU's. */
  buildCatalog(
    engine: Handle<'engine'>,
    batches: BatchDescription[],
    options: {
      index: Handle<'itemIndex'>;
      users: Handle<'users'>;
      counts?: Handle<'vocabulary'>;
      countPower?: number;
      threads: number;
    },
  ): Promise<{ catalog: Handle<'catalog'>; hasWeight: boolean; drawableNodes: Uint32Array }>;
  encodeNulls(engine: Handle<'engine'>): Handle<'nulls'>;
}
