import { closeSync, openSync, readSync } from 'node:fs';
import type { ExcerptPart } from './excerpt.ts';
import type { Excerpt } from './protocol.ts';

/** All that `ParquetFile.fromFile` uses of a Blob, though its documentation does not say so. */
export interface RangedBlob {
  size: number;
  slice(begin: number, end: number): { arrayBuffer(): Promise<ArrayBuffer> };
}

function sizeOf(part: ExcerptPart): number {
  return part instanceof Uint8Array ? part.length : part.end - part.begin;
}

function readInto(target: Uint8Array, path: string, position: number): void {
  const descriptor = openSync(path, 'r');
  try {
    for (let filled = 0; filled < target.length; ) {
      const count = readSync(descriptor, target, filled, target.length - filled, position + filled);
      if (count === 0) throw new Error('the file shrank while it was read');
      filled += count;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** parquet-wasm loses the cause of a failed read, so `onError` is told first. */
export function blobOf({ parts, localPath = '' }: Excerpt, onError: (error: unknown) => void): RangedBlob {
  function read(begin: number, end: number): ArrayBuffer {
    const bytes = new Uint8Array(end - begin);
    let start = 0;
    for (const part of parts) {
      const [from, to] = [Math.max(begin, start), Math.min(end, start + sizeOf(part))];
      if (from < to) {
        const target = bytes.subarray(from - begin, to - begin);
        if (part instanceof Uint8Array) target.set(part.subarray(from - start, to - start));
        else readInto(target, localPath, part.begin + from - start);
      }
      start += sizeOf(part);
    }
    return bytes.buffer;
  }
  const slice: RangedBlob['slice'] = (begin, end) => ({
    async arrayBuffer() {
      try {
        return read(begin, end);
      } catch (error) {
        onError(error);
        throw error;
      }
    },
  });
  return { size: parts.reduce((total, part) => total + sizeOf(part), 0), slice };
}
