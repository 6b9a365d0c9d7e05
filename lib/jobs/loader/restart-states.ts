import { crc32 } from 'node:zlib';
import { z } from 'zod';
import type { Restart } from '../../addon/splits.ts';
import { completing } from '../../storage/contents.ts';
import { readRange } from '../../storage/ranges.ts';
import { type StoredFile, storageOf } from '../../storage/storage.ts';

const count = z.int().min(0);

export const restartsSchema = z.array(
  z.object({
    row: count,
    line: count,
    byte: count,
    storedByte: count,
    crc: z.uint32(),
    /** Where its state begins and ends among the states, and their CRC-32. */
    state: z.tuple([count, count, z.uint32()]),
  }),
);

type StoredRestart = z.output<typeof restartsSchema>[number];

/**
 * The states of one gzip file's restart points, end to end. They are about a hundredth of its size, so they lie in a
 * file of their own, from which each is read as it is needed.
 */
export class RestartStates {
  readonly #path: string | undefined;
  #held: Buffer | undefined;
  #file: StoredFile | undefined;

  constructor(path: string | undefined) {
    this.#path = path;
  }

  /** Takes the states, and gives the points as an index lists them. */
  hold(restarts: readonly (Restart & { state: Uint8Array })[]): StoredRestart[] {
    this.#held = Buffer.concat(restarts.map(({ state }) => state));
    let end = 0;
    return restarts.map(({ row, line, byte, storedByte, crc, state }) => {
      end += state.length;
      return { row, line, byte, storedByte, crc, state: [end - state.length, end, crc32(state)] };
    });
  }

  async store(staysHeld: boolean): Promise<void> {
    const [path, held] = [this.#path, this.#held];
    if (path === undefined || !held?.length) return;
    await completing(await (await storageOf(path)).createFile(path, { overwrite: true }), (file) => file.write(held));
    if (!staysHeld) this.#held = undefined;
  }

  /** Whether the file is there, at the size that those points need. */
  async has(restarts: readonly StoredRestart[]): Promise<boolean> {
    return restarts.length === 0 || (await this.#find())?.sizeBytes === restarts.at(-1)?.state[1];
  }

  /** Undefined where it is gone or damaged. */
  async read({ state: [begin, end, crc] }: StoredRestart): Promise<Uint8Array | undefined> {
    const readFrom = async (file: StoredFile | undefined): Promise<Uint8Array | undefined> => {
      const state = file && (await readRange(file, { begin, end }).catch(() => undefined));
      return state && crc32(state) === crc ? state : undefined;
    };
    // Another rank that counted the same file may have replaced it.
    return this.#held?.subarray(begin, end) ?? (await readFrom(this.#file)) ?? readFrom(await this.#find());
  }

  async #find(): Promise<StoredFile | undefined> {
    if (this.#path === undefined) return undefined;
    this.#file = await (await storageOf(this.#path)).find(this.#path).catch(() => undefined);
    return this.#file;
  }
}
