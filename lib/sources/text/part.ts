import type { Dialect } from '../../addon/splits.ts';
import { COLUMN_CURE, hasColumn, LABEL_CURE, matchColumns } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import { type Rereadable, takeBytes } from '../../storage/rereadable.ts';
import type { StoredFile } from '../../storage/storage.ts';
import {
  BLOCK_ROWS,
  type Block,
  type OpenOptions,
  type Part,
  type Split,
  type TextCount,
  type Wanted,
} from '../part.ts';
import { asUtf8, encodingOf, inflated, isGzip } from './bytes.ts';
import { type DecimalMark, findDecimalMark } from './decimal-mark.ts';
import { endWithDelimiter, findLayout, type TextLayout, toBytes, toText } from './layout.ts';
import { firstRecords, type TextRecord } from './records.ts';

/** The last covers the longest row that may be read. */
const HEAD_SIZES = [32 << 10, 1 << 20, (16 << 20) + 1024];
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
    { ...input, delimiter: toBytes(layout.delimiter) },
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
      return { cells: [...header, ...records.map(({ cells }) => cells.map(toText))] };
    }
  }
}

/** One block from each checkpoint to the next. */
function seekableBlocks(
  stored: StoredFile,
  { rows, checkpoints }: TextCount,
  whole: (wanted: Wanted) => Split,
): Block[] {
  const models = new WeakMap<Wanted, Split>();
  return Array.from({ length: checkpoints.length / 2 }, (_, at): Block => {
    const [firstByte, firstLine, endByte = stored.sizeBytes] = checkpoints.slice(2 * at, 2 * at + 3);
    const firstRow = at * BLOCK_ROWS;
    const blockRows = Math.min(BLOCK_ROWS, rows - firstRow);
    const split = (wanted: Wanted): Split => {
      const model = models.get(wanted) ?? whole(wanted);
      models.set(wanted, model);
      const stopsMidFile = endByte !== stored.sizeBytes;
      const native = { ...model.native, firstRow, firstLine, firstByte, endByte, stopsMidFile, skippedBytes: 0 };
      return { ...model, native, rows: blockRows, data: model.data && (() => stored.stream(firstByte, endByte)) };
    };
    return { rows: blockRows, split };
  });
}

/** Reads the head of a delimited text file. The addon reads the rest, by itself where the file is local and UTF-8. */
export async function openText(
  stored: StoredFile,
  bytes: Rereadable,
  start: Buffer,
  opening: OpenOptions,
): Promise<Part> {
  const file = stored.path;
  const isCompressed = isGzip(start, file);
  const plain = (raw: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
    isCompressed ? inflated(raw, file) : raw;
  const encoding = encodingOf((await takeBytes(plain(bytes.peek()), 4)).head, opening.input.encoding, file);
  const utf8 = (raw: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
    encoding === 'utf-8' ? plain(raw) : asUtf8(plain(raw), encoding, file);
  const layout = await readLayout(() => utf8(bytes.peek()), file, opening);

  const whole = (wanted: Wanted): Split => {
    if (layout.columns === undefined) return { file, native: {}, data: () => [] };
    const dialect = { ...dialectOf(layout, wanted.inputs, file, opening), verbatimInputs: wanted.verbatimInputs };
    const place = { dialect, firstLine: layout.dataLine, firstByte: layout.dataByte, skippedBytes: layout.dataByte };
    const split = { file, cells: layout.columns };
    if (encoding !== 'utf-8') return { ...split, native: place, data: () => utf8(bytes.read()) };
    const native = { ...place, isGzip: isCompressed };
    const local = stored.stamp;
    if (local === undefined) return { ...split, native, data: () => bytes.read() };
    return { ...split, native: { ...native, local, endByte: stored.sizeBytes } };
  };
  const isSeekable = encoding === 'utf-8' && !isCompressed;
  const counting: Part['counting'] = {
    key: (stored.stamp?.path ?? file) + (opening.keepsBareEnd ? ' with its bare end' : ''),
    checkpointRows: isSeekable ? BLOCK_ROWS : undefined,
    blocksOf: (count) =>
      isSeekable
        ? seekableBlocks(stored, count, whole)
        : [{ rows: count.rows, split: (wanted) => ({ ...whole(wanted), rows: count.rows }) }],
  };
  const { sizeBytes, version } = stored;
  // These change where rows end.
  const quoting = [opening.input.quote, opening.input.escape].filter((word) => word === 'none' || word === 'backslash');
  return {
    file,
    sizeBytes,
    columns: layout.columns,
    hasHeader: layout.headerLine !== undefined,
    delimiter: layout.delimiter,
    mark: { decimal: layout.decimal, refuseBeside: layout.refuseBeside },
    ...(sizeBytes !== undefined && {
      identity: JSON.stringify([sizeBytes, version, encoding, layout.delimiter, layout.dataByte, ...quoting]),
      counting,
    }),
    read: (wanted) => [whole(wanted)],
    sample: (rows) => sampleCells(() => utf8(bytes.peek()), layout, opening, rows),
    close: bytes.close,
  };
}
