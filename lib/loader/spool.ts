import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type ArrowData, isArrow } from '../formats/arrow/record-batches.ts';
import { isCustom } from '../formats/custom.ts';
import { storageOf } from '../storage/storage.ts';
import { failing } from '../storage/system-error.ts';
import { openWriter } from '../writer/open.ts';
import type { Source } from './source.ts';

/** A source may stall for as long as it likes, so an abort does not wait for it. */
function unlessAborted(work: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal?.reason);
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', stop));
  });
}

/** Temporary copies of sources that can be read only once. They last until `remove`, or until the process exits. */
export class Spool {
  readonly #folders: string[] = [];

  readonly remove = (): void => {
    process.off('exit', this.remove);
    for (const folder of this.#folders.splice(0)) rmSync(folder, { recursive: true, force: true });
  };

  /** Any other source is returned as it is. */
  async rereadable(source: Source, signal?: AbortSignal): Promise<Source> {
    if (typeof source === 'string') return this.#pipe(source, signal);
    if (Array.isArray(source)) {
      return Promise.all(source.map((item) => (typeof item === 'string' ? this.#pipe(item, signal) : item)));
    }
    if (typeof source !== 'object' || source === null || isArrow(source) || isCustom(source)) return source;
    if (!(Symbol.iterator in source || Symbol.asyncIterator in source)) return source;
    const path = this.#pathFor('record batches.arrow');
    const writer = await openWriter(path);
    const copy = async (): Promise<void> => {
      for await (const data of source as AsyncIterable<ArrowData>) await writer.write(data);
      await writer.close();
    };
    try {
      await unlessAborted(copy(), signal);
    } finally {
      await writer.abort();
    }
    return path;
  }

  async #pipe(input: string, signal?: AbortSignal): Promise<string> {
    const stats = input === '-' ? undefined : await stat(input).catch(() => undefined);
    if (input !== '-' && (stats === undefined || stats.isFile() || stats.isDirectory())) return input;
    const path = this.#pathFor(input === '-' ? 'standard input' : 'pipe');
    const [file] = await (await storageOf(input)).list(input);
    await pipeline(file.stream(), createWriteStream(path), { signal }).catch((error) => {
      signal?.throwIfAborted();
      failing('spool the input', path)(error);
    });
    return path;
  }

  #pathFor(name: string): string {
    if (this.#folders.length === 0) process.once('exit', this.remove);
    this.#folders.push(mkdtempSync(join(tmpdir(), 'serrate-')));
    return join(this.#folders[this.#folders.length - 1], name);
  }
}
