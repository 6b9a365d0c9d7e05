import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { type ArrowData, isArrow } from '../../arrow/data.ts';
import { unlessAborted } from '../../core/abort.ts';
import { FileWriter } from '../../sinks/writer.ts';
import { isCustom } from '../../sources/arrow/custom.ts';
import { arrowItems } from '../../sources/arrow/iterable.ts';
import { ITERABLE } from '../../sources/row-name.ts';
import { FileList } from '../../sources/source.ts';
import type { Source } from '../../spec/source.ts';
import { localStorage } from '../../storage/local.ts';
import { createNamelessFile, type NamelessFile } from '../../storage/nameless-file.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { failing } from '../../storage/system-error.ts';

async function pipeOrPath(path: string): Promise<StoredFile | string> {
  const isPipe =
    path === '-' ||
    (await stat(path).then(
      (stats) => !stats.isFile() && !stats.isDirectory(),
      () => false,
    ));
  return isPipe ? (await localStorage.list(path))[0] : path;
}

/** Temporary copies of sources that can be read only once. They last until `close`. */
export class Spool {
  readonly #files: Promise<NamelessFile>[] = [];

  /** A source with the same rows, in whose errors a copy has the name of its original. */
  async rereadable(source: Source, signal?: AbortSignal): Promise<Source> {
    const paths = typeof source === 'string' ? [source] : source;
    if (Array.isArray(paths) && paths.every((path) => typeof path === 'string')) {
      const files = await Promise.all(paths.map(pipeOrPath));
      const copies = files.map((file) => (typeof file === 'string' ? file : this.#copyPipe(file, signal)));
      return new FileList(await unlessAborted(Promise.all(copies), signal)) as never;
    }
    if (typeof source !== 'object' || source === null || Array.isArray(source) || isArrow(source) || isCustom(source))
      return source;
    if (!(Symbol.iterator in source || Symbol.asyncIterator in source)) return source;
    return new FileList([await this.#copyBatches(arrowItems(source), signal)]) as never;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#files.splice(0).map(async (file) => (await file).close()));
  }

  async #copyBatches(batches: AsyncIterable<ArrowData>, signal?: AbortSignal): Promise<StoredFile> {
    const copy = await this.#createFile();
    const file = { write: copy.append, commit: async () => {}, abort: async () => {} };
    const writer = new FileWriter({ path: ITERABLE, file }, [], {
      format: 'arrow',
      arrowForm: 'file',
      escapeFormulas: false,
      threads: 1,
    });
    const write = async (): Promise<void> => {
      for await (const data of batches) await writer.write(data);
      await writer.close();
    };
    await unlessAborted(write(), signal).finally(() => writer.abort());
    return copy.stored(ITERABLE);
  }

  async #copyPipe(pipe: StoredFile, signal?: AbortSignal): Promise<StoredFile> {
    const copy = await this.#createFile();
    const write = async (pieces: AsyncIterable<Uint8Array>): Promise<void> => {
      for await (const piece of pieces) await copy.append(piece);
    };
    await pipeline(pipe.stream(), write, { signal }).catch(failing('read it', pipe.path));
    return copy.stored(pipe.path);
  }

  #createFile(): Promise<NamelessFile> {
    const file = createNamelessFile();
    this.#files.push(file);
    return file;
  }
}
