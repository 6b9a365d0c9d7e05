// Parquet and Arrow IPC bytes of a table, and what a reader makes of them.
import { tableToIPC } from 'apache-arrow';
import parquet from 'parquet-wasm/node';
import { createEncoder } from 'serrate';
import { FileList } from '../../dist/sources/source.js';
import { collect } from './batch-columns.ts';

/** From another implementation, the Rust one. `encoding` is that of values that are in no dictionary. */
export function parquetOf(table, options = {}) {
  const { groupRows = 1 << 20, codec = 'SNAPPY', dictionary = true, encoding, version = 'V1' } = options;
  const { pageBytes = 1 << 20, dictionaryBytes = 1 << 20 } = options;
  const properties = new parquet.WriterPropertiesBuilder()
    .setMaxRowGroupSize(groupRows)
    .setCompression(parquet.Compression[codec])
    .setDictionaryEnabled(dictionary)
    .setWriterVersion(parquet.WriterVersion[version])
    .setWriteBatchSize(Math.min(pageBytes, 1024))
    .setDataPageSizeLimit(pageBytes)
    .setDictionaryPageSizeLimit(dictionaryBytes);
  const chosen = encoding === undefined ? properties : properties.setEncoding(parquet.Encoding[encoding]);
  return Buffer.from(parquet.writeParquet(parquet.Table.fromIPCStream(tableToIPC(table)), chosen.build()));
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

/** A source of files that no path leads to. */
export const sourceOf = (...files) => new FileList(files);
