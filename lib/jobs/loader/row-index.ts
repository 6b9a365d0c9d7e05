import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { SplitSummary } from '../../addon/splits.ts';
import { SerrateError, warn } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import { fingerprintOfPart } from '../../sources/file.ts';
import type { Part, Split } from '../../sources/part.ts';
import { completing, readBytes } from '../../storage/contents.ts';
import { storageOf } from '../../storage/storage.ts';
import { groupBy } from '../group-by.ts';
import { RestartStates, restartsSchema } from './restart-states.ts';

const FORMAT = 'serrate-index';
const VERSION = 1;
/** A smaller file is counted again in less time than it is worth littering the cache for. */
const LEAST_CACHED_BYTES = 1 << 20;
/** Covers the format and version, so that a data file named by mistake is not read whole. */
const HEAD_BYTES = 64;
/** Of a key's checksum, in the name of the file that holds its restart points. */
const NAME_DIGITS = 16;

const entrySchema = z.object({
  key: z.string(),
  identity: z.string(),
  rows: z.int().min(0),
  checkpoints: z.array(z.int().min(0)),
  gzip: z.object({ crc: z.uint32(), restarts: restartsSchema }).optional(),
  /** In an entry of its own: the rows of each block that pass a `where`. */
  passing: z.array(z.int().min(0)).optional(),
  fingerprint: z.string().optional(),
});
const indexSchema = z.object({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  files: z.array(entrySchema),
  sha256: z.string(),
});
export type Entry = z.output<typeof entrySchema>;

const checksumOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** An index can always be made again, so a damaged one is as good as none. Any other file is never taken for one. */
async function readEntries(path: string): Promise<Map<string, Entry>> {
  const file = await (await storageOf(path)).find(path);
  if (file === undefined) return new Map();
  const head = (await readBytes(file, 0, Math.min(HEAD_BYTES, file.sizeBytes ?? 0))).toString();
  const opening = `{"format":"${FORMAT}","version":`;
  if (!head.startsWith(opening.slice(0, head.length))) {
    throw new SerrateError('BAD_OPTION', 'index names a file that is no Serrate index. Name another.', { file: path });
  }
  if (Number.parseInt(head.slice(opening.length), 10) > VERSION) {
    throw new SerrateError('INCOMPATIBLE', 'a newer Serrate wrote this index. Upgrade Serrate, or name another.', {
      file: path,
    });
  }
  const text = (await readBytes(file)).toString();
  try {
    const { files, sha256 } = indexSchema.parse(JSON.parse(text));
    return new Map(sha256 === checksumOf(JSON.stringify(files)) ? files.map((entry) => [entry.key, entry]) : []);
  } catch {
    return new Map();
  }
}

/** A later entry replaces an earlier one of the same key. */
async function writeEntries(path: string, entries: Entry[]): Promise<void> {
  const files = [...new Map(entries.map((entry) => [entry.key, entry])).values()];
  const text = JSON.stringify({ format: FORMAT, version: VERSION, files, sha256: checksumOf(JSON.stringify(files)) });
  await completing(await (await storageOf(path)).createFile(path, { overwrite: true }), (file) =>
    file.write(Buffer.from(text)),
  );
}

/** Undefined for a user with no home, as in a container that runs under a bare number. */
function cacheFolder(): string | undefined {
  try {
    return process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  } catch {
    return undefined;
  }
}

/** The counts of files' rows: in the file that the user names, or else in one cache file for each. */
export class RowIndex {
  readonly #setting: string | false | undefined;
  readonly #read = new Map<string, Promise<Map<string, Entry>>>();
  readonly #watched = new WeakMap<Split, Part>();
  readonly #counted = new Map<Part, Entry>();
  readonly #states = new Map<Part, RestartStates>();
  readonly #storing: Promise<void>[] = [];
  readonly #holdsStates: boolean;
  #hasWarned = false;

  /** The states of restart points leave memory once they are stored, unless it `holdsStates`. */
  constructor(setting: string | false | undefined, { holdsStates = false } = {}) {
    this.#setting = setting;
    this.#holdsStates = holdsStates;
  }

  keeps(part: Part): boolean {
    return this.#pathOf(part) !== undefined;
  }

