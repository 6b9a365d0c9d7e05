import { Float32, makeData, Table, Utf8, Vector, vectorFromArray } from 'apache-arrow';
import { z } from 'zod';
import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import { isArrow } from '../../arrow/data.ts';
import { listsOf } from '../../arrow/lists.ts';
import type { Batch } from '../../batch/types.ts';
import { SerrateError } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import type { Tables } from '../../plan/tables.ts';
import { asObjects, encodeOnPool, type Rows } from '../encoder/encode.ts';
import { type Encoder, runtimeOf } from '../encoder/encoder.ts';
import type { Runtime } from '../encoder/runtime.ts';
import { keysOf } from '../encoder/vocabularies.ts';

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

interface Search extends z.output<typeof optionsSchema> {
  runtime: Runtime;
  tables: Tables;
  /** The children of node n are the nodes from `firstChildren[n]` up to the next. */
  firstChildren: Uint32Array;
  usersFrom(begin: number, end: number): Rows;
}

/** What one user holds on a level. */
interface Beam {
  user: number;
  nodes: number[];
  scores: number[];
}

const knownChildren = new WeakMap<Tables, Uint32Array>();

function firstChildrenOf(tables: Tables): Uint32Array {
  const { parents } = tables;
  let first = knownChildren.get(tables);
  if (first !== undefined) return first;
  first = new Uint32Array(parents.length + 1).fill(parents.length);
  for (let node = parents.length - 1; node > 0; node--) first[parents[node]] = node;
  knownChildren.set(tables, first);
  return first;
}

function keysOfNodes({ keys }: Tables, nodes: Iterable<number>): string[] {
  return keysOf(callNative(() => addon().findEntries(keys, BigInt64Array.from(nodes, BigInt)))).map(String);
}

async function scorePairs(
  search: Search,
  level: number,
  users: Int32Array,
  items: Uint32Array,
): Promise<ArrayLike<number>> {
  search.signal?.throwIfAborted();
  const first = users[0];
  const pairs = { rows: Uint32Array.from(users, (user) => user - first), items };
  const rows = search.usersFrom(first, users[users.length - 1] + 1);
  const batch = await encodeOnPool(search.runtime, rows, { mode: 'retrieve', pairs }, first);
  let keys: string[] | undefined;
  const scores = await search.score(batch, {
    level,
    users,
    get keys() {
      keys ??= keysOfNodes(search.tables, items);
      return keys;
    },
  });
  const stray = items.findIndex((_, row) => typeof scores?.[row] !== 'number' || Number.isNaN(scores[row]));
  if (scores?.length === items.length && stray < 0) return scores;
  const cause =
    scores?.length === items.length ? `row ${stray} got ${scores[stray]}` : `it gave ${scores?.length ?? 'none'}`;
  throw new SerrateError(
    'BAD_OPTION',
    `score must return a number for each of the batch's ${items.length} rows, and ${cause}. Correct it.`,
  );
}

async function keepBest(search: Search, level: number, beams: Beam[], most: number): Promise<void> {
  const users = Int32Array.from(beams.flatMap(({ user, nodes }) => nodes.map(() => user)));
  const items = Uint32Array.from(beams.flatMap(({ nodes }) => nodes));
  const scores = new Float64Array(items.length);
  for (let at = 0; at < items.length; at += search.batchSize) {
    const end = at + search.batchSize;
    scores.set(await scorePairs(search, level, users.slice(at, end), items.subarray(at, end)), at);
  }
  let first = 0;
  for (const beam of beams) {
    const best = beam.nodes.map((_, at) => first + at).sort((a, b) => scores[b] - scores[a] || items[a] - items[b]);
    first += best.length;
    beam.nodes = best.slice(0, most).map((at) => items[at]);
    beam.scores = best.slice(0, most).map((at) => scores[at]);
  }
}

async function descend(search: Search, beams: Beam[], width: number): Promise<void> {
  const { firstChildren: first, tables } = search;
  const childrenOf = (node: number): number[] =>
    Array.from({ length: first[node + 1] - first[node] }, (_, at) => first[node] + at);
  const lastLevel = tables.levelStarts.length - 2;
  for (let level = 1; level <= lastLevel; level++) {
    for (const beam of beams) beam.nodes = beam.nodes.flatMap(childrenOf);
    if (level === lastLevel) await keepBest(search, level, beams, search.count);
    else
      await keepBest(
        search,
        level,
        beams.filter(({ nodes }) => nodes.length > width),
        width,
      );
  }
}

function tableOf(tables: Tables, beams: Beam[]): Table {
  const lengths = Int32Array.from(beams, ({ nodes }) => nodes.length);
  const keys = vectorFromArray(
    keysOfNodes(
      tables,
      beams.flatMap(({ nodes }) => nodes),
    ),
    new Utf8(),
  );
  const scores = makeData({ type: new Float32(), data: Float32Array.from(beams.flatMap((beam) => beam.scores)) });
  return new Table({
    keys: new Vector([listsOf(keys.data[0], lengths)]),
    scores: new Vector([listsOf(scores, lengths)]),
  });
}

/** A beam search down a TDM encoder's tree. The result has each user's best `keys` and their `scores`, best first. */
export async function retrieve(encoder: Encoder, users: Rows, options: RetrieveOptions): Promise<Table> {
  const settings = readOptions(optionsSchema, options);
  const runtime = runtimeOf(encoder);
  const { spec, tables } = runtime.model;
  if (spec.sampler?.type !== 'tdm' || tables === undefined) {
    throw new SerrateError('BAD_OPTION', 'retrieve searches a tree. Use an encoder whose sampler has the type "tdm".');
  }
  const { count, beam: width = 2 * count, batchSize } = settings;
  if (width < count)
    throw new SerrateError('BAD_OPTION', 'options.beam: is below count, which it could not fill. Raise it.');
  const rows = isArrow(users) ? users : asObjects(users);
  const usersFrom = (begin: number, end: number): Rows => rows.slice(begin, end);
  const search = { ...settings, runtime, tables, firstChildren: firstChildrenOf(tables), usersFrom };
  const length = isArrow(rows) ? rows.numRows : rows.length;
  const beams = Array.from({ length }, (_, user): Beam => ({ user, nodes: [0], scores: [] }));
  // Enough users at once to fill batches, and few enough that their beams take little memory.
  const usersAtOnce = Math.ceil((2 * batchSize) / width);
  return runtime.use(async () => {
    for (let user = 0; user < length; user += usersAtOnce)
      await descend(search, beams.slice(user, user + usersAtOnce), width);
    return tableOf(tables, beams);
  });
}
