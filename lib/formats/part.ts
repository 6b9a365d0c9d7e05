import type { BatchDescription, NativeSplit } from '../addon/types.ts';
import type { InputOptions } from '../spec/schema.ts';

/** What a source is opened for. */
export interface Purpose {
  input: InputOptions;
  /** The columns that features read, by which a header is known. */
  featureColumns: readonly string[];
  /** The label and weight columns, which a file with no header may lack all at once. */
  labelColumns: readonly string[];
  /** Copies Arrow buffers instead of borrowing them. */
  copy?: boolean;
}

/** A run of rows for the pipeline. */
export interface Split {
  file?: string;
  /** For text, the name of each cell of a row. */
  cells?: readonly string[];
  native: NativeSplit;
  /** Where the addon cannot read it alone. Called once, when its turn nears. */
  data?(): AsyncIterable<Uint8Array | BatchDescription> | Iterable<BatchDescription>;
}

/** One file, table or stream of a source, whose head has been read. */
export interface Part {
  readonly file?: string;
  readonly sizeBytes?: number;
  /** Undefined where it is so empty that it names none. */
  readonly columns: readonly string[] | undefined;
  /** Throws where a column is absent or of a type that cannot be read. */
  read(columns: readonly string[]): Split;
  /** Lets go of a stream that was opened. */
  close?(): Promise<void>;
}
