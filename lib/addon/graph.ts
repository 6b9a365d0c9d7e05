import type { Handle } from './handles.ts';
import type { KeyType } from './vocabularies.ts';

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

  /** native/graph/plan.h describes these. */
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

export interface GraphCalls {
  /** An error's `input` is the place of the vocabulary at fault. */
  loadTables(
    backend: Handle<'backend'>,
    vocabularies: Handle<'vocabulary'>[],
    threads: number,
    catalog?: Handle<'catalog'>,
  ): Promise<void>;
  compile(
    outputs: OutputPlan[],
    main: Handle<'backend'>,
    cpu: Handle<'backend'>,
    sampling?: SamplingPlan,
  ): Handle<'engine'>;
}
