import type { RecordBatch } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import { checkAttached } from '../../arrow/attached.ts';
import { hasColumn, placesOf } from '../../arrow/column-names.ts';
import { leafColumnsOf, pathNamesOf } from '../../arrow/column-paths.ts';
import { ArrayDescriber } from '../../arrow/describe.ts';
import { warn } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import type { Part } from '../../sources/part.ts';
import { knownInputsOf } from '../../sources/part-columns.ts';
import type { InputOptions } from '../../spec/input-schema.ts';
import { columnTypeOf, type SampledColumn, summarize } from './column.ts';
import { LABEL_HINTS, nameSuggests } from './names.ts';

export interface Sample {
  columns: SampledColumn[];
  /** What was given, and what was found. */
  input: InputOptions;
  /** Whether the names were made up, for want of a header. */
  isHeaderless: boolean;
}

/** A header is told from data by this many rows, however few or many are asked for. */
const HEADER_ROWS = 100;
/** Two columns that start with 0 and 1 are as likely data. */
const FEWEST_NUMBERED_NAMES = 3;

/**
 * A name above a column that holds none makes a header, as does pandas' `0,1,2`. Failing that, the row is data if a
 * cell could be no name or comes again below.
 */
function isHeader(first: readonly string[], below: readonly string[][]): boolean {
  if (first.length >= FEWEST_NUMBERED_NAMES && first.every((cell, place) => cell === String(place))) return true;
  const isPresent = (cell: string): boolean => addon().kindOfCell(cell) !== 'missing';
  const couldBeName = (cell: string): boolean => /\p{L}/u.test(cell) && addon().kindOfCell(cell) === 'other';
  const columns = first
    .map((cell, place) => ({ cell, rest: below.map((row) => row[place] ?? '').filter(isPresent) }))
    .filter(({ cell }) => isPresent(cell));
  return (
    columns.some(({ cell, rest }) => couldBeName(cell) && rest.length > 0 && !rest.some(couldBeName)) ||
    columns.every(({ cell, rest }) => couldBeName(cell) && !rest.includes(cell))
  );
}

/** The mark before a fraction, where some column of a text file holds numbers with commas in them. */
async function findDecimalMark(
  columns: readonly SampledColumn[],
  delimiter?: string,
): Promise<InputOptions['decimal']> {
  let [needsPoint, needsComma, groupsWithCommas] = [false, false, false];
  const hints = ['id', 'sequence', 'set'] as const;
  const others = columns.filter(({ name }) => !hints.some((hint) => nameSuggests(hint, name)));
  await mapFewAtOnce(others, async (column) => {
    const { strays, withPoint, withComma } = await summarize(column, { decimal: '.' });
    if (withPoint + withComma === 0) return;
    const readsWithPoint = strays === 0;
    const readsWithComma = (await summarize(column, { decimal: ',' })).strays === 0;
    needsPoint ||= readsWithPoint && !readsWithComma;
    needsComma ||= readsWithComma && !readsWithPoint && delimiter !== ',';
    groupsWithCommas ||= readsWithPoint && withComma > 0;
  });
  return needsComma && !needsPoint ? ',' : groupsWithCommas ? '.' : undefined;
}

/** The first `rows` rows of each column. */
function arrowColumns(batch: RecordBatch, rows: number, file?: string): SampledColumn[] {
  checkAttached(batch.data, { file });
  return leafColumnsOf(batch.schema.fields).map(({ name, path: [place, ...steps], type, field }) => {
    if (type === undefined)
      return leftOut(name, `its type, ${field.type}, cannot be read there. Cast it to a number or text.`);
    const data = batch.data.children[place];
    const columns = [new ArrayDescriber().describeInput(data, type, steps)];
    const { chunk, ...sampled } = callNative(
      () => addon().sampleArrow({ columns, rows: Math.min(rows, batch.numRows) }),
      { file, inputs: [name] },
    );
    return { name, ...columnTypeOf(type), ...sampled, chunks: [chunk] };
  });
}

function leftOut(name: string, skipReason: string): SampledColumn {
  return { name, shape: 'scalar', leaf: 'text', skipReason, chunks: [], rows: 0, isBlank: true };
}

/** A row for each part, as the first rows would show only the first folder. */
function folderColumns(parts: readonly Part[], stored: readonly string[]): SampledColumn[] {
  const all = new Map(
    parts.flatMap(({ folders }) => [...(folders?.keys() ?? [])].map((key) => [key.toLowerCase(), key])),
  );
  const keys = [...all.values()].filter((key) => !hasColumn(key, stored));
  const cells = parts.map(({ folders = new Map() }) => {
    const own = [...folders.keys()];
    return keys.map((key) => folders.get(own[placesOf(key, own)[0]]) ?? '');
  });
  return addon()
    .sampleText(cells, keys.length)
    .columns.map(({ chunk, ...sampled }, place) => ({
      name: keys[place],
      shape: 'scalar',
      leaf: 'key',
      isFolder: true,
      chunks: [chunk],
      ...sampled,
    }));
}

