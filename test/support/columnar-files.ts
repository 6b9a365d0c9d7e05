import { mock } from 'node:test';
// Parquet and Arrow IPC bytes of a table, and what a reader makes of them.
import { tableToIPC } from 'apache-arrow';
import parquet from 'parquet-wasm/node';
import { createEncoder } from 'serrate';
import { collect } from './batch-columns.ts';

export function parquetOf(table, { groupRows = 1 << 20, codec = 'SNAPPY', dictionary = true } = {}) {
  const properties = new parquet.WriterPropertiesBuilder()
    .setMaxRowGroupSize(groupRows)
    .setCompression(parquet.Compression[codec])
    .setDictionaryEnabled(dictionary);
  return Buffer.from(parquet.writeParquet(parquet.Table.fromIPCStream(tableToIPC(table)), properties.build()));
}

/** `form` is `file` or `stream`. */
export function ipcOf(table, form) {
  return Buffer.from(tableToIPC(table, form));
}

/** Every batch of a source, under a spec that needs no fitting. */
export async function batchesFrom(spec, source, options = {}, encoderOptions = {}) {
  const encoder = await createEncoder(spec, encoderOptions);
  try {
    return await collect(encoder.batches(source, options));
  } finally {
    await encoder.close();
  }
}

/** The values of one kept column. */
export function keptOf(batches, name) {
  return batches.flatMap(({ kept }) => [...kept.getChild(name)]);
}

/** A file that is not local, as a remote store gives it. `requests` gathers the ranges that were read. */
export function remoteFileOf(bytes, failure = () => undefined) {
  const requests = [];
  async function* stream(begin = 0, end = bytes.length) {
    requests.push([begin, end]);
    const error = failure(begin, end);
    if (error) throw error;
    yield new Uint8Array(bytes.subarray(begin, end));
  }
  return { requests, file: { path: 'remote', sizeBytes: bytes.length, version: '1', stream } };
}

/** Opens a file as a loader does, for the tests of what the public API does not show. */
export async function openPart(file) {
  const { openFile } = await import(new URL('sources/file.js', import.meta.resolve('serrate')).href);
  return openFile(file, { input: {}, featureColumns: [], labelColumns: [], threads: 2 });
}

/** The record batches that these splits hand to the pipeline. */
export async function recordBatchesOf(splits) {
  const { ArrowDescriber } = await import(new URL('sources/arrow/description.js', import.meta.resolve('serrate')).href);
  const describe = mock.method(ArrowDescriber.prototype, 'describe');
  try {
    for (const split of splits) for await (const _ of split.data());
    return describe.mock.calls.map((call) => call.arguments[0]);
  } finally {
    describe.mock.restore();
  }
}
