import { CompressionType } from 'apache-arrow';
import { SerrateError } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import { wholeFromZstd } from '../zstd.ts';

type Decode = (bytes: Uint8Array, statedBytes: number) => Promise<Uint8Array>;

/** Each compressed buffer starts with its plain size. */
const SIZE_BYTES = 8;
/** In place of that size, where compressing gained nothing. */
const LEFT_PLAIN = -1n;

function unreadable(what: string, file: string, cause?: unknown): SerrateError {
  const message = `${what}. Write the file uncompressed (in pyarrow, compression="uncompressed"), or as Parquet.`;
  return new SerrateError('BAD_DATA', message, { file }, { cause });
}

async function decoderOf(type: CompressionType, file: string): Promise<Decode> {
  if (type === CompressionType.ZSTD)
    return (bytes, statedBytes) => wholeFromZstd(bytes, statedBytes === bytes.length ? Infinity : statedBytes, file);
  if (type !== CompressionType.LZ4_FRAME) throw unreadable('of compressed Arrow data only LZ4 and zstd are read', file);
  const { decompressFrame } = await import('lz4-napi').catch((cause) => {
    throw unreadable('the LZ4 codec, lz4-napi, cannot be loaded here', file, cause);
  });
  return (bytes) => decompressFrame(bytes);
}

/** The stated size is checked, never allocated. Damage is thrown as a plain Error. */
export async function decompressed(buffers: Uint8Array[], type: CompressionType, file: string): Promise<Uint8Array[]> {
  const decode = await decoderOf(type, file);
  async function inflate(buffer: Uint8Array): Promise<Uint8Array> {
    if (buffer.length === 0) return buffer;
    const sizeBytes = new DataView(buffer.buffer, buffer.byteOffset, buffer.length).getBigInt64(0, true);
    const rest = buffer.subarray(SIZE_BYTES);
    if (sizeBytes === LEFT_PLAIN) return rest;
    const plain = sizeBytes === 0n ? new Uint8Array(0) : await decode(rest, Number(sizeBytes));
    // apache-arrow's own writer states the compressed size instead.
    if (![plain.length, rest.length].includes(Number(sizeBytes)))
      throw new Error('a compressed buffer is not of its stated size');
    return plain;
  }
  return mapFewAtOnce(buffers, inflate);
}
