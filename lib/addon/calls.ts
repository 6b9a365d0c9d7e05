import type {
  BatchDescription,
  BatcherOptions,
  CountOptions,
  CudaSurvey,
  DeviceResult,
  Entries,
  Handle,
  Histogram,
  ItemIndex,
  KeyType,
  NativeSplit,
  Occasion,
  OutputPlan,
  PipelineOptions,
  Ranked,
  Ranking,
  ReadTuning,
  Records,
  SamplingPlan,
  Simulation,
  SplitSummary,
  Tally,
  TallyRequest,
} from './types.ts';

/** The functions that native/binding exports. */
export interface Addon {
  /** Gives up JavaScript's share of a native object. Work in flight keeps its own. */
  drop(handle: Handle<string>): void;
  /** Whether it can keep a buffer's memory alive through a transfer, which takes a V8 that it knows. */
  canBorrow(): boolean;
  /** Has the garbage collector count that much native memory, until the handle is dropped or collected. */
  claimMemory(sizeBytes: number): Handle<'claim'>;
  /** Whatever is at the path is removed once the handle is dropped or collected, or its worker ends. */
  ownDraft(path: string): Handle<'draft'>;

  hasAvx2(): boolean;
  surveyCuda(): CudaSurvey;
  openBackend(options: { kind: string; index?: number; portable?: boolean; seed?: number }): Handle<'backend'>;
  /** Whether a GPU finds the cells of a sample text as the CPU does. */
  findsCellsRightly(gpu: Handle<'backend'>): boolean;
  freeIdleMemory(gpu: Handle<'backend'>): void;
  readSimulation(): Simulation;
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

  /** Lets splits share Arrow dictionaries, each of which it keeps until it is dropped. */
  newDictionaries(): Handle<'dictionaries'>;
  /** `done` gives undefined if the pipeline is closed first. */
  addSplit(
    pipeline: Handle<'pipeline'>,
    split: NativeSplit & ReadTuning & { number: number },
    dictionaries?: Handle<'dictionaries'>,
  ): { inlet: Handle<'inlet'>; done: Promise<SplitSummary | undefined> };
  /** Settles once the data is no longer borrowed. */
  push(inlet: Handle<'inlet'>, data: Uint8Array | BatchDescription): Promise<void>;
  endInlet(inlet: Handle<'inlet'>): void;
  endSplits(pipeline: Handle<'pipeline'>): void;
  readProgress(
    pipeline: Handle<'pipeline'>,
    skippedSeen: number,
  ): { rows: number; bytes: number; badRows: number; skipped: unknown[] };
  closePipeline(pipeline: Handle<'pipeline'>): Promise<void>;

  openBatcher(engine: Handle<'engine'>, options: PipelineOptions & BatcherOptions & Occasion): Handle<'pipeline'>;
  /** Gives the layout of what was written; or the size of the buffer to ask again with; or undefined at the end. */
  requestBatch(
    pipeline: Handle<'pipeline'>,
    number: number,
    buffer: Uint8Array,
  ): Promise<Float64Array | number | undefined>;
  /** With no buffer, the batch stays on the device. */
  requestBatch(pipeline: Handle<'pipeline'>, number: number): Promise<DeviceResult | undefined>;
  encodeNow(
    engine: Handle<'engine'>,
    batches: BatchDescription[],
    options: { blockRows: number } & Occasion,
  ): DeviceResult;
  encodeNow(
    engine: Handle<'engine'>,
    batches: BatchDescription[],
    options: { blockRows: number; skipsBadRows?: boolean } & Occasion,
    allocate: (sizeBytes: number) => Uint8Array,
  ): Float64Array;
  download(memory: Handle<'deviceBatch'>, firstByte: number, host: Uint8Array): void;
  share(memory: Handle<'deviceBatch'>): { handle: Uint8Array; busId: string };
  /** For the benchmark, in seconds: so many runs of the operators over rows that are on the device already. */
  timeKernels(engine: Handle<'engine'>, batch: BatchDescription, runs: number): number;
  /** Likewise: so many copies from page-locked memory to a GPU. */
  timeUploads(gpu: Handle<'backend'>, sizeBytes: number, copies: number): number;
  shuffledOrder(key: number[], count: number): Uint32Array;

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

  /** Both give the count of bytes written. */
  writeRecords(records: Records & { buffer: Uint8Array; portable: boolean }, threads: number): Promise<number>;
  writeRecordsNow(records: Records & { buffer: Uint8Array; portable: boolean }): number;

  openFitter(
    engine: Handle<'engine'>,
    options: PipelineOptions & CountOptions & { features: TallyRequest[] },
  ): { pipeline: Handle<'pipeline'>; fit: Handle<'fit'>; tallies: Promise<Tally[] | undefined> };
  /** With no pipeline, for counts that were made elsewhere. */
  newFit(options: CountOptions): Handle<'fit'>;
  mergeHistograms(histograms: Histogram[]): Histogram;
  addCounts(fit: Handle<'fit'>, vocabulary: number, entries: Entries): Promise<void>;
  /** Ends the counting, and gives each vocabulary's count of parts. Each key is in one part. */
  settleCounts(fit: Handle<'fit'>): Promise<number[]>;
  readCounts(fit: Handle<'fit'>, vocabulary: number, part: number, pieceBytes: number): Promise<Entries[]>;
  countKey(fit: Handle<'fit'>, vocabulary: number, key: string, count: number): void;
  /** Uses the counts up. The fit's pipeline must be closed. */
  rankKeys(fit: Handle<'fit'>, rankings: Ranking[]): Promise<Ranked[]>;
  listRareKeys(rare: Handle<'rareKeys'>): Promise<Handle<'vocabulary'>>;
}
