import { type Dirent, renameSync } from 'node:fs';
import { type FileHandle, link, mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SerrateError } from '../core/error.ts';
import { uninterrupted } from './exit.ts';
import { type Access, copyAccess, discard, newDraftPath, targetOf } from './local-draft.ts';
import { concurrentWrite, existsAlready, holdsUnknownFile, notAFile, notAFolder } from './refusals.ts';
import type { FolderOptions, StagedFile, StagedFolder } from './storage.ts';
import { failing } from './system-error.ts';

const PRIVATE_FILE = 0o600;
const PRIVATE_FOLDER = 0o700;

const accessOf = (path: string): Promise<Access | undefined> => stat(path).catch(() => undefined);
const isTaken = (error: unknown): boolean =>
  ['ENOTEMPTY', 'EEXIST'].includes((error as NodeJS.ErrnoException).code ?? '');
const nothing = async (): Promise<void> => {};

/** The draft is never readable by more people than the file that it replaces. */
async function openDraft(path: string, replaced: Access | undefined): Promise<FileHandle> {
  const handle = await open(path, 'wx', replaced && PRIVATE_FILE);
  if (replaced) await copyAccess(path, replaced);
  return handle;
}

async function makeDraftFolder(path: string, replaced: Access | undefined): Promise<void> {
  const isNew = await mkdir(path, { recursive: true, mode: replaced && PRIVATE_FOLDER });
  if (isNew && replaced) await copyAccess(path, { ...replaced, mode: replaced.mode | PRIVATE_FOLDER });
}

/** A call that stops short, as on a full disk, does not say why. Writing the rest does. */
async function gather(handle: FileHandle, pieces: readonly Uint8Array[]): Promise<void> {
  let { bytesWritten } = await handle.writev(pieces);
  for (const piece of pieces) {
    if (piece.length > Math.max(bytesWritten, 0)) await handle.appendFile(piece.subarray(Math.max(bytesWritten, 0)));
    bytesWritten -= piece.length;
  }
}

function stagedOver(handle: FileHandle, path: string, finish = nothing, undo = nothing): StagedFile {
  const fail = failing('write it', path);
  return {
    write: (bytes) => handle.appendFile(bytes).catch(fail),
    gather: (pieces) => gather(handle, pieces).catch(fail),
    commit: () => handle.close().then(finish).catch(fail),
    abort: () => handle.close().then(undo, undo),
  };
}

/** Unlike a rename, this fails where the name is taken, in the same step that takes it. */
async function placeIfFree(draft: string, target: string): Promise<void> {
  try {
    await link(draft, target);
  } catch (error) {
    if (isTaken(error)) throw error;
    // This file system has no hard links, so an empty file holds the name for a moment.
    await writeFile(target, '', { flag: 'wx' });
    await rename(draft, target).catch((cause) => rm(target).then(() => Promise.reject(cause)));
  }
}

export async function createLocalFile(path: string, { overwrite }: { overwrite: boolean }): Promise<StagedFile> {
  const fail = failing('write it', path);
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw notAFile(path);
  // A device or a pipe must be written in place, never renamed over.
  if (existing !== undefined && !existing.isFile()) return stagedOver(await open(path, 'w').catch(fail), path);
  if (existing !== undefined && !overwrite) throw existsAlready(path);
  const target = await targetOf(path);
  const draft = await newDraftPath(target).catch(fail);
  const finish = async (): Promise<void> => {
    await uninterrupted((overwrite ? rename : placeIfFree)(draft, target)).catch((error) => {
      throw !overwrite && isTaken(error) ? existsAlready(path) : error;
    });
    await discard(draft);
  };
  const handle = await openDraft(draft, existing).catch((error) => discard(draft).then(() => fail(error)));
  return stagedOver(handle, path, finish, () => discard(draft));
}

