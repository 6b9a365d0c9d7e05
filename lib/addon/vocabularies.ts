import type { Handle } from './handles.ts';

export type KeyType = 'text' | 'integer' | 'auto';

/** Keys end to end, as an Arrow binary column holds them. A count of -1 is unknown, and an id of -1 is no entry. */
export interface Entries {
  offsets: Int32Array;
  bytes: Uint8Array;
  ids: BigInt64Array;
  counts: BigInt64Array;
}

export interface Ranking {
  minCount: number;
  maxSize?: number;
  firstId: number;
  base?: Handle<'vocabulary'>;
  /** Counts of keys that the base was too rare to keep. */
  carried?: Handle<'vocabulary'>;
  /** The keys of both are kept however rare they are. Only the counts of `joined` are added. */
  required?: Handle<'vocabulary'>;
  joined?: Handle<'vocabulary'>;
  /** Likewise kept. */
  requiredKeys?: string[];
}

export interface VocabularyCalls {
  newVocabulary(expectedKeys: number): Handle<'vocabulary'>;
  /** One call at a time, and all before any other use. */
  appendEntries(vocabulary: Handle<'vocabulary'>, entries: Entries): Promise<void>;
  /** Builds its table, and frees its list of keys. Call it before any use but `appendEntries`. */
  compactVocabulary(vocabulary: Handle<'vocabulary'>, threads: number): Promise<void>;
  readEntries(vocabulary: Handle<'vocabulary'>, first: number, sizeBytes: number): Promise<Entries>;
  findEntries(vocabulary: Handle<'vocabulary'>, ids: BigInt64Array): Entries;
  mostCommonEntries(vocabulary: Handle<'vocabulary'>, most: number): Entries;
  describeVocabulary(vocabulary: Handle<'vocabulary'>): { keys: number; largestId: number; keptCount: number };
  parseKeyFile(bytes: Uint8Array, ranking: Ranking & { keyType: KeyType }): Promise<Handle<'vocabulary'>>;
}
