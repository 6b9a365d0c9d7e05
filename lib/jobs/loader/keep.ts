import { hasColumn } from '../../arrow/column-names.ts';
import { type Keep, placesToKeep } from '../../batch/kept.ts';
import { KeptSchema } from '../../batch/kept-schema.ts';
import { SerrateError } from '../../core/error.ts';
import type { Part, Wanted } from '../../sources/part.ts';
import { wholeColumnsOf } from '../../sources/part-columns.ts';

/** The columns that a pass keeps. */
export interface KeptNames {
  names: string[];
  /** Unless they are cells of text files. */
  keptSchema?: KeptSchema;
}

/** The columns of the first file, and of the folders that every file has. Where files may lack some, those of any. */
export function allColumnsOf(parts: readonly Part[], mayLack: boolean): readonly string[] {
  const [first] = parts;
  if (mayLack) {
    let names = wholeColumnsOf(first);
    for (const part of parts) {
      const more = wholeColumnsOf(part).filter((name) => !hasColumn(name, names));
      if (more.length > 0) names = [...names, ...more];
    }
    return names;
  }
  const shared = [...(first.folders?.keys() ?? [])].filter((key) =>
    parts.every((part) => hasColumn(key, wholeColumnsOf(part))),
  );
  const names = [...(first.columns ?? []), ...shared];
  // A later file's extra column would otherwise be left out without a word.
  const wider =
    names.length > 0 &&
    parts.find(
      ({ columns = [] }) =>
        columns.some((name) => !hasColumn(name, names)) && columns.length > (first.columns?.length ?? 0),
    );
  if (!wider) return names;
  const message =
    'it has more columns than the first file. List the columns to keep, or set input.absentColumns to "missing".';
  throw new SerrateError('BAD_DATA', message, { file: wider.file });
}

/** With `mayLack`, a column that only some files have is null in the others. */
export function resolveKeep(keep: Keep | undefined, parts: readonly Part[], mayLack: boolean): KeptNames {
  const filled = parts.filter(({ columns }) => columns !== undefined);
  if (keep === undefined || filled.length === 0) return { names: [] };
  const names = [...new Set(keep === 'all' ? allColumnsOf(filled, mayLack) : keep)];
  if (names.length === 0 && keep === 'all') {
    throw new SerrateError('BAD_OPTION', 'keep: "all" needs the names of the columns. Give the source its `columns`.');
  }
  if (names.length === 0) return { names: [] };

  const texts = filled.filter(({ isText }) => isText);
  if (texts.length === filled.length) return { names };
  if (texts.length > 0)
    throw new SerrateError('BAD_OPTION', 'keep cannot mix text files with typed ones. Read them apart.');
  // Every rank fails, and before any row is read. Reading a part refuses a column that only others have.
  const unknown = names.filter((name) => !filled.some((part) => hasColumn(name, wholeColumnsOf(part))));
  if (filled[0].columns?.length)
    placesToKeep(filled.length === 1 ? names : unknown, wholeColumnsOf(filled[0]), filled[0].file);
  return { names, keptSchema: new KeptSchema(names) };
}

/** For a plan whose last inputs are the kept columns. */
export function wantedFor(inputs: readonly string[], { names, keptSchema }: KeptNames): Wanted {
  if (keptSchema === undefined) return { inputs, verbatimInputs: names.length };
  return { inputs: inputs.slice(0, -names.length), kept: names, keptSchema };
}

/** For a rank with no rows of its own, whose empty batch must still have the columns and their types. Reads one record batch. */
export async function readTypes(parts: readonly Part[], wanted: Wanted): Promise<void> {
  for (const { data } of parts.flatMap((part) => part.read(wanted))) for await (const _ of data?.() ?? []) return;
}