/** The paths of the files below a folder, other than a file manager's own. */
async function* filesBelow(folder: string, prefix: string, entries?: Dirent[]): AsyncIterable<string> {
  for (const entry of entries ?? (await readdir(join(folder, prefix), { withFileTypes: true }))) {
    if (entry.name === '.DS_Store' || entry.name.startsWith('._')) continue;
    if (entry.isDirectory()) yield* filesBelow(folder, `${prefix}${entry.name}/`);
    else yield prefix + entry.name;
  }
}

/** The files that replacing the folder would remove. */
async function replaceableFiles(path: string, { overwrite, owns }: FolderOptions): Promise<string[]> {
  const existing = await stat(path).catch(() => undefined);
  if (existing === undefined) return [];
  if (!existing.isDirectory()) throw notAFolder(path);
  // Listed once, as another writer may be emptying it.
  const entries = await readdir(path, { withFileTypes: true });
  if (entries.length === 0) return [];
  if (!overwrite) throw existsAlready(path);
  const names: string[] = [];
  for await (const name of filesBelow(path, '', entries)) {
    if (!owns(name)) throw holdsUnknownFile(path, name);
    names.push(name);
  }
  if (names.length === 0) throw holdsUnknownFile(path, entries[0].name);
  return names;
}

/** For a file that replaces none of its own name: only the rights that all the old files gave. */
async function strictestAccess(folder: string, names: string[]): Promise<Access | undefined> {
  const all = (await Promise.all(names.map((name) => accessOf(join(folder, name))))).filter((one) => one !== undefined);
  return all[0] && { ...all[0], mode: all.reduce((common, { mode }) => common & mode, all[0].mode) };
}

/** For a promise's `catch`: explains why a finished folder could not be moved into place. */
function failingToPlace(path: string, { overwrite }: FolderOptions): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    if (isTaken(cause) && !overwrite) throw existsAlready(path);
    if (isTaken(cause) || cause.code === 'ENOENT') throw concurrentWrite(path, cause);
    if (cause.code !== 'EBUSY') return failing('write it', path)(cause);
    const message = 'it is a mount point, which cannot be replaced whole. Name a folder inside it.';
    throw new SerrateError('IO', message, { file: path }, { cause });
  };
}

/** The renames are synchronous, so that nothing in this process finds the folder absent, or exits while it is. */
async function swap(draft: string, target: string): Promise<void> {
  const old = `${draft}.old`;
  renameSync(target, old);
  try {
    renameSync(draft, target);
  } catch (error) {
    // Another writer's folder has replaced the old one just as well.
    if (isTaken(error)) await discard(old);
    else renameSync(old, target);
    throw error;
  }
  await discard(old);
}

export async function createLocalFolder(path: string, options: FolderOptions): Promise<StagedFolder> {
  const fail = failing('write it', path);
  const oldNames = await replaceableFiles(path, options).catch(failingToPlace(path, options));
  const target = await targetOf(path);
  const strictest = await strictestAccess(target, oldNames);
  const draft = await newDraftPath(target).catch(fail);
  await makeDraftFolder(draft, await accessOf(target)).catch((error) => discard(draft).then(() => fail(error)));

  const createFile = async (name: string): Promise<StagedFile> => {
    const steps = name.split('/');
    for (let depth = 1; depth < steps.length; depth++) {
      const within = join(...steps.slice(0, depth));
      await makeDraftFolder(join(draft, within), await accessOf(join(target, within)));
    }
    const replaced = (await accessOf(join(target, name))) ?? strictest;
    return stagedOver(await openDraft(join(draft, name), replaced), join(path, name));
  };
  const commit = async (): Promise<void> => {
    const isFree = (await replaceableFiles(path, options)).length === 0;
    await (isFree ? rename : swap)(draft, target);
    await discard(draft);
  };
  return {
    createFile: (name) => createFile(name).catch(fail),
    commit: () => uninterrupted(commit()).catch(failingToPlace(path, options)),
    abort: () => discard(draft),
  };
}
