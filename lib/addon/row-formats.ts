import type { ArrayDescription } from './arrow.ts';
import type { Handle } from './handles.ts';

/** native/formats/rows/row_field.h describes it. */
export interface RowField {
  name: string;
  kind:
    | 'null'
    | 'bool'
    | 'int'
    | 'uint'
    | 'float'
    | 'decimal'
    | 'date'
    | 'time'
    | 'timestamp'
    | 'duration'
    | 'fixedBinary'
    | 'text'
    | 'binary'
    | 'json'
    | 'list'
    | 'map'
    | 'struct';
  width?: number;
  scale?: number;
  precision?: number;
  isUtc?: boolean;
  isUuid?: boolean;
  children?: RowField[];
}

/** native/formats/rows/row_group.h describes it. */
export type GivenColumn = [array: ArrayDescription, first: number, run: number, stride: number];

export type RowFormatOptions = { fields: RowField[] } & (
  | { format: 'parquet'; arrowSchema: string }
  | { format: 'csv'; escapeFormulas: boolean }
  | { format: 'jsonl' }
);

/**
 * A file is its head, its groups of rows in order, and its tail. A group is filled, prepared and written, and is then
 * empty again; it takes one call at a time. An error's `input` is the place of the column at fault.
 */
export interface RowFormatCalls {
  openRowFormat(options: RowFormatOptions): Handle<'rowFormat'>;
  headOfRows(format: Handle<'rowFormat'>): Uint8Array;
  tailOfRows(format: Handle<'rowFormat'>): Uint8Array;
  countEscapedCells(format: Handle<'rowFormat'>): number;

  newRowGroup(): Handle<'rowGroup'>;
  /** Copies up to a few MiB of the rows, and gives their count. A group that is full takes no more. */
  appendRows(
    format: Handle<'rowFormat'>,
    group: Handle<'rowGroup'>,
    columns: GivenColumn[],
    begin: number,
    end: number,
  ): { rows: number; isFull: boolean };
  /** Gives the size of the buffer that `writeRows` needs. `firstRow` is the group's in the file. */
  prepareRows(
    format: Handle<'rowFormat'>,
    group: Handle<'rowGroup'>,
    firstRow: number,
    threads: number,
  ): Promise<number>;
  /** Gives the count of bytes written. */
  writeRows(
    format: Handle<'rowFormat'>,
    group: Handle<'rowGroup'>,
    buffer: Uint8Array,
    threads: number,
  ): Promise<number>;
}
