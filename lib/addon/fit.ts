import type { GraphNode } from './graph.ts';
import type { Handle } from './handles.ts';
import type { PipelineOptions } from './splits.ts';
import type { Entries, Ranking } from './vocabularies.ts';

export interface Ranked {
  vocabulary: Handle<'vocabulary'>;
  distinctKeys: number;
  /** The keys that were common enough, but that the limit on size left out. */
  refusedKeys: number;
  rare?: Handle<'rareKeys'>;
}

/** What to gather about the values that an output encodes. Its operator says which statistics it needs. */
export interface TallyRequest {
  output: number;
  needsStatistics?: boolean;
  needsMatch?: boolean;
  /** The number of the counts that its keys go to. */
  vocabulary?: number;
  /** Where the keys of a statistic go. */
  sums?: Handle<'sums'>;
  /** The same for only the keys that are unknown. For an identity, those are the ids from `knownIds` up. */
  unknownKeys?: number;
  knownIds?: number;
}

/** A small histogram of a feature's numbers, or of the ids of its known keys. native/fit/sketch.h describes it. */
export interface Sketch {
  droppedBits: number;
  bins: string;
  /** The values whose key was unknown, if any were. */
  unknown?: number;
}

/** What a fit saw of one feature. The statistics are of the values present. */
export interface Tally {
  values: number;
  emptyLists: number;
  /** For each position of a wide feature. */
  missing: number[];
  min: number;
  max: number;
  /** As native/fit/moments.h exports them. */
  moments?: BigUint64Array;
  clippedMoments?: BigUint64Array;
  histogram?: Histogram;
  /** For a sampler's keys: whether any was in its table. */
  hasMatch?: boolean;
  /** Absent where its vocabulary is being fitted. */
  sketch?: Sketch;
  /** With `unknownKeys`: the missing values whose fill is unknown, which are left out of those counts. */
  unknownFills?: number;
}

export interface Histogram {
  /** Ascending pairs of value and count. */
  bins: Float64Array;
  droppedBits: number;
}

export interface CountOptions {
  vocabularies: number;
  threads: number;
  simd?: string;
  memoryLimit?: number;
  spillFolder?: string;
}

export interface FitCalls {
  openFitSink(
    engine: Handle<'engine'>,
    options: PipelineOptions & CountOptions & { tallies: TallyRequest[] },
  ): { pipeline: Handle<'pipeline'>; fit: Handle<'fit'>; tallies: Promise<Tally[] | undefined> };
  /** With no pipeline, for counts that were made elsewhere. */
  newFit(options: CountOptions): Handle<'fit'>;
  /** The parameters that an operator lacks, from the tallies of one pass or of each shard. */
  fitStatistics(op: GraphNode['op'], feature: string, tallies: Tally[]): Promise<Record<string, number | number[]>>;
  addCounts(fit: Handle<'fit'>, vocabulary: number, entries: Entries): Promise<void>;
  /** Ends the counting, and gives each vocabulary's count of parts. Each key is in one part. */
  settleCounts(fit: Handle<'fit'>): Promise<number[]>;
  readCounts(fit: Handle<'fit'>, vocabulary: number, part: number, pieceBytes: number): Promise<Entries[]>;
  countKey(fit: Handle<'fit'>, vocabulary: number, key: string, count: number): void;
  /** Uses the counts up. The fit's pipeline must be closed. */
  rankKeys(fit: Handle<'fit'>, rankings: Ranking[]): Promise<Ranked[]>;
  /** Of the values that a fitted vocabulary counted. */
  sketchVocabulary(vocabulary: Handle<'vocabulary'>, firstId: number): Promise<Sketch>;
  listRareKeys(rare: Handle<'rareKeys'>): Promise<Handle<'vocabulary'>>;
}
