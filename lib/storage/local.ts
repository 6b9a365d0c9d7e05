import { createReadStream, type Stats } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { glob, isDynamicPattern } from 'tinyglobby';
import { SerrateError } from '../error.ts';
import { createLocalFile, createLocalFolder } from './local-output.ts';
import type { Storage, StoredFile } from './storage.ts';
import { failing } from './system-error.ts';

const PIECE_BYTES = 1 << 20;
/** Node takes the length of a read as an int32. */
const MOST_READ_BYTES = 1 << 30;

function refuseShrunk(file: string): never {
  throw new SerrateError('IO', 'the file shrank while it was read. Read it again once it is complete.', { file });
}

async function* streamFile(path: string, begin: number, end: number | undefined): AsyncIterable<Uint8Array> {
  if (begin === end) return;
  let position = begin;
  try {
    const range = end === undefined ? {} : { start: begin, end: end - 1 };
    for await (const piece of createReadStream(path, { ...range, highWaterMark: PIECE_BYTES })) {
      position += piece.length;
      yield piece;
    }
  } catch (error) {
    failing('read it', path)(error);
  }
  if (end !== undefined && position < end) refuseShrunk(path);
}

async function readInto(path: string, bytes: Uint8Array, begin: number): Promise<void> {
  const fail = failing('read it', path);
  const handle = await open(path).catch(fail);
  try {
    for (let filled = 0; filled < bytes.length; ) {
      const length = Math.min(bytes.length - filled, MOST_READ_BYTES);
      const { bytesRead } = await handle.read(bytes, filled, length, begin + filled).catch(fail);
      if (bytesRead === 0) refuseShrunk(path);
      filled += bytesRead;
    }
  } finally {
    await handle.close();
  }
}

export function localFileOf(path: string, stats: Stats): StoredFile {
  const sizeBytes = stats.isFile() ? stats.size : undefined;
  return {
    path,
    sizeBytes,
    version: String(stats.mtimeMs),
    localPath: stats.isFile() ? resolve(path) : undefined,
    stream: (begin = 0, end = sizeBytes) => streamFile(path, begin, end),
    readInto: (bytes, begin) => readInto(path, bytes, begin),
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
