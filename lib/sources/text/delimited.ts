import type { Dialect } from '../../addon/splits.ts';
import { COLUMN_CURE, hasColumn, LABEL_CURE, matchColumns } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import { takeBytes } from '../../storage/rereadable.ts';
import type { OpenOptions } from '../part.ts';
import { type DecimalMark, findDecimalMark } from './decimal-mark.ts';
import { endWithDelimiter, findLayout, fromByteString, type TextLayout, toByteString } from './layout.ts';
import { HEAD_SIZES, type HeadReader } from './part.ts';
import { firstRecords, type TextRecord } from './records.ts';

/** A title, a header and a few rows. */
const ENOUGH_RECORDS = 8;
/** A sample of very long rows has fewer than were asked for. */
const MOST_SAMPLE_BYTES = 64 << 20;

/** The decimal mark is found among this many rows at most. */
const MOST_MARK_RECORDS = 1024;

/** With what the rows of its head show. */
type Layout = TextLayout & DecimalMark & Pick<Dialect, 'endsWithDelimiter'>;

function recordsIn(
  head: Buffer,
  isWhole: boolean,
  layout: TextLayout,
  { input }: OpenOptions,
  most?: number,
): TextRecord[] {
  const start = { byte: layout.dataByte, line: layout.dataLine };
  return firstRecords(
    head.toString('latin1'),
    start,
    { ...input, delimiter: toByteString(layout.delimiter) },
    isWhole,
    most,
  );
}

function withRowsOf(head: Buffer, isWhole: boolean, layout: TextLayout, file: string, opening: OpenOptions): Layout {
  const { decimal } = opening.input;
  // A number between commas has a comma only inside quotes.
  const isOpen = decimal === undefined && (layout.delimiter !== ',' || head.includes('"'));
  const isSearched = isOpen && /,|\d\.\d{3}/.test(head.toString('latin1'));
  const records = recordsIn(head, isWhole, layout, opening, isSearched ? MOST_MARK_RECORDS : undefined);
  return {
    ...layout,
    ...(isSearched ? findDecimalMark(records, layout, opening, file) : { decimal: decimal ?? 'pointAssumed' }),
    endsWithDelimiter: endWithDelimiter(records, layout.columns?.length ?? 0),
  };
}

async function readLayout(peek: () => AsyncIterable<Uint8Array>, file: string, opening: OpenOptions): Promise<Layout> {
  for (const sizeBytes of HEAD_SIZES) {
    const { head, isWhole } = await takeBytes(peek(), sizeBytes);
    const layout = findLayout(head, isWhole, file, opening);
    if (!isWhole && layout.records < ENOUGH_RECORDS && sizeBytes !== HEAD_SIZES.at(-1)) continue;
    const hasQuote = opening.input.quote !== 'none' && head.includes('"', layout.dataByte);
    if (layout.columns !== undefined || (isWhole && !hasQuote)) return withRowsOf(head, isWhole, layout, file, opening);
    const cause = hasQuote
      ? 'a quote in the header is not closed. Close it, or set input.quote to "none".'
      : 'the row is over 16 MiB long. Check that the file is text.';
    throw new SerrateError(hasQuote ? 'BAD_DATA' : 'LIMIT', cause, { file, line: layout.dataLine });
  }
  throw new Error('unreachable');
}

function dialectOf(
  layout: Layout,
  columns: readonly string[],
  file: string,
  { input, labelColumns, featureColumns, keepsBareEnd }: OpenOptions,
): Dialect {
  const names = layout.columns ?? [];
  const cure = (column: string): string => {
    if (hasColumn(column, labelColumns) && !hasColumn(column, featureColumns)) return LABEL_CURE;
    return layout.headerLine === undefined
      ? 'Add it to input.columns.'
      : `${COLUMN_CURE} If the file has no header, set input.columns.`;
  };
  return {
    delimiter: layout.delimiter,
    cellCount: names.length,
    cells: matchColumns(columns, names, { file, line: layout.headerLine ?? layout.dataLine }, cure),
    decimal: layout.decimal,
    missing: input.missing ?? [],
    fillsShortRows: input.shortRows === 'fill',
    quoting: input.quote && (input.quote === 'none' ? 'none' : 'declared'),
    hasBackslashEscapes: input.escape === 'backslash',
    endsWithDelimiter: layout.endsWithDelimiter,
    keepsBareEnd,
  };
}

async function sampleCells(
  peek: () => AsyncIterable<Uint8Array>,
  layout: TextLayout,
  opening: OpenOptions,
  rows: number,
): Promise<{ cells: string[][] }> {
  const header = layout.headerLine === undefined ? [] : [[...(layout.columns ?? [])]];
  for (let sizeBytes = HEAD_SIZES[1]; ; sizeBytes *= 4) {
    const { head, isWhole } = await takeBytes(peek(), sizeBytes);
    const records = recordsIn(head, isWhole, layout, opening, rows);
    if (isWhole || records.length === rows || sizeBytes >= MOST_SAMPLE_BYTES) {
      return { cells: [...header, ...records.map(({ cells }) => cells.map(fromByteString))] };
    }
  }
}

export const readDelimitedHead: HeadReader = async (peek, file, opening) => {
  const layout = await readLayout(peek, file, opening);
  const { columns, delimiter, dataByte, dataLine } = layout;
  // These change where rows end.
  const quoting = [opening.input.quote, opening.input.escape].filter((word) => word === 'none' || word === 'backslash');
  return {
    columns,
    dataByte,
    dataLine,
    identity: [delimiter, dataByte, ...quoting],
    dialectFor: ({ inputs, verbatimInputs }) => ({ ...dialectOf(layout, inputs, file, opening), verbatimInputs }),
    described: {
      isText: true,
      hasHeader: layout.headerLine !== undefined,
      delimiter,
      mark: { decimal: layout.decimal, refuseBeside: layout.refuseBeside },
      sample: (rows) => sampleCells(peek, layout, opening, rows),
    },
  };
};
