import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { SerrateError } from '../error.ts';
import type { FolderOptions, StagedFile, StagedFolder } from './storage.ts';
import { failing } from './system-error.ts';

/** What is being written aside, to be removed if the process exits first. */
const unfinished = new Set<string>();

function removeUnfinished(): void {
  for (const path of unfinished) rmSync(path, { recursive: true, force: true });
}

/** A hidden sibling, so that the rename stays on one file system and readers of the folder pass it over. */
async function asideOf(target: string): Promise<string> {
  await mkdir(dirname(target), { recursive: true });
  const aside = join(dirname(target), `.${basename(target).slice(0, 40)}.${randomBytes(6).toString('hex')}.tmp`);
  if (unfinished.size === 0) process.once('exit', removeUnfinished);
  unfinished.add(aside);
  return aside;
}

async function discard(aside: string): Promise<void> {
  await rm(aside, { recursive: true, force: true }).catch(() => {});
  if (unfinished.delete(aside) && unfinished.size === 0) process.off('exit', removeUnfinished);
}

function refuseExisting(path: string): never {
  throw new SerrateError('IO', 'it exists already. Set overwrite (--overwrite) to replace it.', { file: path });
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
  if (existing?.isDirectory()) throw new SerrateError('IO', 'it is a folder. Name a file to write.', { file: path });
  if (existing !== undefined && !existing.isFile()) {
    // A device or a pipe must be written in place, never renamed over.
    const nothing = async (): Promise<void> => {};
    return stagedOver(await open(path, 'w').catch(fail), path, nothing, nothing);
  }
  if (existing !== undefined && !overwrite) refuseExisting(path);
  const target = await targetOf(path);
  const aside = await asideOf(target).catch(fail);
  const finish = async (): Promise<void> => {
    if (!overwrite && (await stat(target).catch(() => undefined))) refuseExisting(path);
    await rename(aside, target);
    await discard(aside);
  };
  const handle = await open(aside, 'wx').catch((error) => discard(aside).then(() => fail(error)));
  return stagedOver(handle, path, finish, () => discard(aside));
}

/** The paths of the files below a folder, other than a file manager's own. */
async function* filesBelow(folder: string, prefix = ''): AsyncIterable<string> {
  for (const entry of await readdir(join(folder, prefix), { withFileTypes: true })) {
    if (entry.name === '.DS_Store' || entry.name.startsWith('._')) continue;
    if (entry.isDirectory()) yield* filesBelow(folder, `${prefix}${entry.name}/`);
    else yield prefix + entry.name;
  }
}

/** Returns whether there is something to replace. */
async function checkReplaceable(path: string, { overwrite, owns }: FolderOptions): Promise<boolean> {
  const existing = await stat(path).catch(() => undefined);
  if (existing === undefined) return false;
  if (!existing.isDirectory()) throw new SerrateError('IO', 'it is a file. Name a folder to write.', { file: path });
  const names = await readdir(path);
  if (names.length === 0) return false;
  if (!overwrite) refuseExisting(path);
  const refuse = (name: string): never => {
    const message = `it holds ${name}, which Serrate did not write as this kind of output, so it is not replaced. Choose another folder.`;
    throw new SerrateError('IO', message, { file: path });
  };
  let isOurs = false;
  for await (const name of filesBelow(path)) isOurs = owns(name) || refuse(name);
  return isOurs || refuse(names[0]);
}

export async function createLocalFolder(path: string, options: FolderOptions): Promise<StagedFolder> {
  const fail = failing('write it', path);
  await checkReplaceable(path, options).catch(fail);
  const target = await targetOf(path);
  const aside = await asideOf(target).catch(fail);
  await mkdir(aside).catch((error) => discard(aside).then(() => fail(error)));

  const commit = async (): Promise<void> => {
    const old = (await checkReplaceable(path, options)) ? `${aside}.old` : undefined;
    if (old) await rename(target, old);
    await rename(aside, target).catch(async (error) => {
      if (old) await rename(old, target);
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
    commit: () => commit().catch(fail),
    abort: () => discard(aside),
  };
}
