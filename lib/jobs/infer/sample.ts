import { placesOf } from '../../arrow/column-names.ts';
import { warn } from '../../core/error.ts';
import type { Part } from '../../sources/part.ts';
import type { InputOptions } from '../../spec/input-schema.ts';
import { arrowColumns } from './arrow.ts';
import { type SampledColumn, scalarRow } from './column.ts';
import { findDecimalMark } from './decimal.ts';
import { isHeader } from './header.ts';

export interface Sample {
  columns: SampledColumn[];
  /** What was given, and what was found. */
  input: InputOptions;
  /** Whether the names were made up, for want of a header. */
  isNameless: boolean;
}

/** A header is told from data by this many rows, however few or many are asked for. */
const HEADER_ROWS = 100;

function widthOf(cells: readonly string[][]): number {
  return cells.reduce((most, row) => Math.max(most, row.length), 0);
}

function textColumns(names: readonly string[], cells: string[][], missing: readonly string[] = []): SampledColumn[] {
  return names.map((name, place) => ({
    name,
    shape: 'scalar',
    leaf: 'text',
    rows: cells.map(({ [place]: cell = '' }) => scalarRow(missing.includes(cell) ? '' : cell)),
  }));
}

/** Adds the rows of `more` to the columns of the same name. The first piece names the columns. */
function append(columns: SampledColumn[], more: SampledColumn[]): void {
  if (columns.length === 0) {
    columns.push(...more);
    return;
  }
  const names = more.map(({ name }) => name);
  for (const column of columns) {
    const next = more[placesOf(column.name, names)[0]];
    if (next === undefined) continue;
    const isBlank = column.obstacle === undefined && column.rows.every((row) => row.length === 0);
    Object.assign(column, isBlank ? next : {}, { name: column.name, rows: column.rows.concat(next.rows) });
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
        append(columns, arrowColumns(batch, Math.max(wanted, 0)));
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
      input.columns = Array.from({ length: widthOf(cells) }, (_, place) => `column_${place}`);
      warn('the first row looks like data, so the draft names the columns in input.columns. Rename them as you like.');
    }
    isText = true;
    const names = (isNameless ? input.columns : part.columns) ?? [];
    const data = cells.slice(part.hasHeader && !isNameless ? 1 : 0).slice(0, wanted);
    if (input.shortRows === undefined && data.some((row) => row.length < names.length)) {
      input.shortRows = 'fill';
      warn('some rows have too few cells, so the draft sets input.shortRows to "fill". Remove that to refuse them.');
    }
    if (input.quote === undefined && data.some((row) => row.some((cell) => cell.includes('\n')))) {
      warn(
        `${part.file} has cells of several lines. Set input.quote to "\\"" if it quotes its cells, or to "none" if not.`,
      );
    }
    append(columns, textColumns(names, data, input.missing));
    wanted -= data.length;
  }

  const names = columns.map(({ name }) => name);
  for (const column of columns) column.obstacle ??= namingObstacle(column.name, names, isNameless ? [] : filled);
  if (isText) {
    const delimiters = new Set(filled.flatMap(({ delimiter }) => delimiter ?? []));
    if (delimiters.size === 1) input.delimiter ??= [...delimiters][0];
    const decimal = input.decimal ?? findDecimalMark(columns, input.delimiter);
    if (decimal !== undefined) input.decimal = decimal;
  }
  return { columns, input, isNameless };
}
