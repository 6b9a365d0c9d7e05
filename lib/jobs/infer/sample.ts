import type { RecordBatch } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import { placesOf } from '../../arrow/column-names.ts';
import { warn } from '../../core/error.ts';
import { ArrowDescriber } from '../../sources/arrow/description.ts';
import type { Part } from '../../sources/part.ts';
import type { InputOptions } from '../../spec/input-schema.ts';
import { columnTypeOf, type SampledColumn, summarize } from './column.ts';
import { nameSuggests } from './names.ts';

export interface Sample {
  columns: SampledColumn[];
  /** What was given, and what was found. */
  input: InputOptions;
  /** Whether the names were made up, for want of a header. */
  isNameless: boolean;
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
  for (const column of columns) {
    if ((['id', 'sequence', 'set'] as const).some((hint) => nameSuggests(hint, column.name))) continue;
    const { strays, withPoint, withComma } = await summarize(column, { decimal: '.' });
    if (withPoint + withComma === 0) continue;
    const readsWithPoint = strays === 0;
    const readsWithComma = (await summarize(column, { decimal: ',' })).strays === 0;
    needsPoint ||= readsWithPoint && !readsWithComma;
    needsComma ||= readsWithComma && !readsWithPoint && delimiter !== ',';
    groupsWithCommas ||= readsWithPoint && withComma > 0;
  }
  return needsComma && !needsPoint ? ',' : groupsWithCommas ? '.' : undefined;
}

/** The first `rows` rows of each column. */
function arrowColumns(batch: RecordBatch, rows: number, file?: string): SampledColumn[] {
  return batch.schema.fields.map(({ name, type }, place) => {
    const column = { name, ...columnTypeOf(type) };
    if (column.obstacle !== undefined) return { ...column, chunks: [], rows: 0, isBlank: true };
    const description = new ArrowDescriber([name], [], 'now', file).describe(batch.selectAt([place]));
    const { chunk, ...sampled } = callNative(
      () => addon().sampleArrow({ ...description, rows: Math.min(rows, batch.numRows) }),
      { file, inputs: [name] },
    );
    return { ...column, ...sampled, chunks: [chunk] };
  });
}

/** Adds the rows of `more` to the columns of the same name. The first call names the columns. */
function append(columns: SampledColumn[], more: SampledColumn[]): void {
  if (columns.length === 0) {
    columns.push(...more);
    return;
  }
  const names = more.map(({ name }) => name);
  for (const column of columns) {
    const next = more[placesOf(column.name, names)[0]];
    if (next === undefined) continue;
    const { name, chunks, rows, isBlank, obstacle } = column;
    chunks.push(...next.chunks);
    // A column that has been blank so far takes its type from the new rows.
    const type = isBlank && obstacle === undefined ? next : {};
    Object.assign(column, type, { name, chunks, rows: rows + next.rows, isBlank: isBlank && next.isBlank });
  }
}

function namingObstacle(name: string, names: readonly string[], parts: readonly Part[]): string | undefined {
  if (name === '') return 'it has no name. Give it one.';
  if (placesOf(name, names).length > 1) return 'several columns have this name. Rename all but one.';
  // A custom source need not state its columns.
  const lacking = parts.find(({ columns = [] }) => columns.length > 0 && placesOf(name, columns).length === 0);
  return lacking && `${lacking.file ?? 'one of the tables'} has no such column.`;
}

/** The first `rows` data rows of the parts, by column. */
export async function takeSample(parts: readonly Part[], given: InputOptions, rows: number): Promise<Sample> {
  const input = { ...given };
  const columns: SampledColumn[] = [];
  const filled = parts.filter((part) => part.columns !== undefined);
  let [wanted, isNameless, isText] = [rows, false, false];
  for (const part of filled) {
    if (wanted <= 0) break;
    const sample = await part.sample(Math.max(wanted, HEADER_ROWS) + 1);
    if ('batches' in sample) {
      for (const batch of sample.batches) {
        append(columns, arrowColumns(batch, Math.max(wanted, 0), part.file));
        wanted -= batch.numRows;
      }
      continue;
    }
    const { cells } = sample;
    if (
      !isText &&
      input.columns === undefined &&
      cells.length > 0 &&
      !isHeader(cells[0], cells.slice(1, HEADER_ROWS))
    ) {
      isNameless = true;
      input.columns = Array.from({ length: addon().sampleText(cells, 0).mostCells }, (_, place) => `column_${place}`);
      warn('the first row looks like data, so the draft names the columns in input.columns. Rename them as you like.');
    }
    isText = true;
    const names = (isNameless ? input.columns : part.columns) ?? [];
    const data = cells.slice(part.hasHeader && !isNameless ? 1 : 0).slice(0, wanted);
    const text = addon().sampleText(data, names.length, input.missing);
    if (input.shortRows === undefined && text.hasShortRows) {
      input.shortRows = 'fill';
      warn('some rows have too few cells, so the draft sets input.shortRows to "fill". Remove that to refuse them.');
    }
    if (input.quote === undefined && text.hasLineFeeds) {
      warn(
        `${part.file} has cells of several lines. Set input.quote to "\\"" if it quotes its cells, or to "none" if not.`,
      );
    }
    append(
      columns,
      text.columns.map(({ chunk, ...sampled }, place) => ({
        name: names[place],
        shape: 'scalar',
        leaf: 'text',
        chunks: [chunk],
        ...sampled,
      })),
    );
    wanted -= data.length;
  }

  const names = columns.map(({ name }) => name);
  for (const column of columns) column.obstacle ??= namingObstacle(column.name, names, isNameless ? [] : filled);
  if (isText) {
    const delimiters = new Set(filled.flatMap(({ delimiter }) => delimiter ?? []));
    if (delimiters.size === 1) input.delimiter ??= [...delimiters][0];
    const decimal = input.decimal ?? (await findDecimalMark(columns, input.delimiter));
    if (decimal !== undefined) input.decimal = decimal;
  }
  return { columns, input, isNameless };
}
