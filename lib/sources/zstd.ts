// zstd, for bytes that TypeScript needs. The addon decodes them, off the event loop.
import { addon } from '../addon/addon.ts';
import { callNative, rethrowing } from '../addon/errors.ts';
import { SerrateError } from '../core/error.ts';

/** Two of zstd's blocks. */
const PIECE_BYTES = 256 << 10;
/** Room for a whole buffer starts at this many times its stored size at most, and grows so each time that it fills. */
const GROWTH = 16;
/** The largest typed array of Node 20. */
const MOST_WHOLE_BYTES = 2 ** 32;

/** Takes its input a chunk at a time. */
class ZstdDecoder {
  readonly #handle;
  readonly #file: string;
  unread: Uint8Array = new Uint8Array(0);
  /** No chunk will follow this one. */
  isLast = false;

  constructor(file: string) {
    this.#file = file;
    this.#handle = callNative(() => addon().newZstdDecoder(), { file });
  }

  /** Gives how much of `to` it filled, which is less than all only once the chunk is used up. */
  async fill(to: Uint8Array): Promise<number> {
    const [usedBytes, filledBytes] = await addon()
      .decodeZstd(this.#handle, { from: this.unread, to, isLast: this.isLast })
      .catch(rethrowing({ file: this.#file }));
    this.unread = this.unread.subarray(usedBytes);
    return filledBytes;
  }

  close(): void {
    addon().drop(this.#handle);
  }
}

export async function* fromZstd(bytes: AsyncIterable<Uint8Array>, file: string): AsyncIterable<Uint8Array> {
  const decoder = new ZstdDecoder(file);
  async function* pieces(): AsyncIterable<Uint8Array> {
    for (let filled = PIECE_BYTES; filled === PIECE_BYTES; ) {
      const piece = Buffer.allocUnsafeSlow(PIECE_BYTES);
      filled = await decoder.fill(piece);
      if (filled > 0) yield piece.subarray(0, filled);
    }
  }
  try {
    for await (const chunk of bytes) {
      decoder.unread = chunk;
      yield* pieces();
    }
    decoder.isLast = true;
    yield* pieces();
  } finally {
    decoder.close();
  }
}

/** All of it, but at most one byte more than `mostBytes`. Memory follows what the data really holds. */
export async function wholeFromZstd(bytes: Uint8Array, mostBytes: number, file: string): Promise<Uint8Array> {
  const decoder = Object.assign(new ZstdDecoder(file), { unread: bytes, isLast: true });
  try {
    let plain = new Uint8Array(0);
    while (plain.length <= mostBytes) {
      if (plain.length === MOST_WHOLE_BYTES) {
        const message = 'a compressed buffer holds 4 GiB or more. Write smaller record batches.';
        throw new SerrateError('LIMIT', message, { file });
      }
      const roomBytes = GROWTH * Math.max(plain.length, bytes.length, PIECE_BYTES);
      const grown = new Uint8Array(Math.min(roomBytes, mostBytes + 1, MOST_WHOLE_BYTES));
      grown.set(plain);
      const filled = plain.length + (await decoder.fill(grown.subarray(plain.length)));
      if (filled < grown.length) return grown.subarray(0, filled);
      plain = grown;
    }
    return plain;
  } finally {
    decoder.close();
  }
}
