import { availableParallelism } from 'node:os';
import type { RecordBatch } from 'apache-arrow';
import type { BatchDescription } from '../../addon/arrow.ts';
import { matchColumns, placesOf } from '../../arrow/column-names.ts';
import { namesOf } from '../../arrow/data.ts';
import { SerrateError } from '../../core/error.ts';
import type { RawTable } from '../../plan/raw-table.ts';
import type { OpenOptions, Part } from '../../sources/part.ts';
import { closeParts, columnNamesOf, openSource } from '../../sources/source.ts';
import type { TableSpec } from '../../spec/sampling-schema.ts';
import type { Source } from '../../spec/source.ts';
import { type Piece, writeSegments } from './segment-writer.ts';
import { chooseColumns, RENAME_CURE, renamed, type WantedTable } from './table-columns.ts';
import { textCells } from './text-cells.ts';
import { isTorchForm, readTorchTable } from './torch-table.ts';

export interface TableOptions extends Pick<OpenOptions, 'columnKinds'> {
  threads?: number;
  signal?: AbortSignal;
}

async function* arrowCells(part: Part, inputs: readonly string[]): AsyncIterable<Piece> {
  for (const { file, native, data } of part.read({ inputs, kept: inputs })) {
    let firstRow = native.firstRow ?? 0;
    for await (const description of data?.() ?? []) {
      const batch = (description as BatchDescription).source as RecordBatch;
      const names = namesOf(batch.schema);
      yield { file, firstRow, columns: inputs.map((name) => batch.data.children[placesOf(name, names)[0]]) };
      firstRow += batch.numRows;
    }
  }
}

async function readNamedColumns(
  parts: readonly Part[],
  { rename }: TableSpec,
  wanted: WantedTable,
  { threads = availableParallelism(), signal }: TableOptions,
): Promise<RawTable> {
  const files: { part: Part; own: readonly string[]; names: string[] }[] = [];
  for (const part of parts) {
    const own = await columnNamesOf(part);
    if (own !== undefined) files.push({ part, own, names: renamed(own, rename) });
  }
  const chosen = chooseColumns(
    wanted,
    files.map(({ names }) => names),
  );
  const inputs = files.map(({ part, own, names }) => {
    const cure = `${wanted.cure ?? RENAME_CURE}${part.hasHeader ? ' If the file has no header, set input.columns.' : ''}`;
    return matchColumns(chosen.names, names, { file: part.file }, () => cure).map((place) => own[place]);
  });
  async function* pieces(): AsyncIterable<Piece> {
    for (const [at, { part }] of files.entries()) {
      // Two of the spec's names may differ only in case, and so match one column.
      const distinct = [...new Set(inputs[at])];
      const cells =
        part.delimiter === undefined ? arrowCells(part, distinct) : textCells(part, distinct, threads, signal);
      for await (const piece of cells)
        yield { ...piece, columns: inputs[at].map((name) => piece.columns[distinct.indexOf(name)]) };
    }
  }
  return { segments: await writeSegments(chosen.names, pieces(), signal), weightColumn: chosen.weightColumn };
}

/** Copies `columns`, then the weights, then the optional columns that are present, each name once. */
export async function readTable(table: TableSpec, wanted: WantedTable, options: TableOptions = {}): Promise<RawTable> {
  options.signal?.throwIfAborted();
  const opening = {
    input: table.input ?? {},
    featureColumns: [...wanted.columns, ...Object.keys(table.rename ?? {})],
    labelColumns: [],
    columnKinds: options.columnKinds,
    threads: options.threads,
  };
  const parts = await openSource(table.source as Source, opening, options.signal);
  try {
    const filled = parts.filter(({ columns }) => columns !== undefined);
    const other = filled.find((part) => !isTorchForm(part));
    if (filled.length > 0 && other === undefined) return await readTorchTable(filled, table, wanted, options.signal);
    if (other && (filled.some(isTorchForm) || (table.attributes ?? table.attributeDelimiter) !== undefined)) {
      const cure = filled.some(isTorchForm)
        ? 'Give all files one form.'
        : 'Leave out "attributes" and "attributeDelimiter".';
      const message = `this is not TorchEasyRec's text form, which has a header of name:type cells. ${cure}`;
      throw new SerrateError('BAD_DATA', message, { file: other.file });
    }
    return await readNamedColumns(filled, table, wanted, options);
  } finally {
    await closeParts(parts);
  }
}
