import { createReadStream, type Stats } from 'node:fs';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { glob, isDynamicPattern } from 'tinyglobby';
import type { FileStamp } from '../addon/splits.ts';
import { SerrateError } from '../core/error.ts';
import { createLocalFile, createLocalFolder } from './local-output.ts';
import type { Storage, StoredFile } from './storage.ts';
import { failing } from './system-error.ts';

const PIECE_BYTES = 1 << 20;
/** Node takes the length of a read as an int32. */
const MOST_READ_BYTES = 1 << 30;

function refuseChanged(file: string): never {
  throw new SerrateError('IO', 'the file changed while it was read. Read it again once it is complete.', { file });
}

const attributesOf = ({ mode, nlink, uid, gid }: Stats): string => `${mode} ${nlink} ${uid} ${gid}`;

/** A new change time that neither its attributes nor its name explain means a write whose time was put back. */
async function checkStamp(stats: Stats, stamp: FileStamp, file: string): Promise<void> {
  if (stats.size !== stamp.sizeBytes || stats.mtimeMs !== stamp.modifiedMs) refuseChanged(file);
  if (stats.ctimeMs === stamp.changedMs) return;
  const wasMoved = (await stat(stamp.path).catch(() => undefined))?.ino !== stats.ino;
  if (stats.ino !== stamp.inode || (!wasMoved && attributesOf(stats) === stamp.attributes)) refuseChanged(file);
}

async function fill(
  handle: FileHandle,
  bytes: Uint8Array,
  begin: number,
  stamp: FileStamp,
  file: string,
): Promise<void> {
  const fail = failing('read it', file);
  for (let filled = 0; filled < bytes.length; ) {
    const length = Math.min(bytes.length - filled, MOST_READ_BYTES);
    const { bytesRead } = await handle.read(bytes, filled, length, begin + filled).catch(fail);
    if (bytesRead === 0) refuseChanged(file);
    filled += bytesRead;
  }
  await checkStamp(await handle.stat().catch(fail), stamp, file);
}

async function* streamStamped(
  stamp: FileStamp,
  file: string,
  begin = 0,
  end = stamp.sizeBytes,
): AsyncIterable<Uint8Array> {
  if (begin === end) return;
  const handle = await open(stamp.path).catch(failing('read it', file));
  try {
    for (let at = begin; at < end; at += PIECE_BYTES) {
      const chunk = Buffer.allocUnsafeSlow(Math.min(PIECE_BYTES, end - at));
      await fill(handle, chunk, at, stamp, file);
      yield chunk;
    }
  } finally {
    await handle.close();
  }
}

async function readInto(stamp: FileStamp, file: string, bytes: Uint8Array, begin: number): Promise<void> {
  const handle = await open(stamp.path).catch(failing('read it', file));
  await fill(handle, bytes, begin, stamp, file).finally(() => handle.close());
}

async function* streamPipe(path: string): AsyncIterable<Uint8Array> {
  try {
    yield* createReadStream(path, { highWaterMark: PIECE_BYTES });
  } catch (error) {
    failing('read it', path)(error);
  }
}

export function localFileOf(path: string, stats: Stats): StoredFile {
  const version = String(stats.mtimeMs);
  if (!stats.isFile()) return { path, sizeBytes: undefined, version, stream: () => streamPipe(path) };
  const stamp = {
    path: resolve(path),
    sizeBytes: stats.size,
    modifiedMs: stats.mtimeMs,
    changedMs: stats.ctimeMs,
    inode: stats.ino,
    attributes: attributesOf(stats),
  };
  return {
    path,
    sizeBytes: stats.size,
    version,
    stamp,
    stream: (begin, end) => streamStamped(stamp, path, begin, end),
    readInto: (bytes, begin) => readInto(stamp, path, bytes, begin),
  };
}

function standardInput(): StoredFile {
  return { path: 'standard input', sizeBytes: undefined, version: '', stream: () => process.stdin };
}

async function statIfThere(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    return failing('open it', path)(error);
  }
}

async function expand(pattern: string, stats: Stats | undefined): Promise<string[]> {
  if (stats !== undefined) {
    const found = await glob('**', { cwd: pattern, ignore: ['**/_*', '**/_*/**'] });
    return found.map((name) => join(pattern, name));
  }
  const found = await glob(pattern, { onlyFiles: false, expandDirectories: false, absolute: pattern.startsWith('/') });
  // A name that the pattern spells out is wanted, even one that starts with an underscore.
  const spelt = new Set(pattern.split('/'));
  const visible = found.filter((path) => path.split('/').every((name) => !name.startsWith('_') || spelt.has(name)));
  const expanded = visible.map(async (path) => (path.endsWith('/') ? expand(path, await stat(path)) : [path]));
  return [...new Set((await Promise.all(expanded)).flat().map((path) => join(path)))];
}

export const localStorage: Storage = {
  async list(pattern) {
    if (pattern === '-') return [standardInput()];
    const stats = await statIfThere(pattern);
    if (stats !== undefined && !stats.isDirectory()) return [localFileOf(pattern, stats)];
    if (stats === undefined && !isDynamicPattern(pattern)) {
      throw new SerrateError('IO', 'there is no such file or folder. Check the path.', { file: pattern });
    }
    const paths = await expand(pattern, stats).catch(failing('list it', pattern));
    if (paths.length === 0)
      throw new SerrateError('IO', 'no files were found there. Check the path.', { file: pattern });
    return Promise.all(paths.map(async (path) => localFileOf(path, await stat(path).catch(failing('open it', path)))));
  },

  async find(path) {
    const stats = await statIfThere(path);
    return stats === undefined || stats.isDirectory() ? undefined : localFileOf(path, stats);
  },

  join,
  createFile: createLocalFile,
  createFolder: createLocalFolder,
};
