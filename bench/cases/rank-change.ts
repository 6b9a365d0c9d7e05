import { tableFromArrays } from 'apache-arrow';
import { type CustomSource, createEncoder, type Encoder, type LoaderState } from 'serrate';
import type { Case, NodeEntrant } from '../case.ts';
import { type Settings, scaled } from '../settings.ts';
import { atMostMore, atMostTimes } from '../target.ts';

/** For each size, the state after each step: every step was taken by one rank fewer than the last. */
type Workload = Record<string, LoaderState[]>;

const SIZES = { 'a tenth of the ranks': 410, 'all the ranks': 4096 };
const STARTS = { fresh: 0, 'one change': 1, 'eight changes': 8 };
const MOST_CHANGES = Math.max(...Object.values(STARTS));
/** Each rank's share is two default windows. */
const [SPLITS_A_RANK, SPLIT_ROWS] = [4, 65_536];
const BATCH_ROWS = 8192;

const ranksOf = (size: number, settings: Settings): number => Math.max(scaled(size, settings), 2 * MOST_CHANGES);
const nameOf = (size: string, start: string): string => `${size}, ${start}`;
const newEncoder = ({ threads }: Settings): Promise<Encoder> =>
  createEncoder({ features: [{ name: 'x', kind: 'dense' }] }, { device: 'cpu', threads });

function sourceFor(ranks: number): CustomSource {
  const table = tableFromArrays({ x: new Float32Array(SPLIT_ROWS) });
  return { splits: () => Array(ranks * SPLITS_A_RANK).fill({ rows: SPLIT_ROWS }), read: () => [table] };
}

/** The first batch of the middle rank. */
async function step(
  encoder: Encoder,
  source: CustomSource,
  count: number,
  resume?: LoaderState,
): Promise<{ rows: number; state: LoaderState }> {
  const shard = { index: Math.floor(count / 2), count };
  const loader = encoder.batches(source, { mode: 'train', batchSize: BATCH_ROWS, shard, resume });
  for await (const _batch of loader) break;
  return { rows: loader.stats.rows, state: loader.state() };
}

async function prepare(settings: Settings): Promise<Workload> {
  const encoder = await newEncoder(settings);
  const workload: Workload = {};
  for (const [name, size] of Object.entries(SIZES)) {
    const ranks = ranksOf(size, settings);
    const states: LoaderState[] = [];
    while (states.length < MOST_CHANGES)
      states.push((await step(encoder, sourceFor(ranks), ranks - states.length, states.at(-1))).state);
    workload[name] = states;
  }
  return workload;
}

function entrantOf([sizeName, size]: [string, number], [start, changes]: [string, number]): NodeEntrant<Workload> {
  return {
    name: nameOf(sizeName, start),
    async setUp(workload, settings) {
      const encoder = await newEncoder(settings);
      const ranks = ranksOf(size, settings);
      const source = sourceFor(ranks);
      return {
        rows: BATCH_ROWS,
        bytes: BATCH_ROWS * Float32Array.BYTES_PER_ELEMENT,
        warmUp: () => step(encoder, sourceFor(2), 2),
        run: async () => (await step(encoder, source, ranks - changes, workload[sizeName][changes - 1])).rows,
      };
    },
  };
}

export const rankChangeCase: Case<Workload> = {
  name: 'rank-change',
  summary: "one rank's first batch, fresh and resumed after changes of the rank count, at two sizes",
  prepare,
  entrants: Object.entries(SIZES).flatMap((size) => Object.entries(STARTS).map((start) => entrantOf(size, start))),
  targets: Object.keys(SIZES).flatMap((size) =>
    ['one change', 'eight changes'].flatMap((start) => [
      atMostMore(nameOf(size, start), 'seconds', nameOf(size, 'fresh'), 0.5),
      atMostTimes(nameOf(size, start), 'peakBytes', nameOf(size, 'fresh'), 1.5),
    ]),
  ),
};
