/** What the addon takes and gives. native/binding reads the same fields; an absent one is zero, false or empty. */

import type { RecordBatch } from 'apache-arrow';

declare const kind: unique symbol;
export type Handle<Kind extends string> = { readonly [kind]: Kind };

export type KeyType = 'text' | 'integer' | 'auto';

export interface OutputPlan {
  name: string;
  role: 'dense' | 'sparse' | 'label' | 'kept' | 'key';
  method: 'number' | 'buckets' | 'lookup' | 'checkKeys' | 'hash' | 'identity' | 'label' | 'text';
  type: 'float32' | 'int32' | 'int64' | 'bytes';
  inputs: number[];
  isSequence?: boolean;
  stepDelimiter?: string;
  maxSteps?: number;
  keepsFirstSteps?: boolean;
  separator?: string;
  width?: number;
  isWeighted?: boolean;
  brackets?: 'refused' | 'read';
  hasFill?: boolean;
  refusesMissing?: boolean;
  fillNumbers?: number[];
  fillKey?: string;
  min?: number;
  max?: number;
  /** log: ln(x + a). log10: log10(x) above a, otherwise b. affine: (x - a) / b. */
  normalize?: 'log' | 'log10' | 'affine';
  a?: number;
  b?: number;
  numbers?: number[];
  keys?: string[];
  labelMethod?: 'integer' | 'constant' | 'atLeast' | 'positiveNumbers' | 'positiveKeys';
  keyType?: KeyType;
  vocabulary?: Handle<'vocabulary'>;
  unknownIds?: number;
  firstUnknownId?: number;
  idCount?: number;
  usesFarmhash?: boolean;
  hasLengths?: boolean;

  /** native/pipeline/plan.h describes these. */
  group?: 'items';
  feed?: 'inputAndTable' | 'table' | 'sampler';
  duty?: 'label' | 'item' | 'user' | 'relation' | 'probabilities' | 'indices' | 'hits';
  tableColumn?: number;
  nullColumn?: number;
  dropsLastStep?: boolean;
  alignedWith?: number;
  relations?: Uint8Array;
  lhs?: number;
  rhs?: number;
  ifMissing?: string;
  ifUnknown?: string;
  ifLists?: string;
  /** The addon reads neither. The first is the count of embedding rows, where that is known. */
  tableSize?: number;
  isCross?: boolean;
  /** For a plain array that is no label: its place in the batch. The addon does not read it. */
  field?:
    | 'itemProbabilities'
    | 'hardNegativeIndices'
    | 'accidentalHits'
    | 'targetsPerRow'
    | 'relations'
    | 'negativeEdges';
}

/** native/sampling/sampling.h describes it. */
export interface SamplingPlan {
  kind?: 'negative' | 'tdm' | 'sequence' | 'edges' | 'pairs';
  catalog?: Handle<'catalog'>;
  count?: number;
  hardCount?: number;
  exclude?: 'none' | 'batch' | 'row' | 'target';
  excludesPositives?: boolean;
  excludesSelf?: boolean;
  mergesGroups?: boolean;
  targetsEveryStep?: boolean;
  hasInputItems?: boolean;
  levelCounts?: number[];
  keptLevels?: number;
  levelWeights?: 'uniform' | 'arithmetic' | 'reciprocal';
  probability?: number;
  negativeProbability?: number;
  nulls?: Handle<'nulls'>;
}

/** What the first batch's sampling depends on. Each later one is a step on. */
export interface Occasion {
  drawKey?: number[];
  step?: number;
  /** For the kind `pairs`: each row's input row and item. They must be in range. */
  pairs?: { rows: Uint32Array; items: Uint32Array };
}

/** native/sampling/item_index.h describes it. */
export interface ItemIndex {
  index: Handle<'itemIndex'>;
  keys: Handle<'vocabulary'>;
  leafKeys?: Handle<'vocabulary'>;
  firstRows: Uint32Array;
  parents: Uint32Array;
  levelStarts: Uint32Array;
}

/** One Arrow array. The format is the C data interface's, and `firstBit` applies to bitmaps alone. */
export type ArrayDescription = [
  format: string,
  length: number,
  firstBit: number,
  validity: Uint8Array | undefined,
  buffers: ArrayBufferView[],
  children?: ArrayDescription[],
  dictionaryId?: number,
  dictionaryParts?: ArrayDescription[],
];

export interface BatchDescription {
  /** The rows before `begin` are passed over. */
  begin?: number;
  rows: number;
  columns: ArrayDescription[];
  /** For text that was read from a file. */
  decimal?: Dialect['decimal'];
  /** The addon reads neither. The second is for when it has finished with the buffers. */
  source?: RecordBatch;
  onUsed?(): void;
}