  /** Undefined unless the file has been counted as it is now. */
  async find(part: Part): Promise<Entry | undefined> {
    if (this.#counted.has(part)) return this.#counted.get(part);
    const entry = await this.#findStored(part, part.counting?.key);
    if (entry === undefined) return undefined;
    // Counts without their restart points would give this rank other blocks than the rest.
    const isWhole =
      !part.counting?.restartBytes || (entry.gzip && (await this.statesOf(part).has(entry.gzip.restarts)));
    return isWhole ? entry : undefined;
  }

  async findPassing(part: Part, key: string): Promise<number[] | undefined> {
    return (await this.#findStored(part, key))?.passing;
  }

  /** With no counts, it replaces those that were kept. An index records one entry for a part. */
  recordPassing(part: Part, key: string, passing?: number[]): void {
    this.#counted.set(part, { key, identity: part.identity ?? '', rows: 0, checkpoints: [], passing });
  }

  async #findStored(part: Part, key: string | undefined): Promise<Entry | undefined> {
    const path = this.#pathOf(part, key);
    if (path === undefined) return undefined;
    const reading = this.#read.get(path) ?? readEntries(path);
    this.#read.set(path, reading);
    const entries = await (this.#setting === undefined ? reading.catch(() => undefined) : reading);
    const entry = entries?.get(key ?? '');
    if (entry === undefined || entry.identity !== part.identity) return undefined;
    return entry.fingerprint === (await fingerprintOfPart(part)) ? entry : undefined;
  }

  statesOf(part: Part): RestartStates {
    const path = this.#pathOf(part);
    const name = checksumOf(part.counting?.key ?? '').slice(0, NAME_DIGITS);
    const states = this.#states.get(part) ?? new RestartStates(path && `${path}.${name}.restarts`);
    this.#states.set(part, states);
    return states;
  }

  /** Makes the splits of a whole part report their counts, for `record`. */
  watch(part: Part, splits: Split[]): Split[] {
    if (part.counting === undefined) return splits;
    const [split] = splits;
    const { checkpointRows, restartBytes } = part.counting;
    const watched = { ...split, native: { ...split.native, checkpointRows, restartBytes } };
    this.#watched.set(watched, part);
    return [watched];
  }

  record(split: Split, { endRow, checkpoints, gzip }: SplitSummary): void {
    const part = this.#watched.get(split);
    if (part?.counting === undefined || part.identity === undefined) return;
    this.#counted.set(part, {
      key: part.counting.key,
      identity: part.identity,
      rows: endRow,
      checkpoints: gzip ? [] : [...checkpoints],
      gzip: gzip && { crc: gzip.crc, restarts: this.statesOf(part).hold(gzip.restarts) },
    });
    if (gzip) this.#storing.push(this.statesOf(part).store(this.#holdsStates).catch(this.#warn));
  }

  async save(): Promise<void> {
    await Promise.all(this.#storing);
    const byPath = groupBy([...this.#counted], ([part, { key }]) => this.#pathOf(part, key));
    for (const [path, counted] of byPath) {
      if (path === undefined) continue;
      try {
        const entries = await mapFewAtOnce(counted, async ([part, entry]) => ({
          ...entry,
          fingerprint: await fingerprintOfPart(part),
        }));
        // A cache file has one entry and is Serrate's own, so whatever it holds is replaced.
        const earlier = this.#setting === undefined ? [] : (await readEntries(path)).values();
        await writeEntries(path, [...earlier, ...entries]);
      } catch (error) {
        this.#warn(error);
      }
    }
  }

  /** Failing to keep counts loses only time, so it is a warning, and for the cache not even that. */
  readonly #warn = (error: unknown): void => {
    if (this.#setting !== undefined && !this.#hasWarned)
      warn(`the row counts were not kept: ${(error as Error).message}`);
    this.#hasWarned = true;
  };

  #pathOf({ counting, sizeBytes = 0 }: Part, key = counting?.key): string | undefined {
    if (this.#setting !== undefined) return this.#setting || undefined;
    if (key === undefined || sizeBytes < LEAST_CACHED_BYTES) return undefined;
    const folder = cacheFolder();
    return folder && join(folder, 'serrate', 'index', `${checksumOf(key)}.json`);
  }
}
