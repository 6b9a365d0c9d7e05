import type { Handle } from './handles.ts';

/** The place in a batch of one feature, label, sample weight or kept column. native/graph/plan.h describes it. */
export interface OutputPlan {
  name: string;
  role: 'dense' | 'sparse' | 'label' | 'kept' | 'key';
  type: 'float32' | 'int32' | 'int64' | 'bytes';
  group?: 'items';
  width?: number;
  isSequence?: boolean;
  isWeighted?: boolean;
  hasLengths?: boolean;
  /** A sequence then has `stepLengths` even where each is 1. */
  hasSeparator?: boolean;

  rowSource?: 'inputAndTable' | 'table' | 'sampler';
  samplerRole?: 'label' | 'item' | 'user' | 'relation' | 'probabilities' | 'indices' | 'hits';
  tableColumn?: number;
  tableColumns?: number;
  nullColumn?: number;
  dropsLastStep?: boolean;
  lhs?: number;
  rhs?: number;

  /** The count of embedding rows, where that is known. It and the fields below are for those who read the batch. */
  tableSize?: number;
  stepDelimiter?: string;
  /** For a sparse feature: each row has one id, unless its column holds lists. */
  mayBeScalar?: boolean;
  columns?: readonly string[];
  /** For a feature that a sampler's table feeds: the levels of lists that its columns have there. */
  tableListLevels?: number;
  /** For a plain array that is no label: its place in the batch. */
  field?:
    | 'itemProbabilities'
    | 'hardNegativeIndices'
    | 'accidentalHits'
    | 'targetsPerRow'
    | 'relations'
    | 'negativeEdges';
}

export interface GraphNode {
  /** With its parameters, which lib/ops declares. */
  op: { op: string };
  /** Values are numbered: first the source's columns, and then each node's result. */
  inputs: number[];
  name: string;
  ifMissing?: string;
}

export interface Graph {
  inputCount: number;
  /** Whether its last input is no column of the source, but a hash of each row's place there. */
  readsRowHashes?: boolean;
  nodes: GraphNode[];
  outputs: (OutputPlan & { value?: number })[];
  sampling?: SamplingPlan;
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
  compile(graph: Graph, main: Handle<'backend'>, cpu: Handle<'backend'>): Handle<'engine'>;
}
