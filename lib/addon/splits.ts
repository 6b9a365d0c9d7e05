import type { BatchDescription } from './arrow.ts';
import type { Handle } from './handles.ts';
import type { ParquetRowGroup } from './parquet.ts';

export interface JsonStep {
  key: string;
  lists: number;
}

/** native/formats/jsonl/json_lines.h describes it. */
export interface JsonInput {
  paths: JsonStep[][];
  isKept?: boolean;
  mostLists?: number;
  takesMaps?: boolean;
  splitsText?: boolean;
  holdsKeys?: boolean;
  usualKind?: 'number' | 'string' | 'list' | 'object';
  hasInnerLists?: boolean;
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
  /** For JSON Lines, which has no cells. Each fold is a character and its lower case. */
  json?: { inputs: JsonInput[]; folds: string[][]; keepsAll: boolean; bytesPerValue: number };
}

/** A local file as it was when it was listed. */
export interface FileStamp {
  path: string;
  sizeBytes: number;
  modifiedMs: number;
  changedMs: number;
  inode: number;
  /** Its mode, count of links, owner and group, separated by spaces. */
  attributes: string;
}

/** Which rows of a split are wanted, counted from its first. A 0 in `mask`, which starts at `begin`, leaves one out. */
export interface RowFilter {
  begin: number;
  end: number;
  mask?: Uint8Array;
  /** Counts only the rows that pass the split's `where`. */
  countsPassing?: boolean;
}

/** native/pipeline/where.h describes it. */
export interface SplitWhere {
  engine: Handle<'engine'>;
  inputs: number;
  storedInputs: number;
  places: number[];
  firstCell: number;
}

/** native/formats/constant_columns.h describes it. */
export interface ConstantColumn {
  place: number;
  text: string;
  isPacked: boolean;
}

/** An error about these has a place in `columns` as its input, and a row of the whole table. */
export interface TableColumns {
  table: Handle<'table'>;
  columns: number[];
}

/** A place from which a gzip file can be inflated, and the row that it lies in. */
export interface Restart {
  row: number;
  line: number;
  /** Where the row starts in the text. */
  byte: number;
  /** Where inflating starts in the file, and the CRC-32 of the file up to there. */
  storedByte: number;
  crc: number;
}

/** Some bytes of a gzip file. Unless they are its first, the state of their restart point is pushed before all else. */
export interface GzipSpan {
  beginByte: number;
  endByte: number;
  crcBefore: number;
  crcAfter: number;
  /** Absent at the file's end. */
  textBytes?: number;
}

/** Text where it has a dialect, otherwise Arrow. Unless it is `local`, its data is pushed. */
export interface NativeSplit {
  dialect?: Dialect;
  local?: FileStamp;
  /** In place of a dialect. Unless it is `local`, the addon requests its bytes. */
  parquet?: ParquetRowGroup;
  /** In place of all the rest: the first row of each item of a table. */
  items?: TableColumns;
  itemIndex?: Handle<'itemIndex'>;
  /** For pushed text. */
  stopsMidFile?: boolean;
  compression?: 'gzip' | 'zstd';
  span?: GzipSpan;
  /** The place of its first row in the file. */
  firstRow?: number;
  firstLine?: number;
  firstByte?: number;
  endByte?: number;
  /** Bytes to pass over at the start of a stream, after inflating. */
  skippedBytes?: number;
  where?: SplitWhere;
  filter?: RowFilter;
  constants?: ConstantColumn[];
  /** What its rows' hashes are made from. By default, the name of the split's file. */
  rowName?: string;
  /** Its rows have other numbers in each reading, so it is refused where their hashes are read. */
  isUnordered?: boolean;
  /** Asks for its rows' hashes as a last column, even where the pipeline's graph reads none. */
  hasRowHashes?: boolean;
  /** Asks for the byte and line of each row whose number is a multiple of this. */
  checkpointRows?: number;
  /** Asks a whole gzip file for restart points that are at least this far apart. */
  restartBytes?: number;
}

export interface SplitSummary {
  endRow: number;
  /** Those that `where` and `filter` left, good or bad. */
  wantedRows: number;
  /** Pairs of byte and line. */
  checkpoints: Float64Array;
  /** With the CRC-32 of the whole file. */
  gzip?: { crc: number; restarts: (Restart & { state: Uint8Array })[] };
}

export interface ReadTuning {
  simd?: string;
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

export interface SplitCalls {
  /** Lets splits share Arrow dictionaries, each of which it keeps until it is dropped. */
  newDictionaries(): Handle<'dictionaries'>;
  /** `done` gives undefined if the pipeline is closed first. */
  addSplit(
    pipeline: Handle<'pipeline'>,
    split: NativeSplit & ReadTuning & { number: number },
    dictionaries?: Handle<'dictionaries'>,
  ): { channel: Handle<'channel'>; done: Promise<SplitSummary | undefined> };
  /** Settles once the data is no longer borrowed. */
  push(channel: Handle<'channel'>, data: Uint8Array | BatchDescription): Promise<void>;
  endChannel(channel: Handle<'channel'>): void;
  endSplits(pipeline: Handle<'pipeline'>): void;
  readProgress(
    pipeline: Handle<'pipeline'>,
    skippedSeen: number,
  ): { rows: number; bytes: number; badRows: number; filteredRows: number; skipped: unknown[] };
  closePipeline(pipeline: Handle<'pipeline'>): Promise<void>;
}
