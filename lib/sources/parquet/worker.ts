// A thread of the pool, and the only place where parquet-wasm decodes.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { constants, getPriority, setPriority } from 'node:os';
import { parentPort } from 'node:worker_threads';
import { initSync, ParquetFile, type RecordBatch } from 'parquet-wasm/esm';
import { blobOf } from './excerpt-blob.ts';
import type { Excerpt, Scan, WorkerReply, WorkerRequest } from './protocol.ts';

/** A quarter of all that WebAssembly can address. */
const MOST_RESERVED_BYTES = 1 << 30;

/** In steps of `nice`. Decoders run beside the addon's threads, and would keep the event loop waiting for a core. */
const NICENESS = 8;

interface CursorState {
  scan: Scan;
  /** Where the next window starts. */
  row: number;
  decoded: RecordBatch[];
}

const wasmPath = createRequire(import.meta.url).resolve('parquet-wasm/esm/parquet_wasm_bg.wasm');
const wasm = initSync({ module: readFileSync(wasmPath) });
const cursors = new Map<number, CursorState>();

/** Only Linux gives each thread a priority of its own. */
function lowerPriority(): void {
  if (process.platform !== 'linux') return;
  try {
    setPriority(Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW));
  } catch {
    // A sandbox may forbid it, which costs only some latency.
  }
}

function fail(error: unknown): void {
  const { message = String(error), errno, code, syscall } = (error ?? {}) as NodeJS.ErrnoException;
  const system = syscall === undefined ? undefined : { errno, code };
  parentPort?.postMessage({ failure: { message, system } } satisfies WorkerReply);
}

/**
 * The allocator grows its memory a little at a time, and V8 answers each growth with a full garbage collection. This
 * grows it in one step. Pages that are never written cost nothing.
 */
function reserve(wantedBytes: number): void {
  const sizeBytes = Math.min(wantedBytes, MOST_RESERVED_BYTES);
  wasm.__wbindgen_free(wasm.__wbindgen_malloc(sizeBytes, 1), sizeBytes, 1);
}

async function withFile<T>(excerpt: Excerpt, decodedBytes: number, use: (file: ParquetFile) => Promise<T>): Promise<T> {
  const blob = blobOf(excerpt, fail);
  // Buffers double as they grow, and stored pages are copied once.
  reserve(2 * (blob.size + decodedBytes));
  const file = await ParquetFile.fromFile(blob as Blob);
  const result = await use(file);
  file.free();
  return result;
}

async function decodeWindow({ scan, row }: CursorState): Promise<RecordBatch[]> {
  const options = {
    batchSize: scan.batchRows,
    ...(row > 0 && { offset: row }),
    // The last window has no limit, so that rows beyond the footer's count can show.
    ...(row + scan.windowRows < scan.rows && { limit: scan.windowRows }),
  };
  const table = await withFile(scan, scan.windowBytes, (file) => file.read(options));
  const batches = table.recordBatches();
  table.free();
  return batches;
}

async function answer(request: WorkerRequest): Promise<Uint8Array | undefined> {
  if (request.kind === 'schema') return withFile(request.excerpt, 0, async (file) => file.schema().intoIPCStream());
  if (request.kind === 'close') {
    for (const batch of cursors.get(request.cursor)?.decoded ?? []) batch.free();
    cursors.delete(request.cursor);
    return undefined;
  }
  if (request.scan) cursors.set(request.cursor, { scan: request.scan, row: request.scan.firstRow, decoded: [] });
  const cursor = cursors.get(request.cursor) as CursorState;
  if (cursor.decoded.length === 0 && cursor.row < cursor.scan.rows) {
    cursor.decoded = await decodeWindow(cursor);
    cursor.row += cursor.scan.windowRows;
  }
  return cursor.decoded.shift()?.intoIPCStream();
}

lowerPriority();
// A trap inside one of parquet-wasm's promises rejects nothing: it is thrown from a microtask.
process.on('uncaughtException', fail);
process.on('unhandledRejection', fail);

parentPort?.on('message', (request: WorkerRequest) => {
  answer(request).then((bytes) => {
    const ipc = bytes as Uint8Array<ArrayBuffer> | undefined;
    parentPort?.postMessage({ ipc } satisfies WorkerReply, ipc ? [ipc.buffer] : []);
  }, fail);
});
