import { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { NativeSplit } from '../../addon/splits.ts';
import { SerrateError } from '../../core/error.ts';
import { fromZstd } from '../zstd.ts';

type Compression = NativeSplit['compression'];

const OTHER_COMPRESSIONS: Record<string, string> = {
  fd377a585a00: 'xz',
  '504b0304': 'zip',
  '04224d18': 'lz4',
  ff060000734e61507059: 'snappy',
  '377abcaf271c': '7z',
};

/** Throws for a compression that cannot be read. */
export function compressionOf(start: Buffer, file: string): Compression {
  const hex = start.toString('hex', 0, 10);
  if (hex.startsWith('1f8b')) return 'gzip';
  // A skippable frame may come first, as pzstd writes.
  if (/^(28b52ffd|5.2a4d18)/.test(hex)) return 'zstd';
  const isBzip2 = /^425a683[1-9](314159265359|177245385090)/.test(hex);
  const other = isBzip2 ? 'bzip2' : Object.entries(OTHER_COMPRESSIONS).find(([magic]) => hex.startsWith(magic))?.[1];
  if (other === undefined) return undefined;
  const message = `${other} compression is not supported. Decompress the file, pipe it in, or compress it with gzip or zstd.`;
  throw new SerrateError('BAD_DATA', message, { file });
}

async function* fromGzip(bytes: AsyncIterable<Uint8Array>, file: string): AsyncIterable<Uint8Array> {
  const source = Readable.from(bytes, { highWaterMark: 1 });
  const gunzip = createGunzip({ chunkSize: 64 << 10 });
  try {
    yield* source.on('error', (error) => gunzip.destroy(error)).pipe(gunzip);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw cause;
    const damage = code === 'Z_BUF_ERROR' ? 'cut short' : `corrupt (${message})`;
    throw new SerrateError(
      'BAD_DATA',
      `the gzip data is ${damage}. Copy or download the file again.`,
      { file },
      { cause },
    );
  } finally {
    source.destroy();
  }
}

export function decompressed(
  bytes: AsyncIterable<Uint8Array>,
  compression: Compression,
  file: string,
): AsyncIterable<Uint8Array> {
  if (compression === undefined) return bytes;
  return compression === 'gzip' ? fromGzip(bytes, file) : fromZstd(bytes, file);
}

/** The canonical name of the encoding. A byte-order mark outranks `label`. */
export function encodingOf(start: Buffer, label: string | undefined, file: string): string {
  const mark = start.toString('hex', 0, 3);
  if (mark.startsWith('fffe')) return 'utf-16le';
  if (mark.startsWith('feff')) return 'utf-16be';
  if (label === undefined && start.length >= 4 && [0, 1].some((at) => start[at] === 0 && start[at + 2] === 0)) {
    const message = 'the file is not UTF-8 text. If it is UTF-16, set input.encoding to "utf-16le" or "utf-16be".';
    throw new SerrateError('BAD_DATA', message, { file, line: 1 });
  }
  if (label === undefined || mark === 'efbbbf') return 'utf-8';
  try {
    return new TextDecoder(label).encoding;
  } catch (cause) {
    const message = `input.encoding: "${label}" is not known. Use a label such as "utf-8", "utf-16le" or "windows-1252".`;
    throw new SerrateError('BAD_OPTION', message, {}, { cause });
  }
}

export async function* asUtf8(
  bytes: AsyncIterable<Uint8Array>,
  encoding: string,
  file: string,
): AsyncIterable<Uint8Array> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Uint8Array): Buffer => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch (cause) {
      throw new SerrateError(
        'BAD_DATA',
        `the text is not valid ${encoding}. Check input.encoding.`,
        { file },
        { cause },
      );
    }
  };
  for await (const chunk of bytes) yield decode(chunk);
  yield decode();
}
