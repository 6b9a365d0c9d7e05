import { randomBytes } from 'node:crypto';
import { type Dirent, rmSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { addon } from '../addon/addon.ts';
import type { Handle } from '../addon/types.ts';
import { SerrateError } from '../error.ts';
import { existsAlready, holdsForeign, notAFile, notAFolder } from './refusals.ts';
import type { FolderOptions, StagedFile, StagedFolder } from './storage.ts';
import { failing } from './system-error.ts';

const RACED = 'something else wrote or removed it at the same time. Let one writer finish before the next starts.';
const PLACING_FAILURES: Record<string, string> = {
  ENOTEMPTY: RACED,
  EEXIST: RACED,
  ENOENT: RACED,
  EBUSY: 'it is a mount point, which cannot be replaced whole. Name a folder inside it.',
};

/** What is being written aside, to be removed if the process exits first. A terminated worker runs no listener. */
const unfinished = new Map<string, Handle<'draft'> | undefined>();

function removeUnfinished(): void {
  for (const path of unfinished.keys()) rmSync(path, { recursive: true, force: true });
}

/** A hidden sibling, so that the rename stays on one file system and readers of the folder pass it over. */
async function asideOf(target: string): Promise<string> {
  await mkdir(dirname(target), { recursive: true });
  const aside = join(dirname(target), `.${basename(target).slice(0, 40)}.${randomBytes(6).toString('hex')}.tmp`);
  if (unfinished.size === 0) process.once('exit', removeUnfinished);
  unfinished.set(aside, isMainThread ? undefined : addon().ownDraft(aside));
  return aside;
}

async function discard(aside: string): Promise<void> {
  await rm(aside, { recursive: true, force: true }).catch(() => {});
  const draft = unfinished.get(aside);
  if (draft) addon().drop(draft);
  if (unfinished.delete(aside) && unfinished.size === 0) process.off('exit', removeUnfinished);
}

/** Follows a symbolic link, so that what it points to is replaced. */
function targetOf(path: string): Promise<string> {
  return realpath(path).catch(() => resolve(path));
}

function stagedOver(
  handle: FileHandle,
  path: string,
  finish: () => Promise<void>,
  undo: () => Promise<void>,
): StagedFile {
  const fail = failing('write it', path);
  return {
    write: (bytes) => handle.appendFile(bytes).catch(fail),
    commit: () => handle.close().then(finish).catch(fail),
    abort: () => handle.close().then(undo, undo),
  };
}

export async function createLocalFile(path: string, { overwrite }: { overwrite: boolean }): Promise<StagedFile> {
  const fail = failing('write it', path);
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw notAFile(path);
  if (existing !== undefined && !existing.isFile()) {
    // A device or a pipe must be written in place, never renamed over.
    const nothing = async (): Promise<void> => {};
    return stagedOver(await open(path, 'w').catch(fail), path, nothing, nothing);
  }
  if (existing !== undefined && !overwrite) throw existsAlready(path);
  const target = await targetOf(path);
  const aside = await asideOf(target).catch(fail);
  const finish = async (): Promise<void> => {
    if (!overwrite && (await stat(target).catch(() => undefined))) throw existsAlready(path);
    await rename(aside, target);
    await discard(aside);
  };
  const handle = await open(aside, 'wx').catch((error) => discard(aside).then(() => fail(error)));
  return stagedOver(handle, path, finish, () => discard(aside));
}

/** The paths of the files below a folder, other than a file manager's own. */
async function* filesBelow(folder: string, prefix: string, entries?: Dirent[]): AsyncIterable<string> {
  for (const entry of entries ?? (await readdir(join(folder, prefix), { withFileTypes: true }))) {
    if (entry.name === '.DS_Store' || entry.name.startsWith('._')) continue;
    if (entry.isDirectory()) yield* filesBelow(folder, `${prefix}${entry.name}/`);
    else yield prefix + entry.name;
  }
}

/** Returns whether there is something to replace. */
async function checkReplaceable(path: string, { overwrite, owns }: FolderOptions): Promise<boolean> {
  const existing = await stat(path).catch(() => undefined);
  if (existing === undefined) return false;
  if (!existing.isDirectory()) throw notAFolder(path);
  // Listed once, as another writer may be emptying it.
  const entries = await readdir(path, { withFileTypes: true });
  if (entries.length === 0) return false;
  if (!overwrite) throw existsAlready(path);
  let hasFiles = false;
  for await (const name of filesBelow(path, '', entries)) {
    if (!owns(name)) throw holdsForeign(path, name);
    hasFiles = true;
  }
  if (!hasFiles) throw holdsForeign(path, entries[0].name);
  return true;
}

/** Words a failure to put a finished folder in its place. */
function failingToPlace(path: string): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    const reason = PLACING_FAILURES[cause.code ?? ''];
    if (reason === undefined) return failing('write it', path)(cause);
    throw new SerrateError('IO', reason, { file: path }, { cause });
  };
}

export async function createLocalFolder(path: string, options: FolderOptions): Promise<StagedFolder> {
  const fail = failing('write it', path);
  await checkReplaceable(path, options).catch(failingToPlace(path));
  const target = await targetOf(path);
  const aside = await asideOf(target).catch(fail);
  await mkdir(aside).catch((error) => discard(aside).then(() => fail(error)));

  const commit = async (): Promise<void> => {
    const old = (await checkReplaceable(path, options)) ? `${aside}.old` : undefined;
    if (old) await rename(target, old);
    await rename(aside, target).catch(async (error) => {
      // Another writer's folder has replaced the old one just as well.
      if (old) await (['ENOTEMPTY', 'EEXIST'].includes(error.code) ? discard(old) : rename(old, target));
      throw error;
    });
    if (old) await discard(old);
    await discard(aside);
  };
  return {
    async createFile(name) {
      const nothing = async (): Promise<void> => {};
      await mkdir(dirname(join(aside, name)), { recursive: true }).catch(fail);
      return stagedOver(await open(join(aside, name), 'wx').catch(fail), join(path, name), nothing, nothing);
    },
    commit: () => commit().catch(failingToPlace(path)),
    abort: () => discard(aside),
  };
}
