import { type Data, Field, Float32, List, makeData, Table, Utf8, Vector } from 'apache-arrow';
import { z } from 'zod';
import { addon } from '../../addon/addon.ts';
import { callNative, rethrowing } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import { isArrow } from '../../arrow/data.ts';
import type { Batch } from '../../batch/types.ts';
import { SerrateError } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import { asObjects, encodeOnPool, type Rows } from '../encoder/encode.ts';
import { type Encoder, runtimeOf } from '../encoder/encoder.ts';

/** The pairs of a user and a node that one batch holds, a row each. */
export interface Candidates {
  /** The root's is 0. */
  level: number;
  /** Places among the users that were given. */
  users: Int32Array;
  readonly keys: string[];
}

export interface RetrieveOptions {
  /** Items for each user. */
  count: number;
  /** Nodes that each user keeps on a level. Defaults to twice `count`. */
  beam?: number;
  /** A number for each row, the higher the better. The batch is the scorer's to keep or release. */
  score(batch: Batch, candidates: Candidates): ArrayLike<number> | Promise<ArrayLike<number>>;
  /** The most rows to score at once. Default 8192. */
  batchSize?: number;
  signal?: AbortSignal;
}

const optionsSchema = z.strictObject({
  count: z.int().min(1),
  beam: z.int().min(1).optional(),
  score: z.custom<RetrieveOptions['score']>((value) => typeof value === 'function', 'must be a function'),
  batchSize: z.int().min(1).default(8192),
  signal: z.instanceof(AbortSignal).optional(),
});

function checkedScores(scores: ArrayLike<number>, rows: number): Float64Array {
  let cause = `it gave ${scores?.length ?? 'none'}`;
  if (scores?.length === rows) {
    const isClean = (scores instanceof Float32Array || scores instanceof Float64Array) && !scores.includes(Number.NaN);
    const isStray = (score: unknown): boolean => typeof score !== 'number' || Number.isNaN(score);
    const stray = isClean ? -1 : Array.prototype.findIndex.call(scores, isStray);
    if (stray < 0) return new Float64Array(scores);
    cause = `row ${stray} got ${scores[stray]}`;
  }
  const message = `score must return a number for each of the batch's ${rows} rows, and ${cause}. Correct it.`;
  throw new SerrateError('BAD_OPTION', message);
}

async function resultOf(search: Handle<'beamSearch'>, keys: Handle<'vocabulary'>): Promise<Table> {
  const { offsets, scores, keyOffsets, keyBytes } = await addon().readBestLeaves(search, keys).catch(rethrowing());
  const byUser = (child: Data): Vector => {
    const type = new List(new Field('item', child.type, true));
    return new Vector([
      makeData({ type, length: offsets.length - 1, nullCount: 0, valueOffsets: offsets.slice(), child }),
    ]);
  };
  return new Table({
    keys: byUser(makeData({ type: new Utf8(), length: scores.length, valueOffsets: keyOffsets, data: keyBytes })),
    scores: byUser(makeData({ type: new Float32(), data: scores })),
  });
}

/** A beam search down a TDM encoder's tree. The result has each user's best `keys` and their `scores`, best first. */
export async function retrieve(encoder: Encoder, users: Rows, options: RetrieveOptions): Promise<Table> {
  const settings = readOptions(optionsSchema, options);
  const runtime = runtimeOf(encoder);
  const { spec, tables, catalog } = runtime.model;
  if (spec.sampler?.type !== 'tdm' || tables === undefined || catalog === undefined) {
    throw new SerrateError('BAD_OPTION', 'retrieve searches a tree. Use an encoder whose sampler has the type "tdm".');
  }
  const { count, beam = 2 * count, batchSize, signal } = settings;
  if (beam < count)
    throw new SerrateError('BAD_OPTION', 'options.beam: is below count, which it could not fill. Raise it.');
  const userRows = isArrow(users) ? users : asObjects(users);
  const userCount = isArrow(userRows) ? userRows.numRows : userRows.length;
  return runtime.use(async () => {
    const search = addon().newBeamSearch(catalog, { users: userCount, count, beam, batchSize });
    try {
      for (let scores: Float64Array = new Float64Array(0); ; ) {
        const { level, users, ...pairs } = await addon().nextCandidates(search, scores).catch(rethrowing());
        if (users.length === 0) return await resultOf(search, tables.keys);
        signal?.throwIfAborted();
        const rows = userRows.slice(users[0], users[users.length - 1] + 1);
        const batch = await encodeOnPool(runtime, rows, { mode: 'retrieve', pairs }, users[0]);
        let keys: string[] | undefined;
        const candidates = {
          level,
          users,
          get keys() {
            keys ??= callNative(() =>
              addon().decodeIds(pairs.items, { vocabulary: tables.keys, asText: true }),
            ) as string[];
            return keys;
          },
        };
        scores = checkedScores(await settings.score(batch, candidates), pairs.items.length);
      }
    } finally {
      addon().drop(search);
    }
  });
}