export interface Dialect {
  delimiter: string;
  cellCount: number;
  /** For each input column, its cell in a row. */
  cells: number[];
  decimal: 'pointAssumed' | 'either' | '.' | ',';
  missing: string[];
  /** How many of the last inputs `missing` does not apply to. */
  verbatimInputs?: number;
  fillsShortRows: boolean;
  quoting?: 'declared' | 'none';
  hasBackslashEscapes?: boolean;
  endsWithDelimiter?: boolean;
  keepsBareEnd?: boolean;
}

/** A local file as it was when it was listed. */
export interface FileStamp {
  path: string;
  sizeBytes: number;
  modifiedMs: number;
  changedMs: number;
  inode: number;
  /** Its mode, count of links, owner and group, apart by spaces. */
  attributes: string;
}

/** Which rows of a split are wanted, counted from its first. A 0 in `mask`, which starts at `begin`, leaves one out. */
export interface RowFilter {
  begin: number;
  end: number;
  mask?: Uint8Array;
}

/** Text where it has a dialect, otherwise Arrow. Unless it is `local`, its data is pushed. */
export interface NativeSplit {
  dialect?: Dialect;
  local?: FileStamp;
  /** For pushed text. */
  stopsMidFile?: boolean;
  isGzip?: boolean;
  /** The place of its first row in the file. */
  firstRow?: number;
  firstLine?: number;
  firstByte?: number;
  endByte?: number;
  /** Bytes to pass over at the start of a stream, after inflating. */
  skippedBytes?: number;
  filter?: RowFilter;
  /** Asks for the byte and line of each row whose number is a multiple of this. */
  checkpointRows?: number;
}

export interface SplitSummary {
  endRow: number;
  /** Pairs of byte and line. */
  checkpoints: Float64Array;
}

export interface ReadTuning {
  portable: boolean;
  blockBytes: number;
  blockRows: number;
  /** A GPU takes many blocks at once, so more must be waiting. */
  isOnGpu: boolean;
}

export interface PipelineOptions {
  threads: number;
  skipsBadRows: boolean;
  /** The caller has no `onBadRow`, so no error advises it. */
  cannotSkip?: boolean;
}

export interface BatcherOptions {
  batchRows: number;
  /** After this many batches come those of `lastRows`, even empty ones. */
  fullBatches?: number;
  lastRows?: number[];
  countsBadRows?: boolean;
  /** Window w is put in `shuffledOrder([...key, w])`, or the first in `firstOrder`. */
  shuffle?: { windowRows: number; key: number[]; firstWindow?: number; firstOrder?: Uint32Array };
}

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

export interface Ranked {
  vocabulary: Handle<'vocabulary'>;
  distinctKeys: number;
  /** Those that were common enough, and found no room. */
  refusedKeys: number;
  rare?: Handle<'rareKeys'>;
}

export interface TallyRequest {
  width?: number;
  needsRange?: boolean;
  /** The range is instead of the clipped values that float32 would move by a whole unit or more. */
  needsRoundedRange?: boolean;
  needsMatch?: boolean;
  needsMoments?: boolean;
  needsClippedMoments?: boolean;
  needsHistogram?: boolean;
  /** The number of the counts that its keys go to. */
  vocabulary?: number;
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
}

export interface Histogram {
  /** Ascending pairs of value and count. */
  bins: Float64Array;
  droppedBits: number;
}

export interface CountOptions {
  vocabularies: number;
  threads: number;
  portable: boolean;
  memoryLimit?: number;
  spillFolder?: string;
}

/** A batch that was left in a GPU's memory. */
export interface DeviceResult {
  layout: Float64Array;
  memory: Handle<'deviceBatch'>;
  pointer: bigint;
}

/** native/formats/batch_field.h describes it. `size` and `weights` are those of a VectorPart. */
export interface BatchField {
  name: string;
  values: Float32Array | Int32Array | BigInt64Array;
  offsets?: Int32Array;
  stride?: number;
  width?: number;
  size?: number;
  weights?: Float32Array;
}

/** Some rows of a batch, to be serialised. */
export interface Records {
  format: 'tfrecord' | 'recordio';
  fields: BatchField[];
  firstRow: number;
  endRow: number;
  /** For TFRecord. */
  recordRows?: number;
  /** For RecordIO. */
  label?: BatchField;
}

/** What the process's simulated GPUs have been asked to do, as native/backend/simulated/simulated_driver.h counts it. */
export interface Simulation {
  sentBytes: number;
  receivedBytes: number;
  launches: number;
  waits: number;
  allocations: number;
  heldBytes: number;
  /** On this thread; -1 for none. */
  currentGpu: number;
}

export interface CudaSurvey {
  built: boolean;
  devices: { index: number; name: string; memoryBytes: number }[];
  /** Why there are no devices, and the cure. */
  problem?: string;
}
