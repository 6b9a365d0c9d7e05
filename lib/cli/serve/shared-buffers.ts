import { closeSync, fstatSync, readSync, writeSync } from 'node:fs';
import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import type { Buffers } from '../../batch/buffers.ts';

const PAGE_BYTES = 4096;
/** The bytes at a file's end. Each reader has one, which it clears once it holds no array of the batch. */
const FLAGS = { isForked: 0, reader: 1, receiver: 2, size: 8 };
const LENT = Uint8Array.from({ length: FLAGS.size }, (_, at) => Number(at === FLAGS.reader));
/** The most free buffers that are kept, beyond those that a pass has under way. */
const MOST_IDLE = 16;

/** A file in memory: a batch, and then the flags. */
export interface MemoryFile {
  descriptor: number;
  inode: number;
}

/**
 * The memory of one pass, in which the addon assembles batches and from which Python reads them. Python's mappings
 * outlive this process, so all that the two must agree on is when a file may be written again.
 */
export class SharedBuffers implements Buffers {
  readonly #files = new Map<ArrayBufferLike, MemoryFile>();
  readonly #lent = new Set<ArrayBuffer>();
  readonly #flags = new Uint8Array(FLAGS.size);
  #idle: ArrayBuffer[] = [];

  get inodes(): number[] {
    return Array.from(this.#files.values(), ({ inode }) => inode);
  }

  take(sizeBytes: number): ArrayBuffer {
    const capacityBytes = Math.max(Math.ceil(sizeBytes / PAGE_BYTES), 1) * PAGE_BYTES;
    const fits = ({ byteLength }: ArrayBuffer): boolean => byteLength >= sizeBytes && byteLength <= 2 * capacityBytes;
    if (!this.#idle.some(fits)) this.#collect();
    const at = this.#idle.findLastIndex(fits);
    if (at >= 0) return this.#idle.splice(at, 1)[0];
    const descriptor = callNative(() => addon().openMemoryFile(capacityBytes + FLAGS.size));
    try {
      const buffer = callNative(() => addon().mapFile(descriptor, capacityBytes));
      this.#files.set(buffer, { descriptor, inode: fstatSync(descriptor).ino });
      return buffer;
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
  }

  give(buffer: ArrayBuffer): void {
    if (this.#files.has(buffer) && this.#idle.push(buffer) > MOST_IDLE) this.#forget(this.#idle.shift() as ArrayBuffer);
  }

  reclaim(buffer: ArrayBuffer): void {
    this.give(buffer);
  }

  /** Call it in place of the batch's `release`. The buffer is reused once Python has cleared its flags. */
  lend(buffer: ArrayBuffer): MemoryFile {
    const file = this.#files.get(buffer) as MemoryFile;
    writeSync(file.descriptor, LENT, 0, FLAGS.size, buffer.byteLength);
    this.#lent.add(buffer);
    return file;
  }

  /** Once the loader has closed. */
  close(): void {
    this.#idle = [];
    for (const buffer of this.#files.keys()) this.#forget(buffer as ArrayBuffer);
  }

  #collect(): void {
    const flags = this.#flags;
    for (const buffer of this.#lent) {
      const { descriptor } = this.#files.get(buffer) as MemoryFile;
      readSync(descriptor, flags, 0, FLAGS.size, buffer.byteLength);
      // A fork has its own references to the arrays, of whose end nobody hears.
      if (flags[FLAGS.isForked]) this.#forget(buffer);
      else if (!flags[FLAGS.reader] && !flags[FLAGS.receiver] && this.#lent.delete(buffer)) this.give(buffer);
    }
  }

  #forget(buffer: ArrayBuffer): void {
    closeSync((this.#files.get(buffer) as MemoryFile).descriptor);
    this.#files.delete(buffer);
    this.#lent.delete(buffer);
    addon().unmap(buffer);
  }
}
