import type { BatchDescription } from './arrow.ts';
import type { Handle } from './handles.ts';

/** Some rows of one column, copied into the addon. It is blank where no row has anything. */
export interface SampledRows {
  chunk: Handle<'sampledRows'>;
  rows: number;
  isBlank: boolean;
}

/** native/fit/column_summary.h describes these three. */
export interface SummaryOptions {
  decimal?: '.' | ',';
  stepMark?: string;
  valueMark?: string;
  marks?: readonly string[];
  readsBrackets?: boolean;
}

export interface NumberSummary
  extends Record<
    'count' | 'distinct' | 'middle' | 'round' | 'least' | 'most' | 'leastNonzero' | 'skewness' | 'runs',
    number
  > {
  areIntegers: boolean;
  areFlags: boolean;
  isSeries: boolean;
}

export interface ColumnSummary
  extends Record<'values' | 'distinct' | 'emptyValues' | 'words' | 'times' | 'bracketed' | 'zeroPadded', number>,
    Record<'hex' | 'hexWithLetters' | 'wholeDecimals' | 'withDigit' | 'withPoint' | 'withComma', number>,
    Record<'brokenLists' | 'nestedLists', number>,
    Record<'weightedKeys' | 'fractionalWeights' | 'strays' | 'hexStrays', number> {
  straySpellings: string[];
  hasSeveral: boolean;
  rowWidths: [least: number, most: number];
  stepWidths: [least: number, most: number];
  marks: [values: number, beforeSpace: number][];
  numbers: NumberSummary;
}

export interface InferCalls {
  /** Takes that many columns from rows of cells. A cell that a row lacks, or that is among `missing`, is missing. */
  sampleText(
    rows: readonly string[][],
    columns: number,
    missing?: readonly string[],
  ): { columns: SampledRows[]; mostCells: number; hasShortRows: boolean; hasLineFeeds: boolean };
  /** The batch has one column. */
  sampleArrow(batch: BatchDescription): SampledRows;
  summarizeColumn(chunks: Handle<'sampledRows'>[], options: SummaryOptions): Promise<ColumnSummary>;
  /** `data` is a number, a hex id, a date or a time. `missing` is what the encoder takes for a missing number. */
  kindOfCell(cell: string): 'missing' | 'data' | 'other';
}
