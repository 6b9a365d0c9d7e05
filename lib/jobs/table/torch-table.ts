import type { Data } from 'apache-arrow';
import { hasColumn, matchColumns } from '../../arrow/column-names.ts';
import { listsOf } from '../../arrow/lists.ts';
import { SerrateError } from '../../core/error.ts';
import { PARENT_COLUMN, type RawTable } from '../../plan/raw-table.ts';
import { RowLines } from '../../plan/row-lines.ts';
import type { Part } from '../../sources/part.ts';
import type { TableSpec } from '../../spec/sampling-schema.ts';
import { type Piece, writeSegments } from './segment-writer.ts';
import { emptySpans, hasBytesAt, type Spans, splitInto, utf8Of } from './spans.ts';
import { chooseColumns, renamed, type WantedTable, WEIGHT_COLUMN } from './table-columns.ts';
import { type Lines, linesOf } from './text-lines.ts';

const HEADER_CELL = /^[^:]+:(int|int32|int64|long|float|float32|float64|double|string)$/i;
const LIST_SEPARATOR = 0x1d;
const ATTRIBUTES_CELL = 2;
/** For the positional weights, where an attribute has their usual name. */
const SPARE_WEIGHT_COLUMN = 'weight:float';

export function isTorchForm({ hasHeader, columns = [] }: Part): boolean {
  return hasHeader === true && columns.length > 1 && columns.every((cell) => HEADER_CELL.test(cell));
}

/** The spec's name for each cell of a line, and then for each attribute. One that cannot be asked for is "". */
function namesOf({ columns = [], file }: Part, { attributes, rename }: TableSpec, { form }: WantedTable): string[] {
  const hasAttributes = form.kind === 'items' && attributes !== undefined;
  if (columns.length > 3 || (hasAttributes && columns.length < 3)) {
    const expected = form.kind === 'items' ? 'id, weight and attributes' : 'user, item and weight';
    const message = `the header has ${columns.length} cells, and TorchEasyRec's form has ${expected}. Check the path.`;
    throw new SerrateError('BAD_DATA', message, { file });
  }
  if (form.kind === 'edges') return [form.user, form.id, WEIGHT_COLUMN].slice(0, columns.length);
  const named = renamed(attributes ?? [], rename).map((name) => (name === form.id ? '' : name));
  const weight = hasColumn(WEIGHT_COLUMN, named) ? SPARE_WEIGHT_COLUMN : renamed([WEIGHT_COLUMN], rename)[0];
  return [form.id, weight, '', ...named];
}

/** Each line's cells, and then its attributes. */
function splitLines(
  { bytes, begins, ends, numbers }: Lines,
  part: Part,
  table: TableSpec,
  attributeCount: number,
): Spans[] {
  const spansFor = (length: number): Spans[] => Array.from({ length }, () => emptySpans(bytes, begins.length));
  const cells = spansFor(part.columns?.length ?? 0);
  const attributes = spansFor(attributeCount);
  const { attributeDelimiter = ':' } = table;
  const [betweenCells, betweenAttributes] = [part.delimiter ?? '\t', attributeDelimiter].map((text) =>
    Buffer.from(text),
  );
  const refuse = (row: number, message: string): never => {
    throw new SerrateError('BAD_DATA', message, { file: part.file, line: numbers[row] });
  };
  for (let row = 0; row < begins.length; row++) {
    const cellCount = splitInto(cells, row, bytes, begins[row], ends[row], betweenCells);
    if (cellCount !== cells.length)
      refuse(row, `the row has ${cellCount} cells, and the header has ${cells.length}. Correct the row.`);
    if (attributeCount === 0) continue;
    const text = cells[ATTRIBUTES_CELL];
    const count = splitInto(attributes, row, bytes, text.begins[row], text.ends[row], betweenAttributes);
    if (count === attributeCount) continue;
    const found = `the row has ${count} attributes between "${attributeDelimiter}"`;
    const expected = `${attributeCount} are expected (${table.attributes?.join(', ')})`;
    refuse(row, `${found}, and ${expected}. Correct the row, "attributes" or "attributeDelimiter".`);
  }
  return [...cells, ...attributes];
}

function withoutMissing(spans: Spans, spellings: readonly Buffer[]): Spans {
  const { bytes, begins, ends } = spans;
  for (const spelling of spellings) {
    for (let row = 0; row < begins.length; row++)
      if (ends[row] - begins[row] === spelling.length && hasBytesAt(bytes, begins[row], spelling))
        ends[row] = begins[row];
  }
  return spans;
}

/** An empty cell is an empty list. */
function splitLists({ length, values, valueOffsets }: Data): Data {
  const lengths = new Int32Array(length);
  const begins: number[] = [];
  const ends: number[] = [];
  for (let row = 0; row < length; row++) {
    const end = valueOffsets[row + 1];
    if (valueOffsets[row] === end) continue;
    for (let start = valueOffsets[row], at = start; at <= end; at++) {
      if (at < end && values[at] !== LIST_SEPARATOR) continue;
      begins.push(start);
      ends.push(at);
      lengths[row]++;
      start = at + 1;
    }
  }
  return listsOf(utf8Of({ bytes: values, begins: Int32Array.from(begins), ends: Int32Array.from(ends) }), lengths);
}

function cureFor(column: string): string {
  return column === PARENT_COLUMN
    ? `Name TorchEasyRec's edge table with "edges".`
    : 'List the names in the attribute string as "attributes", and "rename" any that the spec calls otherwise.';
}

/** Reads files of TorchEasyRec's text form by position. Quotes and spaces are ordinary characters in it. */
export async function readTorchTable(
  parts: readonly Part[],
  table: TableSpec,
  wanted: WantedTable,
  signal?: AbortSignal,
): Promise<RawTable> {
  const files = parts.map((part) => namesOf(part, table, wanted));
  const isItems = wanted.form.kind === 'items';
  const weightColumn = wanted.weightColumn ?? (isItems ? files[0][1] : undefined);
  const chosen = chooseColumns({ ...wanted, weightColumn }, files);
  const attributeCount = isItems ? (table.attributes?.length ?? 0) : 0;
  const missing = (table.input?.missing ?? []).map((spelling) => Buffer.from(spelling));

  const pieces: Piece[] = [];
  const lists = new Set<number>();
  for (const [at, part] of parts.entries()) {
    const { file } = part;
    const places = matchColumns(chosen.names, files[at], { file }, (column) => wanted.cure ?? cureFor(column));
    const [split] = part.read({ inputs: [] });
    const rowLines = new RowLines();
    let firstRow = 0;
    for await (const lines of linesOf(split)) {
      signal?.throwIfAborted();
      const spans = splitLines(lines, part, table, attributeCount);
      const columns = places.map((place) => utf8Of(withoutMissing(spans[place], missing)));
      for (const [column, { values }] of columns.entries())
        if (places[column] > ATTRIBUTES_CELL && values.includes(LIST_SEPARATOR)) lists.add(column);
      pieces.push({ columns, file, firstRow, lines: rowLines, decimal: split.native.dialect?.decimal });
      for (const line of lines.numbers) rowLines.add(firstRow++, line);
    }
  }
  // Only now, so that an attribute has one type throughout.
  function* typed(): Iterable<Piece> {
    for (let piece = pieces.shift(); piece; piece = pieces.shift())
      yield { ...piece, columns: piece.columns.map((data, column) => (lists.has(column) ? splitLists(data) : data)) };
  }
  return { segments: await writeSegments(chosen.names, typed(), signal), weightColumn: chosen.weightColumn };
}
