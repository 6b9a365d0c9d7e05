// A thread of the pool, and the only place where parquet-wasm decodes.
import { parentPort } from 'node:worker_threads';
import { ParquetFile, type RecordBatch } from 'parquet-wasm/node';
import { blobOf } from './excerpt-blob.ts';
import type { Excerpt, Reply, Request, Scan } from './protocol.ts';

const cursors = new Map<number, ReadableStreamDefaultReader<RecordBatch>>();

function fail(error: unknown): void {
  const { message = String(error), errno, code, syscall } = (error ?? {}) as NodeJS.ErrnoException;
  const system = syscall === undefined ? undefined : { errno, code };
  parentPort?.postMessage({ failure: { message, system } } satisfies Reply);
}

async function withFile<T>(excerpt: Excerpt, use: (file: ParquetFile) => T | Promise<T>): Promise<T> {
  const file = await ParquetFile.fromFile(blobOf(excerpt, fail) as Blob);
  const result = await use(file);
  file.free();
  return result;
}

async function open(scan: Scan): Promise<ReadableStreamDefaultReader<RecordBatch>> {
  const options = { batchSize: scan.batchRows, ...(scan.firstRow > 0 && { offset: scan.firstRow }) };
  return (await withFile(scan, (file) => file.stream(options))).getReader();
}

async function answer(request: Request): Promise<Uint8Array | undefined> {
  if (request.kind === 'schema') return withFile(request.excerpt, (file) => file.schema().intoIPCStream());
  if (request.kind === 'close') {
    await cursors.get(request.cursor)?.cancel();
    cursors.delete(request.cursor);
    return undefined;
  }
  if (request.scan) cursors.set(request.cursor, await open(request.scan));
  return (await cursors.get(request.cursor)?.read())?.value?.intoIPCStream();
}

// A trap inside one of parquet-wasm's promises rejects nothing: it is thrown from a microtask.
process.on('uncaughtException', fail);
process.on('unhandledRejection', fail);

parentPort?.on('message', (request: Request) => {
  answer(request).then((bytes) => {
    const ipc = bytes as Uint8Array<ArrayBuffer> | undefined;
    parentPort?.postMessage({ ipc } satisfies Reply, ipc ? [ipc.buffer] : []);
  }, fail);
});
