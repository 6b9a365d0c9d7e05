import type { Table } from 'apache-arrow';

export type Ids = Int32Array | BigInt64Array;

export interface DenseFeatures {
  keys: string[];
  lengthPerKey: number[];
  /** Row-major. */
  values: Float32Array;
}

/** TorchRec's KeyedJaggedTensor: all rows of the first key, then all rows of the next. */
export interface SparseFeatures {
  keys: string[];
  stride: number;
  values: Ids;
  weights?: Float32Array;
  readonly lengths: Int32Array;
  readonly offsets: Int32Array;
  lengthPerKey: number[];
  offsetPerKey: number[];
}

/** `steps` has the count of steps in each row. A sparse sequence's ids are in `sparse`. */
export type Sequence =
  | { kind: 'sparse'; steps: Int32Array; stepLengths?: Int32Array }
  | { kind: 'dense'; steps: Int32Array; width: number; values: Float32Array };

export interface Features {
  rows: number;
  dense: DenseFeatures;
  sparse: SparseFeatures;
  sequences: Record<string, Sequence>;
}

/** It is the caller's, and stays valid until released or collected. Its arrays may be views of one buffer. */
export interface Batch extends Features {
  labels: Record<string, Float32Array | Int32Array | BigInt64Array>;
  sampleWeights: Record<string, Float32Array>;
  /** The columns named by `keep`, and under `debug` the column `__features__`. Text columns are utf8. */
  kept?: Table;
  /** The features that a sampler's table feeds: for the input rows, then the sampled ones. */
  items?: Features;
  /** For logQ correction: the chance with which each negative was drawn, and any other item row's share of the weight. */
  itemProbabilities?: Float32Array;
  /** A pair for each hard negative: its input row, and its rank in that row. */
  hardNegativeIndices?: Int32Array;
  /** A pair for each shared negative that is an input row's own item: that input row, and the negative's item row. */
  accidentalHits?: Int32Array;
  /** How many targets of a sequence sampler each input row has. */
  targetsPerRow?: Int32Array;
  /** Each edge's relation. */
  relations?: Int32Array;
  /** Pairs: the edge that gives the left node, and the edge that gives the right. */
  negativeEdges?: Int32Array;
  /** Optional: hands the memory back for the next batch, and empties the arrays. */
  release(): void;
}
