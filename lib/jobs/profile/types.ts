import type { Ids } from '../../ops/ids.ts';

export interface ProfiledKey {
  key: string;
  /** For a key that is not UTF-8, whose `key` has U+FFFD in places: its bytes in hexadecimal. */
  hex?: string;
}

/** Of a feature's values in the source, and in the fit where the encoder knows that. */
export interface Shares {
  share: number;
  fitShare?: number;
}

/** A figure that does not apply, or that the encoder does not hold, is absent. */
export interface FeatureProfile {
  name: string;
  /** `item` is a sampler's `id` or `history`, as it is looked for in the item table. A `join`'s unknown rows match none. */
  kind: 'dense' | 'sparse' | 'item' | 'join';
  method?: Ids['method'];
  /** From 0 to 1: the share of its values that would have to change for it to be distributed as in the fit. */
  drift?: number;
  /** The values that were present. */
  values: number;
  /** The share that were missing, where an empty list counts as one, and the share of its keys that were unknown. */
  nullRate?: number;
  unknownRate?: number;
  /** Of its numbers, to within a bin of the histogram that the fit keeps. */
  quartiles?: number[];
  fit?: { nullRate?: number; unknownRate?: number; quartiles?: number[] };
  /** What the source has of the values at which encoding would find a bad row. */
  refuses?: ('missing' | 'unknown')[];
  /** The source lacks its columns, so its figures are those of the sampler's table. */
  isFromTable?: true;
  /** The owner of a vocabulary that several use. `fit.unknownRate`, `commonKeys` and `coverage` are of them all. */
  sharedVocabulary?: string;
  /** Of its numbers before they are filled and clipped, its `identity` ids, or its `hash` ids modulo 128. */
  histogram?: (Shares & { from: number; to: number })[];
  /** Those of its vocabulary's first keys that were most common, in the source or the fit. */
  commonKeys?: (ProfiledKey & Shares)[];
  /** The shares of the values that its vocabulary's first `keys` ids cover. */
  coverage?: (Shares & { keys: number })[];
  distinctUnknownKeys?: number;
  /** The most common first. */
  unknownKeys?: (ProfiledKey & { count: number })[];
}

export interface Profile {
  /** The rows that were profiled, those that were skipped as bad, and those that `where` left out. */
  rows: number;
  badRows: number;
  filteredRows: number;
  /** 0 for an encoder that saw no data. */
  fitRows: number;
  /** What drifted most comes first. */
  features: FeatureProfile[];
}
