import { availableParallelism } from 'node:os';
import { addon } from '../../addon/addon.ts';
import { rethrowing } from '../../addon/errors.ts';
import type { Dialect } from '../../addon/splits.ts';
import { hasColumn, matchColumns } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import { PARENT_COLUMN, type RawTable } from '../../plan/tables.ts';
import type { Part, Split } from '../../sources/part.ts';
import type { TableSpec } from '../../spec/sampling-schema.ts';
import { appendSplits, type FillOptions, newTable } from './table.ts';
import { chooseColumns, renamed, type WantedTable, WEIGHT_COLUMN } from './table-columns.ts';

const HEADER_CELL = /^[^:]+:(int|int32|int64|long|float|float32|float64|double|string)$/i;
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

/** Reads each line as one cell, as it is written. */
function wholeLines({ file, native, data }: Split): Split {
  const dialect: Dialect = {
    delimiter: '',
    cellCount: 1,
    cells: [0],
    decimal: native.dialect?.decimal ?? 'pointAssumed',
    missing: [],
    fillsShortRows: false,
    quoting: 'none',
    keepsBareEnd: true,
  };
  return { file, native: { ...native, dialect }, data };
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
  { threads = availableParallelism(), signal }: FillOptions,
): Promise<RawTable> {
  const files = parts.map((part) => namesOf(part, table, wanted));
  const isItems = wanted.form.kind === 'items';
  const weightColumn = wanted.weightColumn ?? (isItems ? files[0][1] : undefined);
  const chosen = chooseColumns({ ...wanted, weightColumn }, files);
  const form = {
    attributes: (isItems && table.attributes) || [],
    attributeDelimiter: table.attributeDelimiter ?? ':',
    missing: table.input?.missing ?? [],
  };
  const read = await newTable(async (handle) => {
    let places: number[] = [];
    for (const [at, part] of parts.entries()) {
      const { file, delimiter = '\t', columns = [] } = part;
      places = matchColumns(chosen.names, files[at], { file }, (column) => wanted.cure ?? cureFor(column));
      const torchLines = { ...form, delimiter, cellCount: columns.length, places };
      await appendSplits(
        handle,
        part.read({ inputs: [] }).map(wholeLines),
        { inputs: [], torchLines },
        { threads, signal },
      );
    }
    // Only now, so that an attribute has one type throughout.
    const attributes = places.flatMap((place, column) => (place > ATTRIBUTES_CELL ? [column] : []));
    await addon().splitTorchLists(handle, attributes, threads).catch(rethrowing());
    return chosen.names;
  });
  return { ...read, weightColumn: chosen.weightColumn };
}
