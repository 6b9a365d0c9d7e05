import type { Handle } from './handles.ts';

export type KeyType = 'text' | 'integer' | 'auto';

/** Keys end to end, as an Arrow binary column holds them. A count of -1 is unknown. */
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
  /** Also kept however rare they are. */
  requiredKeys?: string[];
}

export interface VocabularyCalls {
  newVocabulary(expectedKeys: number): Handle<'vocabulary'>;
  /** One call at a time, and all before any other use. */
  appendEntries(vocabulary: Handle<'vocabulary'>, entries: Entries): Promise<void>;
  /** Replaces `appendEntries` for a vocabulary that only encodes: fills its hash table, and keeps no list of keys. */
  appendToTable(vocabulary: Handle<'vocabulary'>, entries: Entries, totalKeys: number, threads: number): Promise<void>;
  readEntries(vocabulary: Handle<'vocabulary'>, first: number, sizeBytes: number, threads: number): Promise<Entries>;
  /** About that many bytes of a value-counts file, from the key at `first` up to the one at `end`. */
  readValueCounts(
    vocabulary: Handle<'vocabulary'>,
    first: number,
    sizeBytes: number,
    feature: string,
  ): Promise<{ bytes: Uint8Array; end: number }>;
  /** From unknown counts to Arrow's nulls, and back. */
  nullsOfCounts(counts: BigInt64Array): { nullCount: number; nullBitmap?: Uint8Array };
  countsWithNulls(counts: BigInt64Array, nullBitmap: Uint8Array): BigInt64Array;
  /**
   * Each id's key: null if it has none, and bytes if it is not UTF-8, unless `asText`. With no vocabulary, it is the
   * id's digits. A number is the place of the first id that is no integer from 0 and below `size`.
   */
  decodeIds(
    ids: ArrayLike<unknown>,
    options: { vocabulary?: Handle<'vocabulary'>; size?: number; asText?: boolean },
  ): (string | Uint8Array | null)[] | number;
  topKeys(vocabulary: Handle<'vocabulary'>, most: number): { key: string; id: number; count: number | null }[];
  mostCommonEntries(vocabulary: Handle<'vocabulary'>, most: number): Entries;
  describeVocabulary(vocabulary: Handle<'vocabulary'>): { keys: number; largestId: number; keptCount: number };
  parseKeyFile(bytes: Uint8Array, ranking: Ranking & { keyType: KeyType }): Promise<Handle<'vocabulary'>>;
}