/** Adds the rows of `more` to the columns of the same name, and its other columns after them. */
function append(columns: SampledColumn[], more: SampledColumn[]): void {
  const known = columns.map(({ name }) => name);
  const names = more.map(({ name }) => name);
  for (const column of columns) {
    const next = more[placesOf(column.name, names)[0]];
    if (next === undefined) continue;
    const { name, chunks, rows, isBlank, skipReason } = column;
    chunks.push(...next.chunks);
    // A column that has been blank so far takes its type from the new rows.
    const type = isBlank && skipReason === undefined ? next : {};
    Object.assign(column, type, { name, chunks, rows: rows + next.rows, isBlank: isBlank && next.isBlank });
  }
  for (const column of more) if (!hasColumn(column.name, known)) columns.push(column);
}

function nameSkipReason(
  name: string,
  names: readonly string[],
  parts: readonly Part[],
  input: InputOptions,
): string | undefined {
  if (name === '') return 'it has no name. Give it one.';
  if (placesOf(name, names).length > 1) return 'several columns have this name. Rename all but one.';
  // A custom source need not state its columns, nor their fields.
  const lacking = parts.find(
    (part) => (part.schema ?? part.delimiter) !== undefined && !hasColumn(name, knownInputsOf(part)),
  );
  const isLabel = LABEL_HINTS.some((hint) => nameSuggests(hint, name));
  if (lacking === undefined || (input.absentColumns === 'missing' && !isLabel)) return undefined;
  const cure = isLabel ? 'A label must be in every file.' : 'To use it, set input.absentColumns to "missing".';
  return `${lacking.file ?? 'one of the tables'} has no such column. ${cure}`;
}

/** Names the columns of a file whose first row is data. Returns whether it is. */
function nameHeaderlessColumns(cells: string[][], input: InputOptions): boolean {
  if (input.columns !== undefined || cells.length === 0 || isHeader(cells[0], cells.slice(1, HEADER_ROWS)))
    return false;
  input.columns = Array.from({ length: addon().sampleText(cells, 0).mostCells }, (_, place) => `column_${place}`);
  warn('the first row looks like data, so the draft names the columns in input.columns. Rename them as you like.');
  return true;
}

/** Adds what the rows need to `input`. */
function textColumns(data: string[][], names: readonly string[], input: InputOptions, file?: string): SampledColumn[] {
  const text = addon().sampleText(data, names.length, input.missing);
  if (input.shortRows === undefined && text.hasShortRows) {
    input.shortRows = 'fill';
    warn('some rows have too few cells, so the draft sets input.shortRows to "fill". Remove that to refuse them.');
  }
  if (input.quote === undefined && text.hasLineFeeds)
    warn(`${file} has cells of several lines. Set input.quote to "\\"" if it quotes its cells, or to "none" if not.`);
  return text.columns.map(({ chunk, ...sampled }, place) => ({
    name: names[place],
    shape: 'scalar',
    leaf: 'text',
    chunks: [chunk],
    ...sampled,
  }));
}

/** The first `rows` data rows of the parts, by column. A column that only later parts have is sampled in the first. */
export async function takeSample(parts: readonly Part[], given: InputOptions, rows: number): Promise<Sample> {
  const input = { ...given };
  const columns: SampledColumn[] = [];
  const filled = parts.filter((part) => part.columns !== undefined);
  let [taken, isHeaderless, isText] = [0, false, false];
  const seen = new Set<string>();
  const isNew = (name: string): boolean => !seen.has(name.toLowerCase());
  for (const part of filled) {
    const own = part.schema ? pathNamesOf(part.schema.fields) : (part.columns ?? []);
    const isLate = taken >= rows;
    if (isLate && (isHeaderless || !own.some(isNew))) continue;
    const add = (more: SampledColumn[]): void =>
      append(columns, isLate ? more.filter(({ name }) => isNew(name)) : more);
    const end = isLate ? taken + rows : rows;
    const sample = await part.sample(Math.max(end - taken, HEADER_ROWS) + 1);
    if ('batches' in sample) {
      for (const batch of sample.batches) {
        add(arrowColumns(batch, Math.max(end - taken, 0), part.file));
        taken += batch.numRows;
      }
    } else {
      const { cells } = sample;
      isHeaderless ||= !isText && nameHeaderlessColumns(cells, input);
      isText = true;
      // Rows of bare delimiters at the end of a file are no rows.
      const last = cells.findLastIndex((row) => row.some((cell) => cell !== ''));
      const data = cells.slice(part.hasHeader && !isHeaderless ? 1 : 0, last + 1).slice(0, end - taken);
      add(textColumns(data, (isHeaderless ? input.columns : part.columns) ?? [], input, part.file));
      taken += data.length;
    }
    for (const name of own) seen.add(name.toLowerCase());
  }

  const stored = columns.map(({ name }) => name);
  columns.push(...folderColumns(filled, stored));
  const names = columns.map(({ name }) => name);
  for (const column of columns)
    column.skipReason ??= nameSkipReason(column.name, names, isHeaderless && !column.isFolder ? [] : filled, input);
  if (isText) {
    const delimiters = new Set(filled.flatMap(({ delimiter }) => delimiter ?? []));
    if (delimiters.size === 1) input.delimiter ??= [...delimiters][0];
    const decimal = input.decimal ?? (await findDecimalMark(columns, input.delimiter));
    if (decimal !== undefined) input.decimal = decimal;
  }
  return { columns, input, isHeaderless };
}
