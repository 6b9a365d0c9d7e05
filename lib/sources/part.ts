import type { RecordBatch, Schema } from 'apache-arrow';
import type { BatchDescription } from '../addon/arrow.ts';
import type { NativeSplit, Restart } from '../addon/splits.ts';
import type { ArrowData } from '../arrow/data.ts';
import type { ListLevels } from '../arrow/list-levels.ts';
import type { KeptSchema } from '../batch/kept-schema.ts';
import type { Place } from '../core/error.ts';
import type { InputOptions } from '../spec/input-schema.ts';
import type { StoredFile } from '../storage/storage.ts';
import type { DecimalMark } from './text/decimal-mark.ts';

/** Where a format leaves the choice: small enough to mix well, large enough to read at full speed. Stored states depend on it. */
export const BLOCK_ROWS = 8192;

/** What a column is read as. */
export interface ColumnKind {
  name: string;
  /** Set where it is read as numbers: the separators between the numbers of one cell. */
  numbersApartBy?: readonly string[];
  /** For JSON, whose rows may each have a shape of their own: those that it takes. */
  shape?: { mostLists: number; takesMaps: boolean; splitsText: boolean };
}

/** How all who divide the rows of a MaxCompute table come to use one read session. */
export interface Sharing {
  /** The session ids of an earlier reading, by their parts' keys. */
  saved?: Readonly<Record<string, string>>;
  ranks?: number;
  index?: string | false;
  /** Readings with other purposes may need other columns, and share nothing. */
  purpose?: string;
}

/** What a source is opened for. */
export interface OpenOptions {
  input: InputOptions;
  /** The columns that features read, by which a header is known. */
  featureColumns: readonly string[];
  /** The label and weight columns, which a file with no header may lack all at once. */
  labelColumns: readonly string[];
  /** The feature and label columns that a source may lack. */
  optionalColumns?: readonly string[];
  /** To find a text file's decimal mark by. Without them, every column above is taken for one of numbers. */
  columnKinds?: readonly ColumnKind[];
  /** The columns that will be read too, if they are there. JSON has no header to list them. */
  keep?: readonly string[] | 'all';
  /** Any others that may be read, by name or place. A MaxCompute table gives only those that these options name. */
  alsoRead?: readonly (string | number)[] | 'all';
  sharing?: Sharing;
  /** Takes bare delimiters at the end of a text file for rows. */
  keepsBareEnd?: boolean;
  /** Copies Arrow buffers instead of borrowing them. */
  copy?: boolean;
  /** Sees the schema of each of an iterable's record batches, and may throw. */
  checkSchema?(schema: Schema): void;
}

/** The columns to read. */
export interface Wanted {
  /** The plan's inputs, in its order. */
  inputs: readonly string[];
  /** For text: how many of the last inputs are passed through as they are written. */
  verbatimInputs?: number;
  /** For Arrow data: more columns to read, of any type, which follow the inputs in each description. */
  kept?: readonly string[];
  /** Their types. It is given whenever `kept` is. */
  keptSchema?: KeptSchema;
  /** Sees the schema of each record batch that is read, which is all that a custom source tells of its types. */
  onSchema?(schema: Schema): void;
}

/** What is pushed to the addon at a time: some text, or some rows of a record batch. */
export type SplitData = Uint8Array | BatchDescription;

/** A run of rows for the pipeline. */
export interface Split {
  file?: string;
  /** The names that errors give as cells. For text, they start with those of a row. */
  cells?: readonly string[];
  /** For a table's rows: where each was read. */
  placeOf?(row: number): Place;
  native: NativeSplit;
  /** Where the addon cannot read it alone. Called once, when its turn nears, and left early if the run stops. */
  data?(): AsyncIterable<SplitData> | Iterable<BatchDescription>;
  /** In place of `data`, where the addon requests ranges of a remote file. */
  remote?: StoredFile;
  /** Its data is there already, so pushing it early takes no memory. */
  isInMemory?: boolean;
  /** Each is a request to a service, so more are under way at once. */
  isSlowToStart?: boolean;
  /** For progress, where the addon does not see the stored bytes. */
  storedBytes?: number;
  /** How many rows it must have, where that is known. */
  rows?: number;
  /** How many of those it must give, where the rows that pass `where` have been counted. */
  wantedRows?: number;
}

/** Rows that can be read without those before them. Sharding, shuffling and resuming all work on blocks. */
export interface Block {
  readonly rows: number;
  /** Where `rows` are only those that pass `where`: all that it has. */
  readonly storedRows?: number;
  split(wanted: Wanted): Split;
}

/** What counting a text file found. */
export interface TextCount {
  rows: number;
  /** The byte and line at which each block starts. */
  checkpoints: number[];
  /** Instead, for a gzip file that is read in blocks: where each but the first starts, and the file's CRC-32. */
  gzip?: { crc: number; restarts: readonly Restart[]; stateOf(restart: Restart): Promise<Uint8Array> };
}

/** One file, table or stream of a source, whose head has been read. */
export interface Part {
  readonly file?: string;
  readonly sizeBytes?: number;
  /** Undefined where it is so empty that it names none. */
  readonly columns: readonly string[] | undefined;
  /** For Arrow data, other than a custom source's. */
  readonly schema?: Schema;
  /** For a table in memory, with the name of its rows' hashes. */
  readonly table?: { data: ArrowData; rowName: string };
  /** The columns of its `key=value` folders that it lacks itself, with "" for null. */
  readonly folders?: ReadonlyMap<string, string>;
  /** Changes whenever its rows may have. Undefined where it can be read only once, and so has no blocks. */
  readonly identity?: string;
  /** For a MaxCompute table, whose rows have this order only in this session. Its partition keys follow the stored columns. */
  readonly session?: { key: string; id: string; storedColumns: number };
  /** Where its splits give only the rows that pass a condition. Its blocks still count them all. */
  readonly where?: { key(): string; unfiltered: Part };

  /** All its rows, in order. Throws where a column is absent or of a type that cannot be read. */
  read(wanted: Wanted): Split[];
  /** For Arrow data. The blocks are the same whenever the identity is. */
  blocks?(): Promise<Block[]>;
  /** The first rows, for a draft spec. Text starts with its header, where it has one. */
  sample(rows: number): Promise<{ cells: string[][] } | { batches: RecordBatch[] }>;
  /** Lets go of streams and threads. It may be called twice. */
  close?(): Promise<void>;

  /** For delimited text and JSON Lines, whose values have no types. */
  readonly isText?: boolean;
  /**
   * For JSON Lines, whose `columns` are only the keys of its head: the paths that were found there, and whether that was
   * the whole file. It must be told all the parts of its source before it is read.
   */
  readonly json?: {
    paths: readonly string[];
    isWhole: boolean;
    listLevels: ListLevels;
    setSource(parts: readonly Part[]): void;
  };
  /** For delimited text. */
  readonly hasHeader?: boolean;
  readonly delimiter?: string;
  readonly mark?: DecimalMark;
  /** Text must be counted before it has blocks. `key` names the file wherever the process runs. */
  readonly counting?: {
    key: string;
    checkpointRows?: number;
    restartBytes?: number;
    blocksOf(count: TextCount): Block[];
  };
}
