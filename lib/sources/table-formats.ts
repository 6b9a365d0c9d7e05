// Delta Lake, Iceberg and Hudi keep a log of which files and rows are live. Read as plain files, they give dead rows too.
import { readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { SerrateError } from '../core/error.ts';
import { mapFewAtOnce } from '../core/few-at-once.ts';
import { unlessDenied } from '../storage/s3/error.ts';
import { foundNoFiles, type StoredFile, storageOf } from '../storage/storage.ts';
import { failing } from '../storage/system-error.ts';

interface TableFormat {
  noun: string;
  /** The folder in a table's root that holds its log, and the name of a file in it. */
  log: string;
  entry: RegExp;
  /** The folders of the root that hold its files, where they are fixed. */
  folders?: string[];
  /** How to read the current rows in Python. */
  reader: string;
}

const FORMATS: TableFormat[] = [
  { noun: 'a Delta Lake', log: '_delta_log', entry: /\.(json|parquet)$/, reader: 'deltalake' },
  { noun: 'a Hudi', log: '.hoodie', entry: /^hoodie\.properties$/, reader: 'hudi' },
  {
    noun: 'an Iceberg',
    log: 'metadata',
    entry: /\.metadata\.json(\.gz)?$/,
    folders: ['data', 'metadata'],
    reader: 'pyiceberg',
  },
];

/** No table keeps its rows in these, so they cost no search. */
const NO_TABLE_FILE = /\.(csv|tsv|txt|jsonl|arrows?|feather)(\.gz|\.zst)?$/i;
const BUCKET = /^[^/]+:\/\/[^/]+\/*$/;
/** A folder that is absent, or closed to this user, shows no table. */
const UNSEEN = ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM'];

async function namesIn(folder: string, name: string): Promise<string[]> {
  if (folder.startsWith('/')) {
    const path = join(folder, name);
    return readdir(path).catch((error) => (UNSEEN.includes(error.code) ? [] : failing('list it', path)(error)));
  }
  const files = await (await storageOf(folder))
    .list(`${folder}/${name}/`)
    .catch((error) => (foundNoFiles(error) ? undefined : unlessDenied(error)));
  return files?.map(({ path }) => basename(path)) ?? [];
}

/** Every folder above the files, by their paths and by where links to folders lead, with the names that it holds. */
async function foldersAbove(files: readonly StoredFile[]): Promise<Map<string, Set<string>>> {
  const paths = files.map(({ path, stamp }) => stamp?.path ?? path);
  const oneAFolder = [...new Map(paths.map((path) => [dirname(path), path])).values()];
  const linked = await mapFewAtOnce(oneAFolder, async (path) =>
    path.startsWith('/') ? join(await realpath(dirname(path)).catch(failing('open it', path)), basename(path)) : path,
  );
  const folders = new Map<string, Set<string>>();
  for (let place of [...oneAFolder, ...linked]) {
    for (; place !== '/' && !BUCKET.test(place); place = dirname(place)) {
      const known = folders.get(dirname(place));
      folders.set(dirname(place), (known ?? new Set<string>()).add(basename(place)));
      if (known !== undefined) break;
    }
  }
  return folders;
}

/** Throws where any of the files lies in a table, at any depth. */
export async function refuseTables(files: readonly StoredFile[]): Promise<void> {
  const suspects = files.filter(({ path, sizeBytes }) => sizeBytes !== undefined && !NO_TABLE_FILE.test(path));
  const searches = [...(await foldersAbove(suspects))].flatMap(([root, held]) =>
    FORMATS.filter(({ folders }) => folders?.some((name) => held.has(name)) ?? true).map((format) => ({
      root,
      format,
    })),
  );
  await mapFewAtOnce(searches, async ({ root, format: { noun, log, entry, reader } }) => {
    if (!(await namesIn(root, log)).some((name) => entry.test(name))) return;
    const message =
      `this is ${noun} table, whose files also hold rows that were deleted or replaced. Write its current rows to ` +
      `plain Parquet in another folder, with Spark or Python's ${reader}, or read them through a custom source.`;
    throw new SerrateError('BAD_DATA', message, { file: root });
  });
}
