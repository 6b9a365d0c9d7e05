import type { Dialect } from '../../addon/splits.ts';
import { cached } from '../../core/cached.ts';
import { type Rereadable, takeBytes } from '../../storage/rereadable.ts';
import type { StoredFile } from '../../storage/storage.ts';
import {
  BLOCK_ROWS,
  type Block,
  type OpenOptions,
  type Part,
  type Split,
  type TextCount,
  type Wanted,
} from '../part.ts';
import { asUtf8, compressionOf, decompressed, encodingOf } from './bytes.ts';
import { gzipBlocks, restartBytesFor } from './gzip-blocks.ts';

/** The bytes of ever longer heads. The last covers the longest row that may be read. */
export const HEAD_SIZES = [32 << 10, 1 << 20, (16 << 20) + 1024];

/** What the first bytes of a text file show about the rest. */
export interface TextHead extends Pick<Part, 'columns'> {
  /** Where its rows start. */
  dataByte: number;
  dataLine: number;
  /** All that decides where its rows end, beside its bytes. */
  identity: readonly unknown[];
  /** For a file that has columns. Throws where one is absent. */
  dialectFor(wanted: Wanted): Dialect;
  /** The fields of its part that depend on the format. */
  described: Pick<Part, 'sample'> & Partial<Part>;
}

/** `peek` gives the text from its start, in UTF-8. */
export type HeadReader = (
  peek: () => AsyncIterable<Uint8Array>,
  file: string,
  opening: OpenOptions,
) => Promise<TextHead>;

/** One block from each checkpoint to the next. */
function seekableBlocks(
  stored: StoredFile,
  { rows, checkpoints }: TextCount,
  wholeSplitOf: (wanted: Wanted) => Split,
): Block[] {
  return Array.from({ length: checkpoints.length / 2 }, (_, at): Block => {
    const [firstByte, firstLine, endByte = stored.sizeBytes] = checkpoints.slice(2 * at, 2 * at + 3);
    const firstRow = at * BLOCK_ROWS;
    const blockRows = Math.min(BLOCK_ROWS, rows - firstRow);
    const split = (wanted: Wanted): Split => {
      const whole = wholeSplitOf(wanted);
      const stopsMidFile = endByte !== stored.sizeBytes;
      const native = { ...whole.native, firstRow, firstLine, firstByte, endByte, stopsMidFile, skippedBytes: 0 };
      return { ...whole, native, rows: blockRows, data: whole.data && (() => stored.stream(firstByte, endByte)) };
    };
    return { rows: blockRows, split };
  });
}

/** Reads the head of a text file. The addon reads the rest, by itself where the file is local and UTF-8. */
export async function openText(
  stored: StoredFile,
  bytes: Rereadable,
  start: Buffer,
  opening: OpenOptions,
  readHead: HeadReader,
): Promise<Part> {
  const file = stored.path;
  const compression = compressionOf(start, file);
  const plain = (raw: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> => decompressed(raw, compression, file);
  const encoding = encodingOf((await takeBytes(plain(bytes.peek()), 4)).head, opening.input.encoding, file);
  const utf8 = (raw: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
    encoding === 'utf-8' ? plain(raw) : asUtf8(plain(raw), encoding, file);
  const head = await readHead(() => utf8(bytes.peek()), file, opening);

  const whole = (wanted: Wanted): Split => {
    if (head.columns === undefined) return { file, native: {}, data: () => [] };
    const dialect = head.dialectFor(wanted);
    const place = { dialect, firstLine: head.dataLine, firstByte: head.dataByte, skippedBytes: head.dataByte };
    const split = { file, cells: dialect.json ? wanted.inputs : head.columns };
    if (encoding !== 'utf-8') return { ...split, native: place, data: () => utf8(bytes.read()) };
    const native = { ...place, compression };
    const local = stored.stamp;
    if (local === undefined) return { ...split, native, data: () => bytes.read() };
    return { ...split, native: { ...native, local, endByte: stored.sizeBytes } };
  };
  const wholeSplitOf = cached(whole);
  const isSeekable = encoding === 'utf-8' && compression === undefined;
  const counting: Part['counting'] = {
    key: (stored.stamp?.path ?? file) + (opening.keepsBareEnd ? ' with its bare end' : ''),
    checkpointRows: isSeekable ? BLOCK_ROWS : undefined,
    restartBytes: encoding === 'utf-8' && compression === 'gzip' ? restartBytesFor(stored.sizeBytes) : undefined,
    blocksOf(count) {
      if (isSeekable) return seekableBlocks(stored, count, wholeSplitOf);
      if (count.gzip?.restarts.length) return gzipBlocks(stored, count.rows, count.gzip, wholeSplitOf);
      return [{ rows: count.rows, split: (wanted) => ({ ...whole(wanted), rows: count.rows }) }];
    },
  };
  const { sizeBytes, version } = stored;
  return {
    file,
    sizeBytes,
    columns: head.columns,
    ...head.described,
    ...(sizeBytes !== undefined && {
      identity: JSON.stringify([sizeBytes, version, encoding, ...head.identity]),
      counting,
    }),
    read: (wanted) => [whole(wanted)],
    close: bytes.close,
  };
}
