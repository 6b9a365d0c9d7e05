// One commit for all ranks. A round is one write, with one session. Each rank claims its number in the round (the note
// `seat-N`), and later leaves the receipts of its blocks there. The rank that finds all the receipts commits, so none
// waits for another. Only a committed round is followed by the next.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { SerrateError, warn } from '../../core/error.ts';
import { Notes } from '../../storage/maxcompute/notes.ts';
import { keyOfPath, type TablePath } from '../../storage/maxcompute/path.ts';
import type { WriteSession } from './write-session.ts';

const roundSchema = z.object({ id: z.string(), mostBlocks: z.int(), ranks: z.int(), overwrite: z.boolean() });
const receiptsSchema = z.array(z.string());
/** A writer's random id, by which it knows its own note even where a retry wrote that twice. */
const markSchema = z.string();
const VOID = 'void';

export interface SharedWriteOptions {
  path: TablePath;
  index: string;
  shard: { index: number; count: number };
  overwrite: boolean;
  createSession(): Promise<WriteSession>;
}

export class SharedWrite {
  readonly #options: SharedWriteOptions;
  readonly #notes: Notes;
  readonly #mark = randomUUID();
  #round = 0;

  constructor(options: SharedWriteOptions) {
    this.#options = options;
    this.#notes = new Notes(options.index, [keyOfPath(options.path), 'write']);
  }

  /** A seat that is taken shows another run, whose rows must never be committed with this one's. */
  async join(): Promise<WriteSession> {
    const { shard, overwrite, createSession } = this.#options;
    while (await this.#read('committed', markSchema)) this.#round++;
    const round =
      (await this.#read('session', roundSchema)) ??
      (await this.#claim('session', { ...(await createSession()), ranks: shard.count, overwrite }, roundSchema));
    const isAlike = round.ranks === shard.count && round.overwrite === overwrite;
    const isSeated = isAlike && (await this.#claim(`seat-${shard.index}`, this.#mark, markSchema)) === this.#mark;
    if (isSeated && (await this.#read('outcome', markSchema)) === undefined) return round;
    await this.abandon();
    return this.#refuse(`the index holds an unfinished write of another run${isAlike ? '' : ', with other options'}`);
  }

  /** Commits if this rank is the last. */
  async finish(receipts: string[], commit: (all: string[]) => Promise<void>): Promise<void> {
    const { shard } = this.#options;
    await this.#claim(`receipts-${shard.index}`, receipts, receiptsSchema);
    const all = await this.#allReceipts();
    const outcome = await (all ? this.#claim('outcome', this.#mark, markSchema) : this.#read('outcome', markSchema));
    if (outcome === VOID) this.#refuse('another rank gave this write up, so the table is as it was');
    if (all === undefined || outcome !== this.#mark) return;
    await commit(all);
    await this.#claim('committed', this.#mark, markSchema).catch(({ message }) =>
      warn(`the rows were committed, but the next write needs another index: ${message}`),
    );
  }

  /** No rank will commit, unless one has begun to. It never fails. */
  async abandon(): Promise<void> {
    await this.#claim('outcome', VOID, markSchema).catch(() => {});
  }

  async #allReceipts(): Promise<string[] | undefined> {
    const all: string[][] = [];
    for (let rank = 0; rank < this.#options.shard.count; rank++) {
      const own = await this.#read(`receipts-${rank}`, receiptsSchema);
      if (own === undefined) return undefined;
      all.push(own);
    }
    return all.flat();
  }

  #read<T>(name: string, schema: z.ZodType<T>): Promise<T | undefined> {
    return this.#notes.read(`${this.#round}.${name}.json`, schema);
  }

  #claim<T>(name: string, value: T, schema: z.ZodType<T>): Promise<T> {
    return this.#notes.claim(`${this.#round}.${name}.json`, value, schema);
  }

  #refuse(cause: string): never {
    const message = `${cause}. Run every rank again with another index, or after removing ${this.#notes.folder}.`;
    throw new SerrateError('IO', message, { file: this.#options.path.file });
  }
}
