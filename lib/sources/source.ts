import { isArrow } from '../arrow/data.ts';
import { unlessAborted } from '../core/abort.ts';
import { SerrateError } from '../core/error.ts';
import { mapFewAtOnce } from '../core/few-at-once.ts';
import type { Source } from '../spec/source.ts';
import { isTablePath, keyOfPath, parseTablePath } from '../storage/maxcompute/path.ts';
import { type StoredFile, storageOf } from '../storage/storage.ts';
import { withAddedColumns } from './added-columns.ts';
import { isCustom, openCustom } from './arrow/custom.ts';
import { openIterable } from './arrow/iterable.ts';
import { openTable, openTables } from './arrow/table.ts';
import { openFile } from './file.ts';
import type { OpenOptions, Part } from './part.ts';
import { SidecarCheck } from './sidecars.ts';
import { refuseTables } from './table-formats.ts';

/** A source of patterns and of files that no path leads to. Only Serrate makes one. */
export class FileList {
  readonly entries: readonly (string | StoredFile)[];

  constructor(entries: readonly (string | StoredFile)[]) {
    this.entries = entries;
  }
}

async function openFiles(entries: FileList['entries'], opening: OpenOptions): Promise<Part[]> {
  const listed: StoredFile[][] = [];
  for (const entry of entries) if (typeof entry === 'string') listed.push(await (await storageOf(entry)).list(entry));
  const found = listed.flat();
  // One file that is asked for by name is what it is, wherever it lies.
  if (found.length > 1 || found[0]?.path !== entries[0]) await refuseTables(found);
  const files = [...found, ...entries.filter((entry) => typeof entry !== 'string')];
  files.sort((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)));
  const sidecars = new SidecarCheck(
    found.map(({ path }) => path),
    entries,
  );
  const opened: Part[] = [];
  try {
    const parts = await mapFewAtOnce(files, async (file) => {
      const part = await openFile(file, opening).catch((error) => Promise.reject(sidecars.explain(error, file.path)));
      opened.push(part);
      return part;
    });
    sidecars.refuseAmong(parts);
    const withComma = parts.find(({ mark }) => mark?.decimal === ',');
    if (withComma) for (const { mark } of parts) mark?.refuseBeside?.(`${withComma.file} has decimal commas`);
    return parts;
  } catch (error) {
    await closeParts(opened);
    throw error;
  }
}

export async function closeParts(parts: readonly Part[]): Promise<void> {
  await Promise.all(parts.map((part) => part.close?.()));
}

/** Tables come after files, in the order of their names. One that is given twice has one session. */
async function openPaths(entries: FileList['entries'], opening: OpenOptions, signal?: AbortSignal): Promise<Part[]> {
  const paths = entries.filter(isTablePath).map(parseTablePath);
  if (paths.length === 0) return openFiles(entries, opening);
  const { openMaxCompute } = await import('./maxcompute/part.ts');
  const others = entries.filter((entry) => !isTablePath(entry));
  const files = others.length > 0 ? await openFiles(others, opening) : [];
  const tables = new Map<string, Part>();
  try {
    const byKey = new Map(paths.map((path) => [keyOfPath(path), path]));
    await mapFewAtOnce([...byKey], async ([key, path]) => tables.set(key, await openMaxCompute(path, opening, signal)));
  } catch (error) {
    await closeParts([...files, ...tables.values()]);
    throw error;
  }
  const keys = paths.map(keyOfPath).sort();
  return [...files, ...keys.map((key) => ({ ...(tables.get(key) as Part) }))];
}

async function partsOf(source: Source, opening: OpenOptions, signal?: AbortSignal): Promise<Part[]> {
  if (source instanceof FileList) return openPaths(source.entries, opening, signal);
  if (typeof source === 'string') return openPaths([source], opening, signal);
  if (isArrow(source)) return [openTable(source, opening)];
  if (typeof source === 'object' && source !== null && isCustom(source)) return [await openCustom(source, opening)];
  if (Array.isArray(source) && source.length > 0) {
    if (source.every((item) => typeof item === 'string')) return openPaths(source, opening, signal);
    if (source.every(isArrow)) return openTables(source, opening);
  }
  if (typeof source === 'object' && source !== null && (Symbol.asyncIterator in source || Symbol.iterator in source)) {
    return [await openIterable(source, opening)];
  }
  const message =
    'the source is not one that Serrate reads. Pass paths, an Arrow Table, or an iterable of record batches.';
  throw new SerrateError('BAD_OPTION', message);
}

/** Finds the parts of a source, in order, and reads their heads. */
export function openSource(source: Source, opening: OpenOptions, signal?: AbortSignal): Promise<Part[]> {
  const parts = partsOf(source, opening, signal).then((own) => withAddedColumns(own, opening));
  return unlessAborted(parts, signal, closeParts);
}

/** Undefined unless every part knows its size. */
export function totalBytesOf(parts: readonly Part[]): number | undefined {
  return parts.every(({ sizeBytes }) => sizeBytes !== undefined)
    ? parts.reduce((total, { sizeBytes = 0 }) => total + sizeBytes, 0)
    : undefined;
}
