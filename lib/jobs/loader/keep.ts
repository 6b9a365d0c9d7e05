import { type Keep, placesToKeep } from '../../batch/kept.ts';
import { KeptSchema } from '../../batch/kept-schema.ts';
import { SerrateError } from '../../core/error.ts';
import type { Part, Wanted } from '../../sources/part.ts';

/** The columns that a pass keeps. */
export interface KeptNames {
  names: string[];
  /** Unless they are cells of text files. */
  keptSchema?: KeptSchema;
}

export function resolveKeep(keep: Keep | undefined, parts: readonly Part[]): KeptNames {
  const filled = parts.filter(({ columns }) => columns !== undefined);
  if (keep === undefined || filled.length === 0) return { names: [] };
  const names = [...new Set(keep === 'all' ? filled[0].columns : keep)];
  if (names.length === 0 && keep === 'all') {
    throw new SerrateError('BAD_OPTION', 'keep: "all" needs the names of the columns. Give the source its `columns`.');
  }
  if (names.length === 0) return { names: [] };
  // A later file's extra column would otherwise be left out without a word.
  const wider =
    keep === 'all' ? filled.find(({ columns = [] }) => columns.length > (filled[0].columns?.length ?? 0)) : undefined;
  if (wider)
    throw new SerrateError('BAD_DATA', 'it has more columns than the first file. List the columns to keep.', {
      file: wider.file,
    });

  const texts = filled.filter(({ delimiter }) => delimiter !== undefined);
  if (texts.length === filled.length) return { names };
  if (texts.length > 0)
    throw new SerrateError('BAD_OPTION', 'keep cannot mix text files with typed ones. Read them apart.');
  // Every rank checks every part, so that all of them fail, and before any row is read.
  for (const { columns, file } of filled) if (columns?.length) placesToKeep(names, columns, file);
  return { names, keptSchema: new KeptSchema(names) };
}

/** For a plan whose last inputs are the kept columns. */
export function wantedFor(inputs: readonly string[], { names, keptSchema }: KeptNames): Wanted {
  if (keptSchema === undefined) return { inputs, verbatimInputs: names.length };
  return { inputs: inputs.slice(0, -names.length), kept: names, keptSchema };
}

/** For a rank with no rows of its own, whose empty batch must still have the columns. Reads one record batch. */
export async function readKeptTypes(parts: readonly Part[], wanted: Wanted): Promise<void> {
  for (const { data } of parts.flatMap((part) => part.read(wanted))) for await (const _ of data?.() ?? []) return;
}
